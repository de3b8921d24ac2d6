import errno
from dataclasses import replace

import pytest

from emdb.schemas.footage import Cue
from emdb.schemas.results import Chapter, Outline, Track, VideoWarning
from emdb.store.sql.queries import select
from emdb.store.store import Store
from emdb.store.summary import summarise
from emdb.store.tables import as_rows
from emdb.store.upkeep.checks import check_store
from emdb.store.upkeep.compaction import compact
from tests.store.rows import hash_of, memory_of

ANT, BEE = hash_of("ant"), hash_of("bee")
CHAPTERS = (Chapter(0, 8, "Nest", "They dig."), Chapter(8, 20, "Trail", "They march."))
OUTLINE = Outline("ant", 20.0, "Ants at work.", CHAPTERS, "narrator")
TRACKS = [Track(0, "dog", 0, 12), Track(1, "person", 4, 20)]
MARKS = [Cue(0, 8, "Opening"), Cue(8, 20, "")]


def rows(store, query):
    return [tuple(row.values()) for row in select(store, query).to_pylist()]


def save_all(store, content_hash):
    store.derived.save_outline(content_hash, "key", OUTLINE)
    store.derived.save_tracks(content_hash, TRACKS)
    store.derived.save_chapter_marks(content_hash, MARKS)


def saved(store, content_hash):
    return (
        store.derived.outline(content_hash),
        store.derived.tracks(content_hash),
        store.reads.chapter_marks(content_hash),
    )


def test_an_outline_is_shown_once_it_is_finished(store):
    draft = replace(OUTLINE, summary="", chapters=CHAPTERS[:1])
    store.derived.save_outline(ANT, "first", draft)
    assert store.derived.outline(ANT) == ("first", draft)
    assert rows(store, "FROM chapters") == []
    assert rows(store, "SELECT summary FROM videos") == [(None,), (None,)]
    assert summarise(store, store.ledger.find("ant").video).chapters == ()

    store.derived.save_outline(ANT, "second", OUTLINE)
    assert (store.derived.outline(ANT), store.derived.outline(BEE)) == (("second", OUTLINE), None)
    assert rows(store, "FROM chapters") == [
        ("ant", 0, 8, "Nest", "They dig.", "narrator"),
        ("ant", 8, 20, "Trail", "They march.", "narrator"),
    ]
    assert rows(store, "SELECT summary FROM videos") == [("Ants at work.",), (None,)]
    assert summarise(store, store.ledger.find("ant").video).chapters == CHAPTERS


def test_tracks_replace_those_of_their_video_only(store):
    store.derived.save_tracks(ANT, TRACKS)
    store.derived.save_tracks(BEE, TRACKS)
    store.derived.save_tracks(ANT, [Track(0, "cat", 1, 2)])
    assert rows(store, "FROM tracks") == [
        ("ant", 0, "cat", 1, 2),
        ("bee", 0, "dog", 0, 12),
        ("bee", 1, "person", 4, 20),
    ]
    store.derived.save_tracks(ANT, [])
    assert (store.derived.tracks(ANT), store.derived.tracks(BEE)) == ([], TRACKS)


def test_a_videos_memories_come_in_time_order(store):
    store.derived.save_memories([memory_of("ant", 9.0), memory_of("bee", 1.0), memory_of("ant", 2.0)])
    assert store.derived.video_memories(ANT) == [memory_of("ant", 2.0), memory_of("ant", 9.0)]


def test_a_forgotten_video_leaves_nothing_and_takes_no_more(store):
    save_all(store, ANT)
    assert saved(store, ANT) == (("key", OUTLINE), TRACKS, MARKS)
    store.ledger.forget(ANT)
    save_all(store, ANT)
    compact(store)
    assert [store.tables.count(table) for table in ("outlines", "tracks", "chapter_marks")] == [0, 0, 0]
    files = [path.read_bytes() for path in store.folder.path.rglob("*") if path.is_file()]
    assert not any(words in file for file in files for words in (b"They march", b"Opening"))


def test_a_read_only_database_keeps_nothing_and_warns_once(store, monkeypatch, logged):
    def refuse(*_args, **_kwargs):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("filelock.FileLock", refuse)
    save_all(store, ANT)
    assert saved(store, ANT) == (None, [], [])
    assert ["read-only" in message for message in logged] == [True]


@pytest.mark.parametrize("table", ["outlines", "tracks", "chapter_marks"])
def test_the_doctor_finds_repeated_rows(store, table):
    save_all(store, ANT)
    assert all(check.ok for check in check_store(store))
    with store.folder.writing():
        store.tables.append(table, as_rows(table, store.tables.read_all(table)))
    [fault] = [check.detail for check in check_store(store) if not check.ok]
    assert fault.startswith("ant: ") and "repeated" in fault


def test_a_commit_keeps_tags_that_were_added_since_its_record_was_read(store):
    record = store.ledger.record(ANT)
    Store(store.folder.path).ledger.amend(
        ANT, lambda now: replace(now, video=replace(now.video, tags=("pets",)))
    )
    store.ledger.put_record(record.with_warnings([VideoWarning("cut_off", "cut off")]))
    assert rows(store, "SELECT tags, warnings[1].kind FROM videos") == [(["pets"], "cut_off"), ([], None)]
