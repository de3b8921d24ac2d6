"""Streams under repair, extraction and summaries."""

import pytest

from emdb import InputError
from emdb.cli import main
from emdb.query.ask.clock import clock_times
from emdb.store.upkeep.repair import repair_store
from emdb.text.timecodes import format_time
from tests.ingest.live.playlists import make_playlist, record, serving_folder
from tests.scripted_rows import scripted


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    return tmp_path / "site"


def test_a_stream_that_dropped_footage_is_repaired_and_summed_up(db, site):
    video = record(db, site, [("red", 24), ("blue", 24)], keep="20s", only="frames")
    repair_store(db.path, lambda _: False)
    assert db.summary("door").chapters[0].start_s == video.kept_from_s > 0
    assert [gone.video_id for gone in db.forget("door")] == ["door"]


def test_two_cameras_that_are_shown_alike_are_not_joined(db, site):
    make_playlist(site, [("red", 8)])
    with serving_folder(site) as served:
        db.ingest(f"{served.url}/index.m3u8?id=1", live=True, only="frames")
        with pytest.raises(InputError, match="--name"):
            db.ingest(f"{served.url}/index.m3u8?id=2", live=True, only="frames")
    assert [video.duration_s for video in db.videos()] == [8]


def test_rows_keep_to_the_period_and_outlast_growth(db, site, monkeypatch):
    script = scripted(monkeypatch)
    record(db, site, [("red", 8)])
    script.plan = ("camera", db.sql("FROM tracks")["label"][0].as_py())
    script.attributes = {"thing": ["kind", ""]}
    video = record(db, site, [("red", 8)], at_s=600)
    rows = db.extract("door", fields="thing")
    late = db.extract("door", fields="thing", since=video.clock_time(590))
    assert 0 < len(late) < len(rows) and min(late["end_s"].to_pylist()) > 590
    record(db, site, [("blue", 8)], at_s=608)
    assert db.extract("door", fields="thing", stored_only=True) == rows


def test_an_old_streams_times_are_read():
    assert clock_times(f"at {format_time(400 * 86_400)}") == [400 * 86_400]


def test_a_url_in_place_of_a_file_is_not_echoed(db, capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["search", "--image", "rtsp://admin:hunter2@camera.invalid/x", "--db", str(db.path)])
    assert "hunter2" not in capsys.readouterr().err
