import av
import numpy as np
import pytest

from emdb.media.pictures.frames import FrameReader
from emdb.media.pictures.ground import on_ground


def title(*levels):
    """A bar of each grey. The clear part has the first one's colour, so only the alpha shows that bar."""
    rgba = np.full((32, 64, 4), (*[levels[0]] * 3, 0), np.uint8)
    for place, level in enumerate(levels):
        rgba[8:24, 16 * place : 16 * place + 16] = (level, level, level, 255)
    return rgba


def contrasts(pixels, bars):
    return [abs(int(pixels[16, 16 * place + 8, 1]) - int(pixels[2, 60, 1])) for place in range(bars)]


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("a.mov", "qtrle", "argb"),
        ("a.mov", "png", "rgba"),
        ("a.webm", "libvpx-vp9", "yuva420p"),
        ("a.webm", "libvpx", "yuva420p"),
        ("a.mkv", "ffv1", "yuva420p"),
        ("a.avi", "utvideo", "gbrap"),
    ],
)
@pytest.mark.parametrize("level", [0, 255])
def test_a_title_on_a_clear_ground_shows(tmp_path, name, codec, pix_fmt, level):
    options = {"auto-alt-ref": "0"} if "vpx" in codec else {}
    with av.open(tmp_path / name, "w") as file:
        stream = file.add_stream(codec, 1, options, width=64, height=32, pix_fmt=pix_fmt)
        file.mux([*stream.encode(av.VideoFrame.from_ndarray(title(level), "rgba")), *stream.encode(None)])
    reader = FrameReader(tmp_path / name)
    [frame] = reader
    assert contrasts(frame.pixels, 1)[0] > 110 and reader.warning is None


@pytest.mark.parametrize("levels", [(0, 255), (128,), (255, 140), (0, 100)])
def test_the_ground_hides_none_of_a_titles_colours(levels):
    assert min(contrasts(on_ground(title(*levels), False), len(levels))) >= 100


def test_alpha_that_a_recorder_left_at_zero_hides_nothing():
    unused = title(0, 255) * np.uint8([1, 1, 1, 0])
    assert np.array_equal(on_ground(unused, may_lack_alpha=True), unused[..., :3])
