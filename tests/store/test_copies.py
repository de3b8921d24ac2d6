"""A table's copy gives what LanceDB gives, or is not used."""

import errno
import shutil

import pytest

import emdb
from emdb.config.store import FORMAT_VERSION
from emdb.store.disk.faults import DamageError
from emdb.store.sql.views import VIEWS
from emdb.store.store import Store
from emdb.store.tables import manifests
from emdb.store.upkeep.compaction import compact
from tests.store.rows import add_video, hash_of, leave_uncommitted, memory_of
from tests.store.test_migration import unpacked


def copies(folder):
    return sorted(folder.glob("*.lance/copy*"))


def with_copies(folder):
    store = Store(folder)
    store.tables.count("videos")
    store.refresh_copies()
    return folder


def told(folder):
    """What the light commands tell a fresh Database, and whether that took LanceDB."""
    db = emdb.open(folder)
    videos = [(db.show(video.video_id), db.speech(video.video_id)) for video in db.videos()]
    return videos, db._store.tables.has_opened_any


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_copies_of_each_format_give_the_same_without_lancedb(version, tmp_path):
    db, store = unpacked(version, tmp_path)
    every_view = "SELECT " + ", ".join(f"(SELECT list(t) FROM {view} t) AS {view}" for view in VIEWS)
    expected, rows = told(db.path), db.sql(every_view)
    assert expected[1]
    assert told(with_copies(db.path)) == (expected[0], False)
    fresh = emdb.open(db.path)
    assert fresh.sql(every_view) == rows and not fresh._store.tables.has_opened_any
    assert store.folder.marker()["format"] == version


def test_rows_that_do_not_count_stay_hidden(store):
    add_video(store, "cat", chunks=1, finish=False)
    leave_uncommitted(store, "cat", 10)
    expected, _ = told(store.folder.path)
    assert told(with_copies(store.folder.path)) == (expected, False)


def test_a_copy_from_before_a_write_is_not_used(store):
    """As when the writer is a release that knows of no copies."""
    path = with_copies(store.folder.path)
    old = {copy: copy.read_bytes() for copy in copies(path)}
    reader = emdb.open(path)
    assert len(reader.videos()) == 2
    store.ledger.forget(hash_of("bee"))
    store.derived.save_memories([memory_of("ant")])
    assert not copies(path)
    expected = told(path)
    for copy, content in old.items():
        copy.write_bytes(content)
    assert told(path) == expected
    assert [video.video_id for video in reader.videos()] == ["ant"]


def test_a_copy_of_another_database_at_the_same_version_is_not_used(tmp_path):
    for name in ("ant", "bee"):
        add_video(Store(tmp_path / name), name, chunks=1, stages=["speech"], finish=False)
    for copy in copies(with_copies(tmp_path / "ant")):
        shutil.copy(copy, tmp_path / "bee" / copy.parent.name)
    assert emdb.open(tmp_path / "bee").speech("bee")[0].text.startswith("bee")


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:-9], lambda old: old[:-9] + b"x" * 9])
def test_a_damaged_copy_is_passed_over_and_written_again(store, damage):
    path = with_copies(store.folder.path)
    expected, _ = told(path)
    for copy in copies(path):
        copy.write_bytes(damage(copy.read_bytes()))
    assert told(path) == (expected, True)
    assert told(with_copies(path)) == (expected, False)


def test_a_copy_does_not_hide_a_lost_commit(store):
    path = with_copies(store.folder.path)
    old = (copy := copies(path)[-1]).read_bytes()
    assert copy.parent.name == "videos.lance"
    store.ledger.retag(store.ledger.find("ant").video, ["new"], remove=False)
    copy.write_bytes(old)
    max(manifests(path, "videos").items())[1].unlink()
    with pytest.raises(DamageError, match="lost its last commit"):
        emdb.open(path).videos()


def test_compact_erases_copies_and_their_drafts(store):
    path = with_copies(store.folder.path)
    for copy in copies(path):
        shutil.copy(copy, copy.with_name(f".{copy.name}.draft"))
    compact(store)
    assert not list(path.rglob("*.arrows*"))


def test_a_large_table_has_no_copy(store, monkeypatch):
    monkeypatch.setattr("emdb.config.store.MAX_COPIED_ROWS", 30)
    expected = told(store.folder.path)
    copied = {copy.parent.stem for copy in copies(with_copies(store.folder.path))}
    assert "videos" in copied and "changes" not in copied
    assert told(store.folder.path) == expected


def test_refreshing_neither_waits_nor_fails(store, monkeypatch):
    with store.folder.writing():
        assert not copies(with_copies(store.folder.path))

    def refuse(*_args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", refuse)
    assert not list(with_copies(store.folder.path).rglob("*.arrows*"))
