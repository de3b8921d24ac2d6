import os
from unittest.mock import patch

from emdb.store.current import CurrentVersion
from emdb.store.store import Store
from tests.store.rows import add_video


def test_a_settled_table_is_listed_once_and_a_commit_is_seen_at_once(store):
    versions = store.folder.path / "videos.lance" / "_versions"
    current = CurrentVersion(store.folder.path, store.tables, "videos")
    os.utime(versions, (0, 0))
    before, status = current(), versions.stat()
    with patch.object(store.tables, "newest", side_effect=AssertionError):
        assert current() == before > 0
    add_video(Store(store.folder.path), "cat")
    real = type(versions).stat
    with patch.object(
        type(versions), "stat", lambda path, **how: status if path == versions else real(path, **how)
    ):
        assert current() > before  # as on a share whose times lag
    assert current() == store.tables.newest("videos")


def test_a_table_that_was_never_made_has_version_0(empty):
    assert CurrentVersion(empty.folder.path, empty.tables, "videos")() == 0
