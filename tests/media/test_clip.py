import shutil

import av
import numpy as np
import pytest

from emdb.errors import InputError, MediaError
from emdb.media.audio import read_audio
from emdb.media.clip import cut_clip
from emdb.media.pictures.frames import FrameReader
from emdb.media.probe import Probe, probe
from tests.footage import make_video, write_video
from tests.media.faults import counting_video, frame_number, loud_spans, remux


def frame_numbers(path):
    with av.open(path) as container:
        return [frame_number(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_clip_holds_just_its_frames_and_sound(counting, tmp_path, suffix):
    source = remux(counting, tmp_path / f"a.{suffix}", move=lambda time_s: time_s + 50)
    clip = cut_clip(source, 3.4, 5.5, tmp_path / "12:30 clip.mp4")
    assert frame_numbers(clip) == list(range(34, 55))
    assert loud_spans(read_audio(clip)) == [(0.6, 1.6)]
    assert probe(clip) == Probe(pytest.approx(2.1), 64, 48, True)


def test_a_clip_is_what_browsers_play(counting, tmp_path):
    clip = cut_clip(counting, 0, 1, tmp_path / "clip.mp4")
    with av.open(clip) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
        assert container.streams.video[0].codec_context.pix_fmt == "yuv420p"
    assert clip.read_bytes().index(b"moov") < clip.read_bytes().index(b"mdat")


@pytest.mark.parametrize(
    ("suffix", "container_name", "codecs"),
    [
        (".MOV", "mov", ["h264", "aac"]),
        (".mkv", "matroska", ["h264", "aac"]),
        (".webm", "matroska", ["vp9", "opus"]),
        (".mp3", "mp3", ["mp3"]),
        (".m4a", "mov", ["aac"]),
        (".aac", "aac", ["aac"]),
        (".wav", "wav", ["pcm_s16le"]),
        (".flac", "flac", ["flac"]),
        (".ogg", "ogg", ["opus"]),
        (".opus", "ogg", ["opus"]),
    ],
)
def test_a_clip_is_what_its_suffix_says(counting, tmp_path, suffix, container_name, codecs):
    clip = cut_clip(counting, 0.5, 2.5, tmp_path / f"clip{suffix}")
    with av.open(clip) as container:
        assert container.format.name.split(",")[0] == container_name
        assert [stream.codec_context.codec.canonical_name for stream in container.streams] == codecs
    assert loud_spans(read_audio(clip)) == [pytest.approx((0.5, 1.5), abs=0.11)]
    assert probe(clip).duration_s == pytest.approx(2, abs=0.06)


@pytest.mark.parametrize(
    ("name", "expected"), [("a.gif", "no format"), ("a", r"one of \.mp4"), ("a.mp3", "the video has none")]
)
def test_a_clip_that_cannot_be_what_its_suffix_says_is_refused(tmp_path, name, expected):
    silent = make_video(tmp_path / "silent.mp4", [("red", 1)])
    with pytest.raises(InputError, match=expected):
        cut_clip(silent, 0, 1, tmp_path / name)
    assert list(tmp_path.iterdir()) == [silent]


def test_a_clip_is_upright_even_sided_and_true_in_colour(tmp_path):
    stored = np.zeros((33, 65, 3), np.uint8)
    stored[:, :32] = (200, 40, 40)
    source = write_video(
        tmp_path / "a.mp4",
        [stored] * 5,
        pix_fmt="yuv444p",
        prepare=lambda video: video.set_display_rotation(90),
    )
    (frame,) = FrameReader(cut_clip(source, 0, 1, tmp_path / "clip.mp4"))
    assert frame.pixels.shape == (64, 32, 3)
    assert frame.pixels[56, 16].tolist() == pytest.approx([200, 40, 40], abs=6)


def test_a_change_of_size_is_boxed(tmp_path):
    parts = [make_video(tmp_path / f"{side}.ts", [("red", 1)], size=(side, 48)) for side in (64, 128)]
    parts[0].write_bytes(b"".join(part.read_bytes() for part in parts))
    assert probe(cut_clip(parts[0], 0, 2, tmp_path / "clip.mp4")) == Probe(pytest.approx(2), 64, 48, False)


@pytest.mark.parametrize(("gap_s", "expected"), [(30, [29]), (86_400, [40, 41])], ids=["held", "closed"])
def test_a_clip_keeps_the_clock_of_the_frames(tmp_path, gap_s, expected):
    plain = counting_video(tmp_path / "plain.mp4", codec_options={"qp": "4", "bf": "0"})
    source = remux(plain, tmp_path / "a.mkv", move=lambda time_s: time_s + gap_s * (time_s >= 3))
    clip = cut_clip(source, 4, 4.2, tmp_path / "clip.mp4")
    assert frame_numbers(clip) == expected
    assert probe(clip).duration_s == pytest.approx(0.2)


def test_a_span_past_the_end_stops_there(counting, tmp_path):
    assert frame_numbers(cut_clip(counting, 5.5, 99, tmp_path / "clip.mp4")) == list(range(55, 60))


@pytest.mark.parametrize(
    ("start_s", "end_s", "expected"),
    [(6, 7, "ends at 0:06"), (900, 901, "ends at 0:06"), (3, 3, "end after"), (-1, 2, "0:00 or later")],
)
def test_a_bad_span_leaves_the_output_alone(counting, tmp_path, start_s, end_s, expected):
    output = tmp_path / "clip.mp4"
    output.write_text("an earlier clip")
    with pytest.raises(InputError, match=expected):
        cut_clip(counting, start_s, end_s, output)
    assert list(tmp_path.iterdir()) == [output]
    assert output.read_text() == "an earlier clip"


def test_the_source_is_never_overwritten(counting, tmp_path):
    source = shutil.copy(counting, tmp_path / "a.mp4")
    (tmp_path / "link.mp4").symlink_to(source)
    for output in (source, tmp_path / "link.mp4"):
        with pytest.raises(InputError, match="the video itself"):
            cut_clip(source, 0, 1, output)
    assert source.read_bytes() == counting.read_bytes()


def test_missing_files_and_folders_are_named(counting, tmp_path):
    with pytest.raises(MediaError, match=r"moved\.mp4 does not exist"):
        cut_clip(tmp_path / "moved.mp4", 0, 1, tmp_path / "clip.mp4")
    with pytest.raises(InputError, match="cannot be written"):
        cut_clip(counting, 0, 1, tmp_path / "nowhere" / "clip.mp4")
    with pytest.raises(InputError, match="is a folder"):
        cut_clip(counting, 0, 1, tmp_path)
