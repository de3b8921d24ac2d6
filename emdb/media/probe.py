"""What a file is, before the work of reading it all."""

from dataclasses import dataclass
from pathlib import Path

from emdb.media.damage import stated_length_s
from emdb.media.source import Source, open_source, read_opening


@dataclass(frozen=True)
class Probe:
    duration_s: float  # the header's word, where it has one; FrameReader measures it
    width: int  # as displayed
    height: int
    has_audio: bool


def probe(path: Path) -> Probe:
    """Raises MediaError for anything that is not a video with a picture to show."""
    opening = read_opening(path)
    with open_source(path, opening) as source:
        stated_s = stated_length_s(source.container, source.video)
        return Probe(
            stated_s or _length_by_packets_s(source), *opening.display.size, source.audio is not None
        )


def _length_by_packets_s(source: Source) -> float:
    end_s = 0.0
    for packet in source.packets(source.video):
        start_s = end_s if packet.pts is None else source.seconds(packet.pts, source.video)
        end_s = max(end_s, start_s + float((packet.duration or 0) * packet.time_base))
    source.check_length(end_s)
    return end_s
