"""A file's size, length and streams, without decoding all of it."""

from dataclasses import dataclass
from pathlib import Path

from emdb.media.damage import stated_length_s
from emdb.media.source import Source, open_source, read_stream_start
from emdb.schemas.results import VideoWarning


@dataclass(frozen=True)
class Probe:
    duration_s: float  # from the header, if it has one; FrameReader measures it
    width: int  # as displayed; 0 for sound only
    height: int
    has_audio: bool
    warning: VideoWarning | None = None  # of sound only, which is measured here


def probe(path: Path) -> Probe:
    """Raises MediaError for anything that has neither a picture to show nor sound to play."""
    stream_start = read_stream_start(path)
    with open_source(path, stream_start) as source:
        if stream_start.display is None:  # an MP3's header often misstates its length
            length_s = round(_length_by_packets_s(source), 3)
            return Probe(length_s, 0, 0, True, source.damage.warning(length_s))
        stated_s = stated_length_s(source.container, source.main)
        return Probe(
            stated_s or _length_by_packets_s(source), *stream_start.display.size, source.audio is not None
        )


def is_cut_off(path: Path) -> bool:
    """Whether the file falls short of the length that it states. Nothing is decoded."""
    with open_source(path, read_stream_start(path)) as source:
        warning = source.damage.warning(_length_by_packets_s(source))
    return warning is not None and warning.kind == "cut_off"


def _length_by_packets_s(source: Source) -> float:
    end_s = 0.0
    for packet in source.packets(source.main):
        start_s = end_s if packet.pts is None else source.seconds(packet.pts, source.main)
        end_s = max(end_s, start_s + float((packet.duration or 0) * packet.time_base))
    source.check_length(end_s)
    return end_s
