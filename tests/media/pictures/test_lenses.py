import av
import numpy as np
import pytest

from emdb.media.clip import cut_clip
from emdb.media.pictures.closeup import closeups
from emdb.media.pictures.frames import FrameReader, sparse_frames
from emdb.media.pictures.images import decode_jpeg
from emdb.media.probe import probe
from tests.media.faults import FPS, STEP, frame_number


def with_lenses(path, *sizes, container="mp4"):
    """Two seconds of numbered frames a track. Each track counts on from the last."""
    with av.open(path, "w", container) as file:
        streams = [file.add_stream("libx264", FPS, {"qp": "4"}, width=w, height=h) for w, h in sizes]
        for index in range(2 * FPS):
            for lens, stream in enumerate(streams):
                level = 8 + STEP * (index + 2 * FPS * lens)
                frame = av.VideoFrame.from_ndarray(np.full((stream.height, stream.width, 3), level, np.uint8))
                frame.pts = index
                file.mux(stream.encode(frame))
        for stream in streams:
            file.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(("size", "axis", "whole"), [((48, 48), 1, (96, 48)), ((96, 32), 0, (96, 64))])
def test_both_lenses_are_in_every_picture(tmp_path, size, axis, whole):
    def numbers(pixels):
        return [frame_number(lens) for lens in np.split(pixels, 2, axis)]

    path = with_lenses(tmp_path / "a.insv", size, size)
    assert (probe(path).width, probe(path).height) == whole
    assert [numbers(frame.pixels) for frame in FrameReader(path)] == [[0, 20], [10, 30]]
    [preview] = sparse_frames(path, 15, 48)
    assert numbers(preview.pixels) == [0, 20] and max(preview.pixels.shape) == 48
    assert numbers(decode_jpeg(closeups(path, [0.7])[0][1])) == [7, 27]
    [clipped] = FrameReader(cut_clip(path, 1.2, 1.6, tmp_path / "clip.mp4"))
    assert numbers(clipped.pixels) == pytest.approx([12, 32], abs=1)


def test_a_smaller_rendering_and_another_channel_are_no_lenses(tmp_path):
    assert probe(with_lenses(tmp_path / "a.mp4", (48, 48), (32, 32))).width == 48
    assert probe(with_lenses(tmp_path / "a.ts", (48, 48), (48, 48), container="mpegts")).width == 48
