from fractions import Fraction

import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorTrc

from emdb.errors import MediaError
from emdb.media.pictures.frames import FrameReader
from emdb.media.probe import Probe, probe
from emdb.schemas.results import VideoWarning
from tests.footage import make_video, write_video
from tests.media.faults import counting_video, keyframe_offsets, read, remux

EVERY_SECOND = [0, 10, 20, 30, 40, 50]


def first_frame(path, **options):
    return next(iter(FrameReader(path, **options))).pixels


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "ts", "flv", "h264"])
def test_containers_give_the_same_frames_and_no_warning(counting, tmp_path, suffix):
    if suffix == "h264":
        path = counting_video(tmp_path / "raw.h264", codec_options={"qp": "4"})
    else:
        path = remux(counting, tmp_path / f"copy.{suffix}")
    assert read(path) == (EVERY_SECOND, 6.0, None)
    assert probe(path) == Probe(pytest.approx(6, abs=0.3), 64, 48, suffix != "h264")


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt", "options"),
    [
        ("a.avi", "mjpeg", "yuvj420p", {}),
        ("a.webm", "libvpx-vp9", "yuv420p", {"lossless": "1"}),
        ("a.mp4", "libx265", "yuv420p", {"x265-params": "log-level=none:qp=4:b-adapt=0"}),
    ],
)
def test_codecs_give_the_same_frames(tmp_path, name, codec, pix_fmt, options):
    path = counting_video(tmp_path / name, codec=codec, pix_fmt=pix_fmt, codec_options=options)
    assert read(path) == (EVERY_SECOND, 6.0, None)


def test_a_later_start_gives_identical_frames(tmp_path):
    path = make_video(tmp_path / "a.mp4", fps=12.5)
    whole, rest = list(FrameReader(path)), list(FrameReader(path, 6.5))
    assert [frame.time_s for frame in rest] == list(range(7, 18))
    assert all(np.array_equal(a.pixels, b.pixels) for a, b in zip(whole[7:], rest, strict=True))


def test_frames_are_shrunk_and_never_enlarged(counting):
    assert first_frame(counting, max_side_px=32).shape == (24, 32, 3)
    assert first_frame(counting).shape == (48, 64, 3)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotated_and_mirrored_video_is_upright(tmp_path, degrees, mirrored):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:16, :16] = 255
    path = write_video(
        tmp_path / "a.mp4",
        [stored],
        prepare=lambda video: video.set_display_rotation(degrees, hflip=mirrored),
    )
    expected = np.rot90(stored, degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.array_equal(first_frame(path) > 128, expected > 128)
    assert (probe(path).height, probe(path).width) == expected.shape[:2]


def test_wide_pixels_are_stretched(tmp_path):
    def widen(video):
        video.codec_context.sample_aspect_ratio = Fraction(3, 2)

    path = counting_video(tmp_path / "a.mp4", 1, prepare=widen)
    assert first_frame(path).shape == (48, 96, 3)
    assert probe(path).width == 96


def test_hdr_white_is_white_and_not_grey(tmp_path):
    def tag(video):
        encoder = video.codec_context
        encoder.color_trc, encoder.color_primaries = (
            ColorTrc.SMPTE2084,
            ColorPrimaries.BT2020,
        )

    diffuse_white = np.full((48, 64, 3), round(0.58 * 255), np.uint8)  # 203 nits in PQ
    path = write_video(tmp_path / "a.mp4", [diffuse_white], pix_fmt="yuv420p10le", prepare=tag)
    assert first_frame(path).mean() > 200


def test_interlaced_video_is_not_combed(tmp_path):
    fields = np.zeros((64, 64, 3), np.uint8)
    fields[::2] = 200
    path = write_video(tmp_path / "a.mp4", [fields] * 2, codec_options={"x264-params": "tff=1", "qp": "4"})
    assert first_frame(path).std() < 5


@pytest.mark.parametrize("suffix", ["ts", "mkv", "mp4"])
def test_times_count_from_the_first_frame(counting, tmp_path, suffix):
    path = remux(counting, tmp_path / f"a.{suffix}", move=lambda time_s: time_s + 5000)
    assert read(path) == (EVERY_SECOND, 6.0, None)


def test_an_edit_list_hides_its_frames(counting, tmp_path):
    path = remux(counting, tmp_path / "a.mp4", move=lambda time_s: time_s - 0.6)
    assert read(path) == ([6, 16, 26, 36, 46, 56], 5.4, None)


@pytest.fixture
def without_b_frames(tmp_path):
    return counting_video(tmp_path / "plain.mp4", codec_options={"qp": "4", "bf": "0"})


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_gap_repeats_the_frame_on_screen(without_b_frames, tmp_path, suffix):
    path = remux(without_b_frames, tmp_path / f"a.{suffix}", move=lambda time_s: time_s + 30 * (time_s >= 3))
    assert read(path) == ([0, 10, 20, *[29] * 30, 30, 40, 50], 36.0, None)


def test_a_jump_of_a_day_is_closed_with_a_warning(without_b_frames, tmp_path):
    path = remux(without_b_frames, tmp_path / "a.mkv", move=lambda time_s: time_s + 86_400 * (time_s >= 3))
    numbers, duration_s, warning = read(path)
    assert (numbers, duration_s) == (EVERY_SECOND, 6.0)
    assert warning.kind == "timestamp_jump" and "at 0:03" in warning.message


@pytest.mark.parametrize("second_start_s", [0, 9000])
def test_joined_broadcasts_play_one_after_the_other(without_b_frames, tmp_path, second_start_s):
    first = remux(without_b_frames, tmp_path / "1.ts")
    second = remux(without_b_frames, tmp_path / "2.ts", move=lambda time_s: time_s + second_start_s)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert read(first) == (EVERY_SECOND * 2, 12.0, None)


def test_the_size_may_change_midway(tmp_path):
    parts = [make_video(tmp_path / f"{side}.ts", [("red", 1)], size=(side, 48)) for side in (64, 128)]
    parts[0].write_bytes(b"".join(part.read_bytes() for part in parts))
    assert [frame.pixels.shape[1] for frame in FrameReader(parts[0])] == [64, 128]


def test_a_recording_without_a_duration_is_measured(counting, tmp_path):
    path = remux(counting, tmp_path / "a.mkv", live="1")
    assert probe(path).duration_s == pytest.approx(6)
    assert read(path) == (EVERY_SECOND, 6.0, None)


def test_one_frame_is_a_video(tmp_path):
    assert read(counting_video(tmp_path / "a.mp4", 0.1)) == ([0], 0.1, None)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "flv", "avi"])
