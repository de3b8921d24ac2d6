import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from emdb.config import store as config
from emdb.store.store import Store
from emdb.store.upkeep.checks import check_store
from emdb.store.upkeep.compaction import compact
from tests.store.rows import add_video, chunk_of, hash_of, leave_uncommitted, memory_of, record_of, vector_of

ANT, BEE, CAT = map(hash_of, ["ant", "bee", "cat"])


@pytest.fixture
def large(store, monkeypatch):
    """The same two videos, counted as a library too large to search exactly."""
    for name, value in [("EXACT_ROWS", 3), ("PROBED_SHARE", 1.0), ("TRAINING_ROWS_PER_LIST", 5)]:
        monkeypatch.setattr(config, name, value)
    store.search.refresh_index()
    assert store.search.index("keyframes").path.exists()
    return store


@pytest.fixture(params=["store", "large"])
def library(request):
    return request.getfixturevalue(request.param)


def frames_found(store):
    return sorted(hit[:2] for hit in store.search.nearest_keyframes(vector_of("x", 0), 99))


def frames_of(content_hash, end_s=20):
    return [(content_hash, time_s) for time_s in range(0, end_s, 2)]


def test_nearest_frames_are_those_that_numpy_finds(library):
    query = vector_of("query", 0)
    scored = [
        (hash_of(name), t, vector_of(name, t) @ query) for name in ("ant", "bee") for t in range(0, 20, 2)
    ]
    scored.sort(key=lambda hit: -hit[2])
    for content_hash, expected in [(None, scored), (BEE, [hit for hit in scored if hit[0] == BEE])]:
        found = Store(library.folder.path).search.nearest_keyframes(query, 5, content_hash)
        assert found == [
            (key, time_s, time_s + 2, pytest.approx(score, abs=1e-5)) for key, time_s, score in expected[:5]
        ]


def test_nearest_passages_span_speech_and_screen_text(library):
    query = vector_of("bee", 15) + 0.8 * vector_of("ant", 1)
    found = [(passage.text, passage.source) for passage in library.search.nearest_passages(query, 2)]
    assert found == [("bee shows EXIT 10", "text"), ("ant says dogs bark 0", "speech")]
    assert {passage.content_hash for passage in library.search.nearest_passages(query, 9, ANT)} == {ANT}


def test_search_follows_what_another_writer_commits_and_forgets(library):
    writer = Store(library.folder.path)
    assert frames_found(library) == sorted(frames_of(ANT) + frames_of(BEE))
    add_video(writer, "cat", chunks=1, finish=False)
    leave_uncommitted(writer, "cat", 10)
    writer.ledger.forget(ANT)
    for reader in (library, Store(library.folder.path)):
        assert frames_found(reader) == sorted(frames_of(BEE) + frames_of(CAT, 10))
        assert len(reader.search.nearest_passages(vector_of("x", 0), 99)) == 6
    writer.ledger.discard_uncommitted(CAT)
    add_video(writer, "cat", first_chunk=1)
    add_video(writer, "ant", chunks=1)
    expected = sorted(frames_of(ANT, 10) + frames_of(BEE) + frames_of(CAT))
    assert frames_found(library) == expected
    writer.search.refresh_index()
    assert frames_found(library) == frames_found(Store(library.folder.path)) == expected


def test_text_without_a_vector_is_found_by_its_words_only(empty):
    speech = chunk_of("ant", 0)["speech"].drop_columns("vector").append_column("vector", pa.nulls(1))
    empty.ledger.commit(record_of("ant", speech=10.0), {"speech": speech})
    assert (
        empty.search.nearest_passages(vector_of("x", 0), 3)
        == empty.search.nearest_passages(vector_of("x", 0), 3, ANT)
        == {}
    )
    assert len(empty.search.match_passages("barking", 3)) == 1


def test_words_match_committed_speech_screen_text_and_memories(store):
    store.derived.save_memories([memory_of("ant", narrative="A dog finds the exit. 犬が走る")])
    add_video(store, "cat", chunks=1, finish=False)
    for chunk_s in (10, 20, 30):
        leave_uncommitted(store, "cat", chunk_s)
    assert [passage.source for passage in store.search.match_passages("Dog exit", 1)] == [
        "speech",
        "text",
        "memory",
    ]
    assert [passage.text for passage in store.search.match_passages("cat 10 20 30", 1, CAT)] == [
        "cat says dogs bark 0",
        "cat shows EXIT 0",
    ]
    assert [passage.source for passage in store.search.match_passages("犬", 5)] == ["memory"]
    for text in ["", '"', "text:(x AND *)", "' OR 1=1 --", "\udcff\0"]:
        assert store.search.match_passages(text, 5) == []


