"""Minutes of a stream at a time, from finished playlists."""

import socket
import threading
import time
from datetime import timedelta

import av
import pytest

from emdb import InputError, MediaError
from emdb.cli import main
from emdb.config.live import READ_TIMEOUT_S
from emdb.store.upkeep.agreement import disagreements
from tests.fakes import colour_of
from tests.ingest.helpers import column
from tests.ingest.live.playlists import make_playlist, record, serving_folder

STILL = {"moving": False}


def colours_in(clip):
    with av.open(clip) as container:
        return [colour_of(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def wait_for_pieces(db, until_s):
    while not list(db.pieces("door", until_s - 1)):
        time.sleep(0.01)


def is_sound(db):
    return not list(disagreements(db._store.ledger))


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site").mkdir()
    return tmp_path / "site"


@pytest.fixture
def door(db, site):
    """Red and yellow, then nothing from 0:24 to 10:00, then blue."""
    record(db, site, [("red", 12), ("yellow", 12)], making={"sound": True, "moving": False})
    return record(db, site, [("blue", 16)], at_s=600, making={"sound": True, "size": (128, 96)})


def test_every_stage_reads_a_stream_on_one_clock_through_a_gap(db, door, tmp_path, logged, monkeypatch):
    assert (door.duration_s, door.status, len(door.stages)) == (616, "ready", 5)
    assert [(gap.start_s, gap.end_s) for gap in db.show("door").gaps] == [(24, 600)]
    blue = db.search("blue")[0]
    assert (blue.start_s, blue.end_s) == (600, 616)
    assert blue.clock_time == door.recorded_at + timedelta(seconds=blue.time_s)
    assert column(db, "SELECT [min(start_s), max(end_s)] FROM screen_text") == [[12, 24]]
    assert column(db, "SELECT [start_s, end_s] FROM tracks") == [[0, 12], [12, 24], [600, 616]]
    assert column(db, "SELECT start_s FROM episodes WHERE depth = 0") == [0, 12, 24, 600]
    assert sum(line.end_s - line.start_s for line in db.speech("door")) == pytest.approx(40, abs=1)
    assert is_sound(db)

    clip = db.clip("door", 10, 603, tmp_path / "clip.mp4")
    assert colours_in(clip) == ["red"] * 4 + ["yellow"] * 24 + ["blue"] * 6
    assert "leaves out 9:36" in logged[-1]
    with pytest.raises(InputError, match="no footage of 1:00-2:00"):
        db.clip("door", 60, 120, tmp_path / "clip.mp4")

    at = door.clock_time(606)
    answer = db.ask("door", f"What colour is it at {at:%H:%M:%S}?")
    assert "blue" in answer.answer and abs(answer.evidence[0].clock_time - at) < timedelta(seconds=7)
    assert "red" in db.ask("door", "What colour is it?", until=door.clock_time(10)).answer
    assert {moment.start_s for moment in db.search("red", since=door.clock_time(605))} == {605}

    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no video"):  # its address is no path within this folder
        db.forget(".")


def test_keep_drops_old_footage_and_all_that_was_made_from_it(db, site, tmp_path):
    record(db, site, [("yellow", 16), ("red", 8)], making={"sound": True})
    db.remember("door")
    db.ask("door", "What does the wet paint say?")
    assert not db.search("yellow")[0].weak  # the library's index now holds those frames
    assert column(db, "SELECT count(*) FROM memories") != [0] != column(db, "SELECT count(*) FROM answers")

    video = record(db, site, [("green", 24), ("blue", 16)], at_s=24, making={"sound": True}, keep="20s")
    assert (video.kept_from_s, video.duration_s) == (40, 64)
    assert [piece.start_s for piece in db.pieces("door")] == [40, 48, 56]
    assert all(moment.weak and moment.start_s >= 40 for moment in db.search("yellow wet paint"))
    for view in ("frames", "detections"):
        assert column(db, f"SELECT min(time_s) FROM {view}") == [40]
    for view in ("screen_text", "memories", "answers", "chapters"):
        assert column(db, f"SELECT count(*) FROM {view}") == [0]
    assert column(db, "SELECT min(start_s) >= 40 FROM speech") == [True]
    for rows in ("tracks", "episodes WHERE depth = 0"):
        assert column(db, f"SELECT min(end_s) > 40 FROM {rows}") == [True]
    assert db.timeline("door").start_s == 40
    assert is_sound(db)
    db.compact()
    assert not any(b"WET PAINT" in path.read_bytes() for path in db.path.rglob("*") if path.is_file())
    with pytest.raises(InputError, match="dropped its footage before 0:40"):
        db.ask("door", "What colour is it?", end_s=10)


def test_behind_it_indexes_frames_first_says_so_and_catches_up(db, site, logged, monkeypatch):
    stop = threading.Event()
    monkeypatch.setattr("emdb.ingest.live.structure.STRUCTURE_EVERY_S", 16)

    def stop_at_the_end(progress):
        wait_for_pieces(db, 96)
        if progress.done_s == 96:
            stop.set()

    video = record(
        db, site, [("red", 80), ("blue", 16)], making=STILL, on_progress=stop_at_the_end, stop=stop
    )
    assert (video.status, video.stages) == ("partial", ("frames",))
    assert any("fallen behind in" in line and "objects" in line for line in logged)
    assert db.search("blue")[0].start_s == 80

    video = record(db, site, [("blue", 8)], at_s=96, making=STILL)
    assert video.status == "ready" and logged[-1] == "door has caught up"
    assert column(db, "SELECT [start_s, end_s] FROM tracks") == [[0, 80], [80, 104]]
    assert is_sound(db)


def test_forget_ends_a_recording_and_deletes_its_pieces(db, site, logged):
    video = record(db, site, [("red", 48)], on_progress=lambda _: db.forget("door"))
    assert video is None and db.videos() == [] and "was forgotten" in logged[-1]
    assert not list(db.path.rglob("*.mkv")) and not list(db.path.glob(".streams/*"))


def test_a_damaged_piece_is_left_out(db, site, logged):
    def damage(progress):
        wait_for_pieces(db, 48)
        for piece in db.pieces("door", progress.done_s, 40):
            piece.path.write_bytes(b"\0" * 100)

    video = record(db, site, [("red", 40), ("blue", 8)], on_progress=damage)
    assert video.status == "ready" and db.search("blue")[0].start_s == 40
    assert any("0:32-0:40 of door is left out" in line for line in logged)


def test_a_stalled_playlist_is_not_recorded_twice(db, site, monkeypatch):
    monkeypatch.setattr("emdb.config.live.RETRY_S", (0.0,))
    monkeypatch.setitem(READ_TIMEOUT_S, "hls", 0.2)
    make_playlist(site, [("red", 10)], hls_options={"hls_flags": "omit_endlist"})
    stop = threading.Event()
    with serving_folder(site) as served:
        thread = threading.Thread(
            target=db.ingest, args=[f"{served.url}/index.m3u8"], kwargs={"live": True, "stop": stop}
        )
        thread.start()
        while served.requests.count("/index0.ts") < 3 and thread.is_alive():
            stop.wait(0.05)
        stop.set()
        thread.join()
    assert [video.duration_s for video in db.videos()] == [10]


@pytest.mark.parametrize(
    "line",
    [
        "#EXTINF:9,\nfile://{secret}",
        "#EXTINF:9,\ncrypto+file://{secret}",
        "#EXTINF:9,\nconcat:{secret}",
        "#EXTINF:9,\nmoved.ts",
        '#EXT-X-MAP:URI="file://{secret}"\n#EXTINF:9,\nmissing.ts',
        "#EXT-X-STREAM-INF:BANDWIDTH=1\nfile://{playlist}",
    ],
)
def test_a_playlist_cannot_open_a_local_file(db, site, tmp_path, line):
    playlist = make_playlist(tmp_path / "private", [("red", 9)])
    secret = playlist.with_name("index0.ts")
    entry = line.format(secret=secret, playlist=playlist)
    (site / "index.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n{entry}\n#EXT-X-ENDLIST\n")
    with serving_folder(site) as served, pytest.raises(MediaError, match="cannot record"):
        served.redirects["/moved.ts"] = f"file://{secret}"
        db.ingest(f"{served.url}/index.m3u8", live=True)
    assert db.videos() == []


def test_a_url_is_opened_only_with_live(db, site):
    with serving_folder(site) as served:
        url = served.url.replace("//", "//user:s3cret@")
        for call in (db.ingest, db.watch, db.forget):
            with pytest.raises(InputError) as refused:
                call(url)
            assert "s3cret" not in str(refused.value)
        for options in ({"redo": "text"}, {"skip": "frames"}, {"keep": "7"}, {"name": " "}, {"ray": "local"}):
            with pytest.raises(InputError):
                db.ingest(url, live=True, **options)
    assert served.requests == []


@pytest.mark.parametrize("words", [["list"], ["ingest", "--live", "--keep"], ["clip", "door", "--from"]])
def test_a_misplaced_url_is_not_quoted_by_a_usage_error(words, capsys):
    with pytest.raises(SystemExit):
        main([*words, "rtsp://me:s3cret@camera.test/a/long/path/to/the/stream"])
    said = capsys.readouterr().err
    assert "--help" in said and "s3cret" not in said


def test_a_name_cannot_take_over_a_file_and_a_closed_port_is_explained(ingested):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"rtsp://user:s3cret@127.0.0.1:{closed.getsockname()[1]}/door?token=s3cret"
        with pytest.raises(InputError, match="id of a file"):
            ingested.ingest(url, live=True, name="Colours")
        with pytest.raises(MediaError, match=r"rtsp://127.0.0.1:\d+/door\?token=\*\*\*: connection refused"):
            ingested.ingest(url, live=True)