@pytest.mark.parametrize("into_packet", [0, 9])
def test_a_cut_file_keeps_its_start(counting, tmp_path, suffix, into_packet):
    path = tmp_path / f"a.{suffix}"
    if suffix == "avi":
        counting_video(path, codec_options={"qp": "4", "bf": "0"})
    else:
        remux(counting, path, **({"movflags": "+faststart"} if suffix == "mp4" else {}))
    path.write_bytes(path.read_bytes()[: keyframe_offsets(path)[4] + into_packet])
    warning = VideoWarning("cut_off", "cut off at 0:04 of 0:06; kept all that could be read")
    assert read(path) == ([0, 10, 20, 30], 4.0, warning)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_reading_goes_on_past_damage(counting, tmp_path, suffix):
    options = {"cluster_time_limit": "500"} if suffix == "mkv" else {}
    path = remux(counting, tmp_path / f"a.{suffix}", **options)
    start, end = keyframe_offsets(path)[2:4]
    saved = path.read_bytes()
    path.write_bytes(saved[:start] + bytes(end - start) + saved[end:])
    numbers, duration_s, warning = read(path)
    assert (numbers[:2], numbers[4:], duration_s) == ([0, 10], [40, 50], 6.0)
    assert warning.kind == "damaged"
    assert read(path, 5) == ([50], duration_s, warning)


def test_a_damaged_start_shifts_no_later_time(counting, tmp_path):
    start, end = keyframe_offsets(counting)[:2]
    saved = counting.read_bytes()
    path = tmp_path / "a.mp4"
    path.write_bytes(saved[:start] + bytes(end - start) + saved[end:])
    numbers, _, warning = read(path)
    assert numbers[1:] == EVERY_SECOND[1:]
    assert warning.kind == "damaged"


def test_a_video_past_the_length_limit_is_refused(without_b_frames, tmp_path):
    path = remux(without_b_frames, tmp_path / "a.mkv", move=lambda time_s: time_s * 200_000)
    with pytest.raises(MediaError, match="limit of 168 hours"):
        probe(path)
