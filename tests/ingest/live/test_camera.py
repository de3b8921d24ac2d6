"""Against a real RTSP and HLS server, in real time, with pieces of a second."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import av
import pytest

from emdb import MediaError, StoreError
from emdb.store.upkeep.agreement import disagreements
from tests.footage import make_video
from tests.ingest.live.camera import PASSWORD, USER, Camera, server_program

pytestmark = pytest.mark.skipif(not server_program(), reason="mediamtx is not on PATH")

_WITH_SHORT_PIECES = """
import runpy, emdb.config.live
emdb.config.live.PIECE_S = 1.0
runpy.run_module("tests.fake_cli", run_name="__main__")
"""


@pytest.fixture(autouse=True)
def _short_pieces(monkeypatch):
    monkeypatch.setattr("emdb.config.live.PIECE_S", 1.0)
    monkeypatch.setattr("emdb.config.live.RETRY_S", (0.2,))


@pytest.fixture
def camera(tmp_path):
    return Camera(tmp_path)


def footage(tmp_path, colour):
    return make_video(tmp_path / f"{colour}.mp4", [(colour, 4)], fps=25, sound=True)


def wait_for(is_done, is_alive=lambda: True):
    while not is_done():
        assert is_alive()
        time.sleep(0.05)


@contextmanager
def recording(db, url):
    """Gives a function that waits until a colour can be found, and returns its moment."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(db.ingest, url, live=True, name="door", stop=stop)

        def found(colour):
            wait_for(
                lambda: any(not it.weak for it in db.search(colour)),
                lambda: not running.done() or running.result(),
            )
            return db.search(colour)[0]

        try:
            yield found
        finally:
            stop.set()
        running.result()


def holds_password(folder):
    return any(b"s3cret" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_camera_is_searchable_as_it_runs_and_its_outage_is_recorded(db, camera, tmp_path, logged):
    with camera.playing(footage(tmp_path, "red")), recording(db, camera.url()) as found:
        red = found("red")
        assert db.video("door").status == "live"
        assert camera.started_at_s - 1 <= red.clock_time.timestamp() <= time.time()
        with pytest.raises(StoreError, match="door is already being recorded"):
            db.ingest(camera.url(), live=True, name="door")
        [other] = db.ingest(footage(tmp_path, "green"))  # a file need not wait for the stream
        camera.cut_power()
        wait_for(lambda: any("reconnecting" in line for line in logged))
        time.sleep(1.5)
        with camera.playing(footage(tmp_path, "blue")):
            blue = found("blue")
    [gap] = db.show("door").gaps
    assert red.end_s - 1 <= gap.start_s < gap.end_s - 1.5 and gap.end_s <= blue.start_s
    assert camera.started_at_s - 1 <= blue.clock_time.timestamp() <= time.time()
    video = db.video("door")
    assert (other.outcome, video.status, video.has_audio) == ("ingested", "ready", True)
    assert [warning.kind for warning in video.warnings] == ["no_signal"]
    assert video.path == camera.url(login="")
    assert not holds_password(db.path) and "s3cret" not in " ".join(logged)


def test_hls_is_recorded_with_the_password_from_the_environment(db, camera, tmp_path, monkeypatch):
    monkeypatch.setenv("EMDB_STREAM_PASSWORD", PASSWORD)
    with camera.playing(footage(tmp_path, "red")):
        with pytest.raises(MediaError, match="refuses the user name or password") as refused:
            db.ingest(camera.url(login=f"{USER}:s3cret-but-wrong@"), live=True)
        assert "s3cret" not in str(refused.value) and refused.value.__context__ is None
        assert db.videos() == []
        with recording(db, camera.url("hls", f"{USER}@")) as found:
            found("red")
    with av.open(db.clip("door", 0, 1, tmp_path / "clip.mp4")) as clip:
        assert [stream.type for stream in clip.streams] == ["video", "audio"]


def test_a_kill_loses_no_whole_piece_and_sigterm_ends_cleanly(db, camera, tmp_path):
    command = [sys.executable, "-c", _WITH_SHORT_PIECES, "--db", db.path, "ingest", camera.url(), "--live"]
    started = {"cwd": Path(__file__).parents[3], "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}

    def length_s():
        return sum(video.duration_s for video in db.videos())

    with camera.playing(footage(tmp_path, "red")):
        with subprocess.Popen(command, **started) as killed:
            wait_for(length_s, lambda: killed.poll() is None)
            killed.kill()
        [video] = db.videos()
        pieces = list(db.pieces(video.video_id))
        with subprocess.Popen(command, **started) as resumed:
            wait_for(lambda: length_s() > pieces[-1].end_s + 1, lambda: resumed.poll() is None)
            resumed.send_signal(signal.SIGTERM)
            output = resumed.communicate()[0].decode()
    assert resumed.returncode == 0 and "updated" in output and "s3cret" not in output
    assert list(db.pieces(video.video_id))[: len(pieces)] == pieces
    assert [(it.video_id, it.status) for it in db.videos()] == [("127-0-0-1-door", "ready")]
    seconds = db.sql("SELECT time_s FROM frames WHERE spatial_diff IS NOT NULL")["time_s"].to_pylist()
    assert seconds == [second for piece in db.pieces(video.video_id) for second in piece.seconds]
    assert not list(disagreements(db._store.ledger))
