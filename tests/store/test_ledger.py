from dataclasses import replace

import pytest

from emdb.config import store as config
from emdb.errors import InputError, StoreError
from emdb.schemas.footage import FINISHED, Sighting
from emdb.schemas.results import Answer, Detection, Episode, Evidence
from emdb.store.ledger import ROW_TABLES
from emdb.store.store import Store
from emdb.store.tables import of_video
from tests.store.rows import DOG, add_video, hash_of, jpeg_of, leave_uncommitted, memory_of, record_of

ANT, BEE, CAT = map(hash_of, ["ant", "bee", "cat"])


def stored_rows(store, content_hash):
    return sum(store.tables.count(table, of_video(content_hash)) for table in ROW_TABLES)


def test_reading_a_missing_database_finds_nothing_and_creates_nothing(empty):
    empty.ledger.check_model("embedder", "any")
    assert empty.ledger.records() == empty.reads.episodes(ANT) == empty.reads.passages(ANT) == []
    assert empty.reads.stills(ANT, 0, None, 4) == empty.search.match_passages("dog", 4) == []
    assert empty.derived.memories(["key"]) == {} and not len(empty.reads.timeline(ANT).vectors)
    assert not empty.folder.path.exists()


def test_status_and_stages_follow_the_marks(empty):
    empty.ledger.put_record(record_of("ant", speech=10.0, frames=FINISHED))
    assert (empty.ledger.find("ant").video.status, empty.ledger.find("ant").video.stages) == (
        "partial",
        ("frames",),
    )
    empty.ledger.put_record(record_of("ant", speech=FINISHED, frames=FINISHED))
    [record] = Store(empty.folder.path).ledger.records()
    assert (record.video.status, record.video.stages) == ("ready", ("frames", "speech"))


def test_rows_count_only_once_the_mark_passes_them(store):
    add_video(store, "cat", chunks=1, finish=False)
    leave_uncommitted(store, "cat", 10)
    assert store.reads.timeline(CAT).times_s.tolist() == [0, 2, 4, 6, 8]
    assert [passage.start_s for passage in store.reads.passages(CAT)] == [1, 5]
    assert store.reads.sightings(CAT, [10]) == []
    with pytest.raises(InputError, match="no frame is stored at 10 s"):
        store.reads.pictures(CAT, [10])

    store.ledger.discard_uncommitted(CAT)
    add_video(Store(store.folder.path), "cat", first_chunk=1)
    timeline = store.reads.timeline(CAT)
    assert timeline.times_s.tolist() == list(range(0, 20, 2))
    assert timeline.spatial_diffs.tolist() == list(range(0, 40, 2))


def test_find_by_id_prefix_or_path(store):
    store.ledger.put_record(record_of("ant-2"))
    store.ledger.put_record(record_of("it's 100% [odd]"))
    for name, video_id in [
        ("ant", "ant"),
        ("B", "bee"),
        ("/videos/ant-2.mp4", "ant-2"),
        ("it'", "it's 100% [odd]"),
    ]:
        assert store.ledger.find(name).video.video_id == video_id
    with pytest.raises(InputError, match="could be ant, ant-2"):
        store.ledger.find("an")
    for unknown in ["", "wasp", "%", "a\0b", "~nobody-here/x", "\udcff", "x" * 5000]:
        with pytest.raises(InputError, match="no video"):
            store.ledger.find(unknown)


def test_pictures_come_in_the_order_asked(store):
    assert [picture.jpeg for picture in store.reads.pictures(BEE, [12, 0, 12])] == [
        jpeg_of("bee", t) for t in (12, 0, 12)
    ]


@pytest.mark.parametrize(
    ("start_s", "end_s", "limit", "times_s"),
    [(0, None, 2, [4, 14]), (3, 8, 9, [2, 4, 6]), (5, 5, 3, [4]), (20, 20, 1, [18]), (21, None, 3, [])],
)
def test_stills_spread_over_a_span(store, start_s, end_s, limit, times_s):
    assert [still.time_s for still in store.reads.stills(ANT, start_s, end_s, limit)] == times_s


@pytest.mark.parametrize("span", [(5, 4, 1), (-1, 4, 1), (float("nan"), 4, 1), (0, 4, 0), (0, 4, 10**6)])
def test_stills_refuse_a_senseless_request(store, span):
    with pytest.raises(InputError):
        store.reads.stills(ANT, *span)


