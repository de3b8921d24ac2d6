"""A piece's file: written from a stream's packets as they came, and read on the stream's clock."""

from __future__ import annotations

import io
import logging
import wave
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from heapq import merge
from operator import attrgetter
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.container import OutputContainer

from emdb.config.live import MIN_GAP_S
from emdb.config.media import SPEECH_RATE_HZ
from emdb.errors import InputError
from emdb.media.audio import read_audio
from emdb.media.clip import Part, check_span, join_parts
from emdb.media.live.cutting import Cut, time_of
from emdb.media.pictures.closeup import closeups
from emdb.media.pictures.frames import FrameReader
from emdb.schemas.footage import Floats, Frame
from emdb.schemas.live import Piece
from emdb.schemas.results import Video
from emdb.text.timecodes import format_span, format_time

_SLIVER_S = 0.25  # a piece that was stretched to follow the clock has no picture this near its end

log = logging.getLogger(__name__)


def piece_bytes(cut: Cut) -> bytes:
    """As Matroska, which unlike MP4 and MPEG-TS holds any picture that a camera sends. No tag is copied."""
    with av.open(file := io.BytesIO(), "w", format="matroska") as output:
        tracks = [_track(output, cut.pictures, cut.start_s)]
        if sounds := sorted(cut.sounds, key=attrgetter("pts")):
            is_storable = sounds[0].stream.codec_context.codec.canonical_name in output.supported_codecs
            tracks.append((_track if is_storable else _decoded_track)(output, sounds, cut.start_s))
        for _, packet in merge(*tracks, key=lambda timed: timed[0]):
            output.mux(packet)
    return file.getvalue()


def _track(
    output: OutputContainer, packets: Sequence[av.Packet], start_s: float
) -> list[tuple[float, av.Packet]]:
    """RTP carries no decoding times and FFmpeg's guesses may run backwards, so they are made anew."""
    source = packets[0].stream
    stream, tick_s = output.add_stream_from_template(source, True), float(source.time_base or 0)
    stream.codec_context.codec_tag = "\0\0\0\0"  # that of MPEG-TS means nothing here
    shown = [(packet.pts or 0) - round(start_s / tick_s) for packet in packets]
    in_order = sorted(shown)
    delay = max(due - pts for due, pts in zip(in_order, shown, strict=True))
    for packet, pts, due in zip(packets, shown, in_order, strict=True):
        packet.stream, packet.pts, packet.dts = stream, pts, due - delay
    return [((due - delay) * tick_s, packet) for packet, due in zip(packets, in_order, strict=True)]


def _decoded_track(
    output: OutputContainer, packets: Sequence[av.Packet], start_s: float
) -> list[tuple[float, av.Packet]]:
    """For the telephone codecs of cameras, such as G.711, which are small even as plain samples."""
    source = cast(av.AudioStream, packets[0].stream)
    rate_hz, layout = source.sample_rate, "mono" if source.channels == 1 else "stereo"
    stream, track = output.add_stream("pcm_s16le", rate=rate_hz, layout=layout), []
    for packet in packets:
        at_s = time_of(packet) - start_s
        with suppress(av.InvalidDataError):
            for frame in source.codec_context.decode(packet):
                frame.pts, frame.time_base = round(at_s * rate_hz), Fraction(1, rate_hz)
                track += [(at_s, encoded) for encoded in stream.encode(frame)]
                at_s += frame.samples / rate_hz
    return track


def piece_frames(piece: Piece, larger_side_px: int) -> Iterator[Frame]:
    """Two frames for each of its seconds. The last picture is held if the file falls short."""
    seconds = piece.seconds
    reader = FrameReader(
        piece.path, larger_side_px=larger_side_px, per_second=2, lead_s=seconds.start - piece.start_s
    )
    frames, frame = iter(reader), None
    for half in range(2 * len(seconds)):
        if frame := next(frames, frame):
            yield replace(frame, time_s=seconds.start + half / 2)


def piece_closeups(pieces: Sequence[Piece], times_s: Sequence[float]) -> list[tuple[float, bytes]]:
    """Like `closeups`. A time in a gap gives none."""
    found = []
    for piece in pieces:
        if own_s := {at_s - piece.start_s: at_s for at_s in times_s if piece.start_s <= at_s < piece.end_s}:
            found += [(own_s[at_s], jpeg) for at_s, jpeg in closeups(piece.path, list(own_s))]
    return found


def clip_pieces(video: Video, pieces: Sequence[Piece], start_s: float, end_s: float, output: Path) -> Path:
    """`pieces` are those that meet the span. Its gaps are left out, as one may be days long."""
    check_span(start_s, end_s)
    parts = [
        Part(piece.path, max(start_s - piece.start_s, 0.0), min(end_s, piece.end_s) - piece.start_s)
        for piece in pieces
        if piece.end_s - start_s > _SLIVER_S
    ]
    if not parts:
        span, kept = format_span(start_s, end_s), format_span(video.kept_from_s, video.duration_s)
        raise InputError(f"{video.video_id} has no footage of {span}; apart from any gaps, it holds {kept}")
    missing_s = min(end_s, pieces[-1].end_s) - start_s - sum(part.end_s - part.start_s for part in parts)
    if missing_s >= MIN_GAP_S:
        log.warning("the clip leaves out %s of which there is no footage", format_time(missing_s))
    return join_parts(parts, output)


def piece_sound(piece: Piece) -> Floats:
    """16 kHz mono, exactly as long as the piece."""
    length = round(piece.end_s * SPEECH_RATE_HZ) - round(piece.start_s * SPEECH_RATE_HZ)
    sound = np.concatenate([np.zeros(0, np.float32), *read_audio(piece.path)])[:length]
    return np.pad(sound, (0, length - len(sound)))


def write_sound(sound: Floats, path: Path) -> None:
    with wave.open(str(path), "wb") as output:
        output.setparams((1, 2, SPEECH_RATE_HZ, len(sound), "NONE", ""))
        output.writeframes((np.clip(sound, -1, 1) * (2**15 - 1)).astype("<i2").tobytes())
