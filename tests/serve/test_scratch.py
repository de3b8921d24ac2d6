"""Temporary copies of a video do not outlast it, nor the server that made them."""

import shutil
import stat

import pytest

from emdb.store.disk.scratch import clear_scratch, scratch_folder
from tests.footage import make_video
from tests.serve.servers import client_of, serve_command, serving


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """Lists the playable copies in the database, the cache and a subprocess's temporary folder."""
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    return lambda: list(tmp_path.rglob("copy.mp4"))


@pytest.mark.parametrize("then", ["forget", "serve"])
def test_what_a_killed_server_leaves_is_deleted(ingested, copies, then):
    with serve_command(ingested) as (_, link), client_of(link.partition("/#")[0]) as api:
        assert api.get("/videos/colours/playable").status_code == 200
    (copy,) = copies()
    assert copy.is_relative_to(ingested.path)
    assert stat.S_IMODE(copy.parent.stat().st_mode) == 0o700

    if then == "forget":
        ingested.forget("colours")
    else:
        with serving(ingested) as url, client_of(url) as api:
            api.get("/videos")
    assert copies() == []


def test_forget_deletes_a_running_servers_copy_of_that_video_only(ingested, api, video, copies, tmp_path):
    ingested.ingest(make_video(tmp_path / "other.mp4", [("blue", 2)]))
    api.get("/videos/other/playable")
    kept = copies()
    playable = api.get("/videos/colours/playable").content
    assert len(copies()) == 2

    ingested.forget("colours")
    assert copies() == kept
    ingested.ingest(video)
    assert api.get("/videos/colours/playable").content == playable


def test_a_video_forgotten_while_it_is_copied_leaves_no_copy(ingested, api, copies, monkeypatch):
    def forget_then_copy(source, output, stop):
        ingested.forget("colours")
        output.parent.mkdir(exist_ok=True)  # as if it had been made just after `forget` looked
        shutil.copy(source, output)

    monkeypatch.setattr("emdb.media.playback.repack", forget_then_copy)
    assert "no video" in api.get("/videos/colours/playable").json()["error"]
    assert copies() == []


def test_the_cache_folder_is_used_when_the_database_cannot_be_written_to(tmp_path):
    database = tmp_path / "db"
    database.mkdir()
    (database / ".scratch").touch()  # unlike a read-only folder, this stops root too
    with scratch_folder(database, "abc") as folder:
        assert folder.is_relative_to(tmp_path / "cache")
        clear_scratch(database, {"abc"})
        assert folder.exists()
        clear_scratch(database, set())
        assert not folder.exists()
