"""Cutting packets into pieces, and reading those."""

import av
import numpy as np
import pytest

from emdb.media.live.cutting import Cutter
from emdb.media.live.pieces import piece_bytes, piece_frames, piece_sound
from emdb.schemas.live import Piece
from tests.fakes import colour_of
from tests.footage import make_video


def cuts_of(container, cutter, change=lambda packet: True):
    packets = (packet for packet in container.demux() if packet.size and change(packet))
    return [*(cut for packet in packets for cut in cutter.feed(packet, 0.0)), *cutter.flush()]


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "libx264"), ("a.mp4", "libx265"), ("a.avi", "mjpeg")])
def test_a_piece_plays_by_itself_on_the_streams_clock(tmp_path, name, codec):
    scenes, pixels = [("red", 10), ("blue", 9)], "yuvj420p" if codec == "mjpeg" else "yuv420p"
    with av.open(make_video(tmp_path / name, scenes, sound=True, codec=codec, pix_fmt=pixels)) as container:
        cuts = cuts_of(container, Cutter(skips_repeats=False))
        (path := tmp_path / "piece.mkv").write_bytes(piece_bytes(cuts[1]))
    assert [round(cut.length_s) for cut in cuts] == [8, 8, 3]
    piece = Piece(path, 100.3, 108.3)
    seen = {frame.time_s: colour_of(frame.pixels) for frame in piece_frames(piece, 0)}
    assert list(seen) == list(np.arange(101, 109, 0.5)) and (seen[102], seen[102.5]) == ("red", "blue")
    sound = piece_sound(piece)
    assert len(sound) == 8 * 16_000 and np.abs(sound.reshape(80, -1)).max(axis=1).min() > 0.1


def test_a_cameras_telephone_sound_is_kept(tmp_path):
    with (
        av.open(make_video(tmp_path / "a.mp4", [("red", 3)], sound=True)) as old,
        av.open(tmp_path / "a.mov", "w") as new,
    ):
        picture = new.add_stream_from_template(old.streams.video[0])
        sound = new.add_stream("pcm_alaw", 8000, layout="mono")
        for packet in old.demux():
            if packet.stream.type == "audio":
                new.mux([encoded for frame in packet.decode() for encoded in sound.encode(frame)])
            elif packet.size:
                packet.stream = picture
                new.mux(packet)
    with av.open(tmp_path / "a.mov") as container:
        [cut] = cuts_of(container, Cutter(skips_repeats=False))
        (path := tmp_path / "piece.mkv").write_bytes(piece_bytes(cut))
    assert np.abs(piece_sound(Piece(path, 0, 2.5)).reshape(25, -1)).max(axis=1).min() > 0.1


def test_a_jump_in_the_timestamps_is_a_break(tmp_path):
    def restarted(packet):
        packet.pts += 0 if packet.dts * packet.time_base > 11.5 else round(500 / packet.time_base)
        return True

    with av.open(make_video(tmp_path / "a.mp4", [("red", 22)], codec_options={"bf": "0"})) as container:
        cuts = cuts_of(container, Cutter(skips_repeats=False), restarted)
    found = [(round(cut.start_s), round(cut.length_s), cut.follows_on) for cut in cuts]
    assert found == [(500, 8, False), (508, 4, True), (12, 8, False), (20, 2, True)]


def test_a_stream_without_keyframes_cannot_fill_the_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("emdb.config.live.MAX_PIECE_S", 10)

    def one_keyframe(packet):
        packet.is_keyframe = packet.pts == 0
        return True

    with av.open(make_video(tmp_path / "a.mp4", [("red", 22)])) as container:
        assert [round(cut.length_s) for cut in cuts_of(container, Cutter(False), one_keyframe)] == [10]