def test_the_index_file_is_rewritten_only_when_well_behind(large, monkeypatch):
    monkeypatch.setattr(config, "MAX_INDEX_LAG", 0.25)
    index = large.search.index("keyframes")
    add_video(large, "cat", chunks=1)
    assert index.refresh() is None
    add_video(large, "dog", chunks=1)
    assert [index.refresh(), index.refresh()] == ["stale", None]


@pytest.mark.parametrize("harm", ["missing", "cut", "flipped"])
def test_a_harmed_index_is_rebuilt_by_the_doctor_or_by_a_search(large, harm):
    path = large.search.index("keyframes").path
    whole = path.read_bytes()
    vector = vector_of("ant", 4).astype(np.float16).tobytes()
    assert vector in whole

    def do_harm():
        path.write_bytes(whole[:500] if harm == "cut" else whole.replace(vector, vector[::-1]))
        if harm == "missing":
            path.unlink()

    do_harm()
    fault = "missing" if harm == "missing" else "damaged"
    assert check_store(large)[-1].detail == f"rebuilt: that of keyframes was {fault}"
    assert check_store(large)[-1].detail == "up to date"
    if harm == "flipped":  # a search reads too little of the file to check it
        return
    do_harm()
    assert Store(large.folder.path).search.nearest_keyframes(vector_of("ant", 4), 1)[0][:2] == (ANT, 4)
    assert vector in path.read_bytes()


def test_forget_and_compact_erase_a_video_from_the_disk(large):
    large.derived.save_memories([memory_of("ant", narrative="zyzzyva"), memory_of("bee")])
    [picture] = large.reads.pictures(ANT, [4])
    large.derived.save_features("eye", {picture: picture.jpeg[::-1]})
    compact(large)  # so that the two videos share files, and the words are in the full-text index
    (large.folder.path / "speech.lance/data/.tmpCutOff").write_bytes(b"ant says dogs bark")
    vector = vector_of("ant", 4).astype(np.float16).tobytes()
    traces = [picture.jpeg, picture.jpeg[::-1], vector, b"ant says", b"ant shows", b"zyzzyva", b"/videos/ant"]

    def holders(trace):
        files = [path for path in large.folder.path.rglob("*") if path.is_file()]
        return {part for path in files if trace in path.read_bytes() for part in path.parts}

    assert all(holders(trace) for trace in traces)
    assert "index" in holders(vector) & holders(b"ant says")
    word_lists = list(
        large.folder.path.glob("*/_indices/*/*token*")
    )  # packed, so no word can be seen in them
    assert len(word_lists) == 3
    large.ledger.forget(ANT)
    assert compact(large) > 0
    assert [trace for trace in traces if holders(trace)] == []
    assert not any(path.exists() for path in word_lists)
    assert frames_found(large) == frames_of(BEE)
    assert len(large.search.match_passages("dog", 9)) == 3


@pytest.mark.parametrize(("exact_rows", "is_apart"), [(99, False), (3, True)])
def test_faiss_is_imported_only_for_a_large_library_and_never_on_macos(store, exact_rows, is_apart):
    code = f"""
import sys, numpy, emdb.config.store, emdb.store.index.faiss_process
from emdb.store.store import Store
emdb.config.store.EXACT_ROWS, emdb.store.index.faiss_process.IS_APART = {exact_rows}, {is_apart}
search = Store(sys.argv[1]).search
search.refresh_index()
print(search.nearest_keyframes(numpy.array({vector_of("bee", 6).tolist()}), 1)[0][1], "faiss" in sys.modules)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", code, store.folder.path], text=True) == "6.0 False\n"
    )


@pytest.mark.parametrize("path", ["rows", "flat index", "clustered index"])
def test_a_search_of_some_videos_is_exact_within_them(store, monkeypatch, path):
    if path != "rows":
        monkeypatch.setattr("emdb.store.search.INDEX_READ_S", 0)
    if path == "clustered index":
        monkeypatch.setattr("emdb.config.store.EXACT_ROWS", 1)
        monkeypatch.setattr("emdb.config.store.TRAINING_ROWS_PER_LIST", 4)
    chosen = frozenset([hash_of("ant"), add_video(store, "cat"), hash_of("never ingested")])
    query = vector_of("bee", 4)
    frames = [(name, time_s) for name in ("ant", "cat") for time_s in range(0, 20, 2)]
    best = sorted(frames, key=lambda frame: -vector_of(*frame) @ query)
    for k in (5, 50):
        found = [row[:2] for row in store.search.nearest_keyframes(query, k, chosen)]
        assert found == [(hash_of(name), time_s) for name, time_s in best[:k]]
    for passages in (
        store.search.nearest_passages(query, 50, chosen),
        store.search.match_passages("bee bark", 4, chosen),
    ):
        assert {passage.text[:3] for passage in passages} == {"ant", "cat"}
    none = frozenset()
    assert (
        store.search.nearest_keyframes(query, 5, none) == store.search.match_passages("bark", 5, none) == []
    )
