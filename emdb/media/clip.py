"""Cut a moment out of a video into a file of its own."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from PIL import Image, ImageOps

from emdb.config.limits import MAX_DURATION_S
from emdb.config.media import CLIP_RATE_HZ, CLIP_SIDE_PX
from emdb.errors import InputError
from emdb.media.audio import sound_blocks
from emdb.media.clip_formats import ClipFormat, clip_format
from emdb.media.pictures.display import Display, FrameConverter
from emdb.media.pictures.images import fit
from emdb.media.pictures.lenses import whole_pictures
from emdb.media.source import ROUNDING_S, Source, TimedFrame, held, open_source, read_stream_start
from emdb.schemas.footage import Floats
from emdb.text.files import printable_name
from emdb.text.timecodes import format_time

_TICKS_HZ = 90_000  # divides into every usual frame rate
_BT709_MATRIX = 1
LEAD_S = 2.0  # start reading this early: audio may be stored ahead, and its decoder needs priming


class Part(NamedTuple):
    """A span of a file."""

    path: Path
    start_s: float
    end_s: float


def cut_clip(source: Path, start_s: float, end_s: float, output: Path) -> Path:
    """Re-encodes, to start on the very frame. A span that outlasts the video ends with it."""
    check_span(start_s, end_s)
    return join_parts([Part(source, start_s, end_s)], output)


def check_span(start_s: float, end_s: float) -> None:
    if not 0 <= start_s < end_s:
        raise InputError("a clip must start at 0:00 or later, and end after it starts")


def join_parts(parts: Sequence[Part], output: Path) -> Path:
    """A clip of the parts end to end, in the size and with the tracks of the first."""
    name, source = printable_name(output), parts[0].path
    stream_start = read_stream_start(source)
    try:
        if output.exists() and any(output.samefile(part.path) for part in parts):
            raise InputError(f"{name} is the video itself; name another file for the clip")
        if output.exists() and not output.is_file():
            raise InputError(f"{name} is a folder or device; name a file for the clip")
        kind = clip_format(output)
        with tempfile.TemporaryDirectory(prefix=".emdb-clip-", dir=output.parent) as folder:
            draft = Path(folder, "clip").absolute()
            with (
                open_source(source, stream_start) as first,
                av.open(
                    f"file:{draft}", "w", kind.container, container_options=kind.container_options
                ) as clip,
            ):
                if stream_start.display and kind.picture_codec:
                    video = _add_video(clip, kind, first, stream_start.display)
                    _write(clip, video, _add_audio(clip, kind) if first.audio else None, parts)
                elif first.audio:
                    _write_sound(clip, _add_audio(clip, kind), parts)
                else:
                    raise InputError(f"{name} would hold sound only, and the video has none; end it in .mp4")
            draft.replace(output)
    except (OSError, av.FFmpegError) as error:
        raise InputError(f"{name} cannot be written: {error.strerror}; check its folder and disk") from error
    return output


def _write(
    clip: OutputContainer, video: av.VideoStream, audio: av.AudioStream | None, parts: Sequence[Part]
) -> None:
    written, ticks = 0, 0  # samples of sound, and the picture's length so far
    lengths: dict[int | None, int] = {}  # the encoder drops durations; the last one ends the clip

    def mux_video(frame: av.VideoFrame | None) -> None:
        for packet in video.encode(frame):
            packet.duration = lengths.pop(packet.pts)
            clip.mux(packet)

    size = video.codec_context.width, video.codec_context.height
    for path, start_s, end_s in parts:
        stream_start, first_tick = read_stream_start(path), ticks
        assert stream_start.display
        with open_source(path, stream_start) as picture, open_source(path, stream_start) as sound:
            sound.seek(start_s - LEAD_S)
            blocks = sound_blocks(sound, start_s, CLIP_RATE_HZ, "stereo")
            pending = np.zeros((0, 2), np.float32)
            for frame, until_s in _frames(picture, stream_start.display, size, start_s, end_s):
                frame.pts, ticks = ticks, first_tick + round(until_s * _TICKS_HZ)
                lengths[frame.pts] = ticks - frame.pts
                mux_video(frame)
                wanted = round(ticks * CLIP_RATE_HZ / _TICKS_HZ)
                while audio and (due := min(wanted - written, CLIP_RATE_HZ)) > 0:
                    if not len(pending):
                        pending = next(blocks, np.zeros((due, 2), np.float32))
                    block = sound_frame(pending[:due], written)
                    written, pending = written + block.samples, pending[due:]
                    clip.mux(audio.encode(block))
    mux_video(None)
    if audio:
        clip.mux(audio.encode(None))


def _write_sound(clip: OutputContainer, audio: av.AudioStream, parts: Sequence[Part]) -> None:
    written = 0
    for path, start_s, end_s in parts:
        wanted = written + math.ceil(min(end_s - start_s, MAX_DURATION_S) * CLIP_RATE_HZ)
        with open_source(path, read_stream_start(path)) as sound:
            sound.seek(start_s - LEAD_S)
            for samples in sound_blocks(sound, start_s, CLIP_RATE_HZ, "stereo"):
                block = sound_frame(samples[: wanted - written], written)
                clip.mux(audio.encode(block))
                if (written := written + block.samples) == wanted:
                    break
    if not written:
        raise InputError(f"{format_time(parts[0].start_s)} is not inside the sound, which ends before it")
    clip.mux(audio.encode(None))


def sound_frame(samples: Floats, first: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), format="flt", layout="stereo")
    frame.sample_rate, frame.pts = CLIP_RATE_HZ, first
    return frame


def _add_audio(clip: OutputContainer, kind: ClipFormat) -> av.AudioStream:
    audio = clip.add_stream(kind.sound_codec, rate=CLIP_RATE_HZ, layout="stereo")
    assert isinstance(audio, av.AudioStream)
    return audio


def _add_video(clip: OutputContainer, kind: ClipFormat, source: Source, display: Display) -> av.VideoStream:
    assert kind.picture_codec
    video = clip.add_stream(kind.picture_codec, source.video.guessed_rate, dict(kind.picture_options))
    assert isinstance(video, av.VideoStream)
    encoder = video.codec_context
    encoder.width, encoder.height = (max(2, side - side % 2) for side in fit(*display.size, CLIP_SIDE_PX))
    encoder.pix_fmt = "yuv420p"
    video.time_base = encoder.time_base = Fraction(1, _TICKS_HZ)
    encoder.colorspace, encoder.color_range = _BT709_MATRIX, ColorRange.MPEG
    encoder.color_primaries, encoder.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    return video


def _frames(
    source: Source, display: Display, size: tuple[int, int], start_s: float, end_s: float
) -> Iterator[tuple[av.VideoFrame, float]]:
    """The frames on screen during the span, each with its end, counted from the span's start."""
    converter, scaler = FrameConverter(display, CLIP_SIDE_PX), VideoReformatter()
    at_s, until_s = start_s, 0.0
    for shown, until_s in held(pictures_from(source, start_s)):
        if until_s <= at_s + ROUNDING_S:
            continue
        pixels = converter.paint(shown)
        if (pixels.shape[1] // 2 * 2, pixels.shape[0] // 2 * 2) != size:  # the size changed mid-stream
            pixels = np.asarray(ImageOps.pad(Image.fromarray(pixels), size))
        rgb = av.VideoFrame.from_ndarray(pixels[: size[1], : size[0]], format="rgb24")
        frame = scaler.reformat(
            rgb, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
        )
        frame.time_base = Fraction(1, _TICKS_HZ)
        at_s = min(until_s, max(end_s, start_s + ROUNDING_S))
        yield frame, at_s - start_s
        if at_s >= end_s - ROUNDING_S:
            return
    if at_s == start_s:
        raise InputError(
            f"{format_time(start_s)} is not inside the video, which ends at {format_time(until_s)}"
        )


def pictures_from(source: Source, time_s: float) -> Iterator[TimedFrame]:
    """The pictures from the last keyframe at or before the time."""
    return whole_pictures(source, lambda lens: _from_keyframe(lens, time_s))


def _from_keyframe(source: Source, time_s: float) -> Iterator[av.Packet]:
    source.seek(time_s - LEAD_S)
    packets = source.packets(source.video)
    run: list[av.Packet] = []
    for packet in packets:
        shown_s = math.inf if packet.pts is None else source.seconds(packet.pts, source.video)
        if packet.is_keyframe and shown_s <= time_s - LEAD_S:
            run.clear()
        run.append(packet)
        if shown_s > time_s:
            break
    yield from run
    yield from packets
