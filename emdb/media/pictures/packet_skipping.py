"""Skips the packets that no sampled frame needs, to save decoding."""

import re
from collections import deque
from collections.abc import Iterator

import av

from emdb.media.container import is_format
from emdb.media.source import Source, next_sample

_REORDER_PACKETS = 16  # the furthest that H.264 and HEVC store a picture from where it is shown
_IDR = 5  # H.264 NAL type; later frames never refer to frames before it
_UNIT_TYPE_BITS = 0b11111
_UNIT_START = re.compile(b"\0\0\1(.)", re.DOTALL)


def needed_packets(source: Source, per_second: int = 1) -> Iterator[av.Packet]:
    decoder = source.video.codec_context
    if decoder.codec.intra_only:
        yield from (packet for packet, is_seen in _marked(source, per_second) if is_seen)
    elif _marks_its_references(source):
        for packet, is_seen in _without_dead_ends(source, per_second):
            decoder.skip_frame = "DEFAULT" if is_seen else "NONREF"
            yield packet
    else:
        yield from source.packets(source.video)


def _marked(source: Source, per_second: int) -> Iterator[tuple[av.Packet, bool]]:
    """Each packet, and whether a sample may show it."""
    latest: dict[int, int] = {}  # by sample, the last timestamp at or before it
    waiting: deque[tuple[av.Packet, int | None]] = deque()

    def release() -> tuple[av.Packet, bool]:
        packet, sample = waiting.popleft()
        return packet, sample is None or latest[sample] == packet.pts

    for packet in source.packets(source.video):
        sample = None
        if packet.pts is not None and not packet.is_discard and not packet.is_corrupt:
            sample = next_sample(source.seconds(packet.pts, source.video), per_second)
            latest[sample] = max(packet.pts, latest.get(sample, packet.pts))
        waiting.append((packet, sample))
        if len(waiting) > _REORDER_PACKETS:
            yield release()
    while waiting:
        yield release()


def _without_dead_ends(source: Source, per_second: int) -> Iterator[tuple[av.Packet, bool]]:
    """Drops the packets between the last sampled frame and the next IDR frame, which nothing needs."""
    unseen: list[av.Packet] = []
    for packet, is_seen in _marked(source, per_second):
        if packet.is_keyframe and _starts_afresh(source, packet):
            unseen.clear()
        if is_seen:
            yield from ((earlier, False) for earlier in unseen)
            unseen.clear()
            yield packet, True
        else:
            unseen.append(packet)
    yield from ((last, False) for last in unseen)


def _starts_afresh(source: Source, packet: av.Packet) -> bool:
    """Whether it is an IDR frame. After other keyframes, frames may still refer to earlier ones."""
    decoder = source.video.codec_context
    if decoder.name != "h264":  # HEVC may discard the pictures that are still waiting to be shown
        return False
    units, record = bytes(packet), decoder.extradata or b""
    if len(record) < 5 or record[0] != 1:  # Annex B: NAL units have start codes, not lengths
        return any(start[1][0] & _UNIT_TYPE_BITS == _IDR for start in _UNIT_START.finditer(units))
    at, width = 0, (record[4] & 3) + 1
    while at + width < len(units):
        if units[at + width] & _UNIT_TYPE_BITS == _IDR:
            return True
        at += width + int.from_bytes(units[at : at + width])
    return False


def _marks_its_references(source: Source) -> bool:
    """Whether packets carry true presentation times, and a picture marked as unreferenced really is."""
    decoder = source.video.codec_context
    if not is_format(source.container, "mov", "matroska", "mpegts", "flv"):
        return False
    if decoder.name == "hevc":  # with several temporal layers, a higher one may still refer to it
        record = decoder.extradata or b""
        return len(record) > 21 and record[0] == 1 and record[21] >> 3 & 7 == 1
    return decoder.name == "h264"
