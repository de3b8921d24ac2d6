import errno
import json
import os

import lancedb
import pytest
from filelock import FileLock

from emdb.config.store import FORMAT_VERSION
from emdb.errors import StoreError
from emdb.store.store import Store
from emdb.store.upkeep.compaction import compact
from tests.store.rows import add_video, hash_of, memory_of, record_of


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def raising(error):
    def fail(*args, **kwargs):
        raise error

    return fail


def test_a_file_or_a_foreign_folder_is_refused(tmp_path):
    (tmp_path / "holiday.mp4").write_bytes(b"film")
    for path, cause in [
        ("holiday.mp4", "not a folder"),
        ("holiday.mp4/db", "not a folder"),
        (".", "not an emdb"),
    ]:
        with pytest.raises(StoreError, match=cause):
            Store(tmp_path / path)
    assert list(tmp_path.iterdir()) == [tmp_path / "holiday.mp4"]


def test_settings_may_come_first_and_the_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "it's 100%20 [a]#b?c 映像"
    folder.mkdir()
    (folder / "emdb.toml").touch()
    (folder / ".DS_Store").touch()
    add_video(Store(folder), "ant", chunks=1)
    compact(Store(folder))
    assert len(Store(folder).reads.pictures(hash_of("ant"), [0, 8])) == 2
    assert json.loads((folder / "emdb.json").read_bytes())["format"] == FORMAT_VERSION
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize(
    ("marker", "cause"), [('{"format": 99}', "format 99.*upgrade"), ("", "damaged"), ("[]", "damaged")]
)
def test_a_newer_or_damaged_format_is_refused_untouched(store, marker, cause):
    (store.folder.path / "emdb.json").write_text(marker)
    before = contents(store.folder.path)
    with pytest.raises(StoreError, match=cause):
        Store(store.folder.path)
    with pytest.raises(StoreError, match=cause):
        store.ledger.forget(hash_of("ant"))  # it was opened before the change
    assert contents(store.folder.path) == before


def test_a_full_disk_is_named(store, monkeypatch):
    full = RuntimeError(
        "lance error: LanceError(IO): No space left on device (os error 28), writer.rs:1:2\nmore"
    )
    monkeypatch.setattr(lancedb.table.LanceTable, "add", raising(full))
    with pytest.raises(StoreError, match=r"^cannot write[^\n]*the disk is full"):
        add_video(store, "cat")
    assert len(store.ledger.records()) == 2


def test_a_file_system_without_hard_links_is_named(empty, monkeypatch):
    monkeypatch.setattr(os, "link", raising(OSError(errno.EPERM, "Operation not permitted")))
    with pytest.raises(StoreError, match=r"no hard links.*exFAT"):
        empty.ledger.put_record(record_of("ant"))


def test_a_read_only_database_is_read_and_keeps_no_memory(store, monkeypatch, caplog):
    monkeypatch.setattr(FileLock, "acquire", raising(OSError(errno.EROFS, "Read-only file system")))
    store.derived.save_memories([memory_of("ant")])
    store.derived.save_memories([memory_of("bee")])
    assert caplog.text.count("read-only") == 1
    assert len(store.search.match_passages("dog", 9)) == 4
    with pytest.raises(StoreError, match="read-only"):
        store.ledger.forget(hash_of("ant"))
