import threading

import av
import pytest

from emdb.media.audio import track_choices
from emdb.media.clip import cut_clip
from emdb.media.header import read_header, recording_date
from emdb.media.pictures.frames import FrameReader
from emdb.media.playback import repack
from emdb.media.probe import probe
from emdb.schemas.results import Cue
from tests.footage import make_video
from tests.media.faults import remux

APPLE = "com.apple.quicktime.creationdate"
SAMSUNG = "com.samsung.android.utc_offset"


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"creation_time": "2024-05-17T10:00:00.000000Z"}, "2024-05-17T10:00:00+00:00"),
        (
            {"creation_time": "2025-01-02T00:00:00Z", APPLE: "2024-05-17T23:30:00-0700"},
            "2024-05-17T23:30:00-07:00",
        ),
        ({"creation_time": "1970-01-01T00:00:00Z", "DATE": "20240517"}, "2024-05-17T00:00:00+05:30"),
        ({"creation_time": "2024-05-18T02:30:00Z", SAMSUNG: "-0700"}, "2024-05-17T19:30:00-07:00"),
        ({"creation_time": "2024-05-17T20:00:00Z", SAMSUNG: "+05:45"}, "2024-05-18T01:45:00+05:45"),
        ({"creation_time": "2024-05-18T02:30:00Z", SAMSUNG: "west"}, "2024-05-18T02:30:00+00:00"),
        ({"date": "2024:05:17 10:00:00"}, "2024-05-17T10:00:00+05:30"),
        ({"date": "1940"}, "1940-01-01T00:00:00+05:30"),
        ({"date": "0001"}, None),
        ({"date": "1970-01-01 00:00:00"}, None),
        ({"creation_time": "1904-01-01T00:00:00Z"}, None),
        ({"creation_time": "1969-12-31T16:00:00-08:00"}, None),
        ({"creation_time": "2000-01-01T00:03:10Z"}, None),
        ({"date": "0001-01-01T00:00+05:00"}, None),
        ({"date": "9999-12-31T23:59-05:00"}, None),
        ({"date": "01/02/2024"}, None),
        ({}, None),
    ],
)
def test_the_recording_date(time_zone, tags, expected):
    time_zone("Asia/Kolkata")
    date = recording_date([tags])
    assert (date and date.isoformat()) == expected


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_files_date_and_chapters(tmp_path, suffix):
    path = make_video(
        tmp_path / f"film.{suffix}",
        [("red", 6)],
        tags={"creation_time": "2024-05-17T10:00:00Z"},
        chapters=[(0, 2, "Début"), (2, 4, "The\nend"), (4, 6, "Cut off")],
    )
    header = read_header(path, duration_s=3.5)
    assert header.recorded_at.isoformat() == "2024-05-17T10:00:00+00:00"
    assert header.chapter_marks == (Cue(0, 2, "Début"), Cue(2, 3.5, "The end"))


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_tags_need_not_be_utf8(tmp_path, suffix):
    def name_streams(video):
        for stream in video.container.streams:
            stream.metadata.update(title="CafX", handler_name="CafX", language="CafX")

    tags = {"title": "CafX", "date": "CafX"}
    path = tmp_path / f"film.{suffix}"
    make_video(path, [("red", 2)], sound=True, tags=tags, chapters=[(0, 2, "CafX")], prepare=name_streams)
    path.write_bytes(path.read_bytes().replace(b"CafX", "Café".encode("latin-1")))
    assert [frame.time_s for frame in FrameReader(path)] == [0, 1]
    assert read_header(path, 2).chapter_marks[0].text == "Caf\ufffd"
    assert track_choices(path, "en") == [[1]]
    repack(path, tmp_path / "copy.mp4", threading.Event())
    assert probe(tmp_path / "copy.mp4").has_audio
    assert probe(cut_clip(path, 0, 1, tmp_path / "clip.mp4")).duration_s == pytest.approx(1)


@pytest.mark.parametrize(
    ("shot", "suffix"), [("2004-08-14T15:20:00", "dv"), ("1998-12-31T23:59:58", "avi"), (None, "mov")]
)
def test_a_dv_tape_is_dated_by_its_frames(tmp_path, time_zone, shot, suffix):
    time_zone("Asia/Kolkata")
    tags = {"creation_time": f"{shot}Z"} if shot else {}
    path = make_video(
        tmp_path / "tape.dv", [("red", 0.2)], fps=25, size=(720, 576), codec="dvvideo", tags=tags
    )
    if suffix != "dv":
        path = remux(path, tmp_path / f"captured.{suffix}")
    date = read_header(path, 1).recorded_at
    assert (date and date.isoformat()) == (shot and f"{shot}+05:30")


@pytest.mark.parametrize(
    ("packs", "suffix", "expected"),
    [
        ("18 02 2012 07 19 14 153045", "mts", "2012-07-14T15:30:45+01:00"),
        ("18 27 2009 12 19 31 23 000003 7f", "m2ts", "2009-12-31T23:00:00-03:30"),
        ("18 ff 2012 07 19 14 153045", "mts", "2012-07-14T15:30:45+05:30"),
        ("18 ff ffff ff 19 ff ffffff", "mts", None),
        ("18 02 20", "mts", None),
    ],
)
def test_avchd_is_dated_by_its_frames(tmp_path, time_zone, packs, suffix, expected):
    time_zone("Asia/Kolkata")
    data = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM\2" + bytes.fromhex(packs)
    message, idr = b"\0\0\1\6\5" + bytes([len(data)]) + data + b"\x80", b"\0\0\1\x65"
    raw = make_video(tmp_path / "raw.h264", [("red", 1)], codec_options={"bf": "0"})
    raw.write_bytes(raw.read_bytes().replace(idr, message + idr))
    path = tmp_path / f"00001.{suffix}"
    with av.open(raw) as old, av.open(path, "w", "mpegts") as new:
        stream = new.add_stream_from_template(old.streams[0])
        for number, packet in enumerate(packet for packet in old.demux() if packet.size):
            packet.pts = packet.dts = number * packet.duration
            packet.stream = stream
            new.mux(packet)
    date = read_header(path, 1).recorded_at
    assert (date and date.isoformat()) == expected
