import av
import numpy as np
import pytest

from emdb.media.pictures.frames import FrameReader, sparse_frames
from emdb.media.pictures.packet_skipping import needed_packets
from emdb.media.source import open_source, read_stream_start
from tests.footage import write_video

FPS = 12


def drifting(path, x264):
    """Five seconds in which every frame differs from the last, and leans on it."""
    texture = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    pictures = (np.roll(texture, index, axis=1) for index in range(5 * FPS))
    return write_video(path, pictures, fps=FPS, codec_options={"x264-params": f"scenecut=0:{x264}"})


@pytest.mark.parametrize("suffix", ["mp4", "ts"])
@pytest.mark.parametrize(
    ("x264", "is_spared"),
    [
        ("keyint=12", True),
        ("keyint=17:b-adapt=0", True),
        ("keyint=13:open-gop=1:b-adapt=0", False),
        ("keyint=17:intra-refresh=1", False),
    ],
)
def test_the_frames_are_those_of_a_full_decode(tmp_path, suffix, x264, is_spared):
    path = drifting(tmp_path / f"a.{suffix}", x264)
    with av.open(path) as container:
        expected = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)][:: FPS // 2]
    assert np.array_equal([frame.pixels for frame in FrameReader(path, per_second=2)], expected)
    reader = FrameReader(path)
    assert np.array_equal([frame.pixels for frame in reader], expected[::2])
    assert (reader.duration_s, reader.warning) == (5, None)
    with open_source(path, read_stream_start(path)) as source:
        assert (len(list(needed_packets(source))) < 5 * FPS) == is_spared


def test_sparse_frames_are_keyframes_a_gap_apart(tmp_path):
    path = drifting(tmp_path / "a.mp4", "keyint=12")
    sparse, every = list(sparse_frames(path, 1.5, 64)), list(FrameReader(path))
    assert [frame.time_s for frame in sparse] == [0, 2, 4]
    assert np.array_equal([frame.pixels for frame in sparse], [frame.pixels for frame in every[::2]])