def test_episodes_are_replaced_whole(store):
    store.ledger.put_episodes(ANT, [Episode(0, None, 0, 0.0, 5.0)])
    assert store.reads.episodes(ANT) == [Episode(0, None, 0, 0.0, 5.0)]
    assert len(store.reads.episodes(BEE)) == 3


def test_what_asking_saves_is_saved_once(store):
    [picture] = store.reads.pictures(ANT, [2])
    memory = memory_of("ant", narrative="it's \x1b[31m 100% 犬\n")
    sightings = [Sighting(2.0, "detector", (), ()), Sighting(2.0, "detector", ("dog",), (Detection(**DOG),))]
    for writer in (store, Store(store.folder.path)):
        writer.derived.save_memories([memory, memory])
        writer.derived.save_sightings(ANT, sightings * 2)
        writer.derived.save_features("eye", {picture: b"features"})
    assert store.derived.memories([memory.key, "other"]) == {memory.key: memory}
    assert store.reads.sightings(ANT, [2]) == sightings
    assert store.derived.load_features("eye", store.reads.pictures(ANT, [0, 2])) == {picture: b"features"}
    assert store.derived.load_features("another eye", [picture]) == {}
    assert [store.tables.count(name) for name in ("memories", "sightings", "features")] == [1, 6, 1]


def test_writes_for_a_forgotten_video_leave_nothing(store):
    [picture] = store.reads.pictures(ANT, [2])
    Store(store.folder.path).ledger.forget(ANT)
    store.derived.save_memories([memory_of("ant")])
    store.derived.save_sightings(ANT, [Sighting(2.0, "detector", (), ())])
    store.derived.save_features("eye", {picture: b"features"})
    store.derived.save_answer(Answer("q", "a", None, 1.0, True, (Evidence("ant", 0, 1, "n"),), None))
    store.ledger.put_episodes(ANT, [Episode(0, None, 0, 0.0, 5.0)])
    assert stored_rows(store, ANT) == 0


def test_a_video_forgotten_during_its_ingest_stays_forgotten(empty, caplog):
    with empty.ledger.ingest_lock():
        add_video(empty, "ant", chunks=1, finish=False)
        Store(empty.folder.path).ledger.forget(ANT)
        add_video(empty, "ant", first_chunk=1)
        add_video(empty, "bee", chunks=1)
    assert [record.video.video_id for record in empty.ledger.records()] == ["bee"]
    assert stored_rows(empty, ANT) == 0
    assert "ant was forgotten" in caplog.text


def test_a_new_ingest_sees_nothing_that_a_broken_forget_left(store):
    store.derived.save_memories([memory_of("ant")])
    store.reads.timeline(ANT)
    with store.folder.writing():
        store.tables.delete("videos", of_video(ANT))
    assert store.derived.memories([memory_of("ant").key]) == {}
    add_video(store, "ant", chunks=1)
    assert store.reads.timeline(ANT).times_s.tolist() == [0, 2, 4, 6, 8]
    assert store.derived.memories([memory_of("ant").key]) == {}


def test_a_database_keeps_to_one_embedder_once_it_holds_work(empty):
    empty.ledger.claim_model("embedder", "misspelt")
    empty.ledger.claim_model("embedder", "first")
    add_video(empty, "ant", chunks=1)
    empty.ledger.check_model("embedder", "first")
    empty.ledger.check_model("text_embedder", "any")
    for refuse in (empty.ledger.claim_model, Store(empty.folder.path).ledger.check_model):
        with pytest.raises(StoreError, match="embedder first, not second"):
            refuse("embedder", "second")


def test_many_commits_do_not_pile_up_files(empty, monkeypatch):
    monkeypatch.setattr(config, "TIDY_EVERY_WRITES", 8)
    monkeypatch.setattr(config, "KEEP_VERSIONS_S", 0.001)
    for number in range(40):
        empty.ledger.put_record(replace(record_of(f"v{number:02}"), size_bytes=number))
    assert [record.size_bytes for record in Store(empty.folder.path).ledger.records()] == list(range(40))
    assert len(list(empty.folder.path.glob("videos.lance/data/*"))) < 20
