"""What a browser must know to play a file, and an MP4 of it for when it cannot."""

import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from heapq import merge
from pathlib import Path

import av
from av.container import OutputContainer

from emdb.config.media import CLIP_RATE_HZ
from emdb.errors import MediaError
from emdb.media.audio import sound_blocks
from emdb.media.clip import sound_frame
from emdb.media.container import open_container
from emdb.media.files import refusal
from emdb.media.source import Source, open_source, read_stream_start

# A browser checks only that it has such a decoder, and reads the true profile from the file.
_BROWSER_PICTURES = {
    "h264": "avc1.640028",
    "hevc": "hvc1.1.6.L120.90",
    "vp9": "vp09.00.40.08",
    "av1": "av01.0.08M.08",
}
_CODEC_NAMES = {**_BROWSER_PICTURES, "aac": "mp4a.40.2"}
_FRAGMENTED = {"movflags": "empty_moov+delay_moov+default_base_moof+frag_keyframe"}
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


def media_type(path: Path) -> str:
    """An MP4's type with its codecs, which a browser must be told before it is fed fragments."""
    with open_container(path) as container:
        return f'video/mp4; codecs="{",".join(_CODEC_NAMES[_codec(stream)] for stream in container.streams)}"'


def repack(path: Path, output: Path, stop: threading.Event, *, is_fragment: bool = False) -> None:
    """An MP4 on emdb's clock, with AAC sound. The picture is copied, or left out if no browser shows it.

    A fragment is for a page to append to what it is playing.
    """
    options = _FRAGMENTED if is_fragment else {}
    try:
        try:
            _write(path, output, stop, _BROWSER_PICTURES, options)
        except av.error.ArgumentError:  # packets that MP4 cannot hold, such as those without times
            _write(path, output, stop, (), options)
    except (OSError, ValueError, av.FFmpegError) as error:
        cause = getattr(error, "strerror", error)
        raise refusal(path, f"cannot be converted for the browser: {cause}") from error


def _write(
    path: Path, output: Path, stop: threading.Event, picture_codecs: Collection[str], options: dict[str, str]
) -> None:
    stream_start = read_stream_start(path)
    with (
        open_source(path, stream_start) as seen,
        open_source(path, stream_start) as heard,
        av.open(f"file:{output}", "w", format="mp4", container_options=options) as copy,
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
