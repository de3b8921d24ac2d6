"""What a browser must know to play a file, and an MP4 of it for when it cannot."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from pathlib import Path

import av
from av.container import OutputContainer

from emdb.config.media import CLIP_RATE_HZ
from emdb.errors import MediaError
from emdb.media.audio import sound_blocks
from emdb.media.clip import sound_frame
from emdb.media.files import refusal
from emdb.media.source import Source, open_source, read_stream_start

_BROWSER_PICTURES = ("h264", "hevc", "vp9", "av1")
_Timed = Iterator[tuple[float, av.Packet]]


@dataclass(frozen=True)
class Playback:
    origin_s: float  # the file's own time at emdb's 0:00
    sound_codec: str | None
    size_bytes: int


def read_playback(path: Path) -> Playback:
    stream_start = read_stream_start(path)
    with open_source(path, stream_start) as source:
        codec = _codec(source.audio) if source.audio else None
        return Playback(stream_start.origin_s, codec, path.stat().st_size)


def repack(path: Path, output: Path, stop: threading.Event) -> None:
    """An MP4 on emdb's clock, with AAC sound. The picture is copied, or left out if no browser shows it."""
    try:
        try:
            _write(path, output, stop, _BROWSER_PICTURES)
        except av.error.ArgumentError:  # packets that MP4 cannot hold, such as those without times
            _write(path, output, stop, ())
    except (OSError, ValueError, av.FFmpegError) as error:
        cause = getattr(error, "strerror", error)
        raise refusal(path, f"cannot be converted for the browser: {cause}") from error


def _write(path: Path, output: Path, stop: threading.Event, picture_codecs: Sequence[str]) -> None:
    stream_start = read_stream_start(path)
    with (
        open_source(path, stream_start) as seen,
        open_source(path, stream_start) as heard,
        av.open(f"file:{output}", "w", format="mp4") as copy,
    ):
        runs = []
        if seen.picture and _codec(seen.picture) in picture_codecs:
            runs.append(_copied(seen, seen.picture, copy.add_stream_from_template(seen.picture, True)))
        if heard.audio and _codec(heard.audio) == "aac":
            runs.append(_copied(heard, heard.audio, copy.add_stream_from_template(heard.audio, True)))
        elif heard.audio:
            runs.append(_encoded(heard, copy))
        if not runs:
            raise MediaError("browsers cannot play this file; convert it to H.264")
        for _, packet in merge(*runs, key=lambda timed: timed[0]):
            if stop.is_set():
                raise refusal(path, "was not converted, as the server is stopping")
            copy.mux(packet)


def _codec(stream: av.stream.Stream) -> str:
    return stream.codec_context.codec.canonical_name


def _copied(source: Source, stream: av.stream.Stream, into: av.stream.Stream) -> _Timed:
    assert stream.time_base
    shift = round(source.origin_s / stream.time_base)
    time_s, last_dts = 0.0, None
    for packet in source.packets(stream):
        if packet.pts is not None:
            packet.pts -= shift
        if packet.dts is not None:
            packet.dts -= shift
            if last_dts is not None and packet.dts <= last_dts:  # where recordings were joined
                continue
            time_s, last_dts = float(packet.dts * stream.time_base), packet.dts
        packet.stream = into
        yield time_s, packet


def _encoded(source: Source, copy: OutputContainer) -> _Timed:
    stream = copy.add_stream("aac", rate=CLIP_RATE_HZ, layout="stereo", options={"aac_coder": "fast"})

    def packets() -> _Timed:
        written = 0
        for samples in sound_blocks(source, 0.0, CLIP_RATE_HZ, "stereo"):
            block = sound_frame(samples, written)
            yield from ((written / CLIP_RATE_HZ, packet) for packet in stream.encode(block))
            written += block.samples
        yield from ((written / CLIP_RATE_HZ, packet) for packet in stream.encode(None))

    return packets()
