"""Cuts a stream's packets into runs that each begin with a keyframe."""

from __future__ import annotations

import math
import statistics
import zlib
from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise

import av

from emdb.config import live as config
from emdb.config.media import MAX_STEP_BACK_S


def time_of(packet: av.Packet) -> float:
    assert packet.pts is not None
    return float(packet.pts * packet.time_base)


@dataclass
class Cut:
    """Times are the stream's own."""

    start_s: float
    follows_on: bool  # from the cut before it, with no break between
    end_s: float = math.inf
    pictures: list[av.Packet] = field(default_factory=list)
    sounds: list[av.Packet] = field(default_factory=list)
    size_bytes: int = 0
    # The Unix time of its start, going by the picture that was quickest to arrive.
    began_at_s: float = math.inf

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


class Cutter:
    """Is fed packets as they arrive, and flushed when a connection ends."""

    def __init__(self, skips_repeats: bool) -> None:
        """With `skips_repeats`, footage that an earlier connection brought is passed over."""
        self._seen: deque[tuple[float, int]] = deque(maxlen=config.REMEMBERED_KEYFRAMES * skips_repeats)
        self._open: Cut | None = None
        self._closed: Cut | None = None  # it waits for the last of its sound
        self._last_s = 0.0

    def feed(self, packet: av.Packet, now_s: float) -> list[Cut]:
        """The cuts that this packet completes. `now_s` is the Unix time."""
        if packet.stream.type == "audio":
            self._add_sound(packet)
            return []
        at_s, done = time_of(packet), []
        is_repeat = packet.is_keyframe and self._is_repeat(packet)
        if self._open and (is_repeat or self._must_break(self._open, at_s, packet.is_keyframe)):
            done += self.flush()
        if packet.is_keyframe and not is_repeat:
            done += self._cut_at(at_s)
        if (cut := self._open) and at_s >= cut.start_s:  # earlier ones lean on the cut before
            cut.pictures.append(packet)
            cut.size_bytes += packet.size
            cut.began_at_s = min(cut.began_at_s, now_s - (at_s - cut.start_s))
            self._last_s = max(self._last_s, at_s)
        sent_s = at_s if packet.dts is None else float(packet.dts * packet.time_base)
        if self._closed and sent_s >= self._closed.end_s + config.SOUND_WAIT_S:
            done += self._release()
        return done

    def flush(self) -> list[Cut]:
        done = self._release()
        cut, self._open = self._open, None
        if cut and len(cut.pictures) > 1:
            times_s = sorted(map(time_of, cut.pictures))
            cut.end_s = times_s[-1] + statistics.median(after - before for before, after in pairwise(times_s))
            if cut.length_s >= config.MIN_PIECE_S:
                done.append(cut)
        return done

    def _cut_at(self, at_s: float) -> list[Cut]:
        if (cut := self._open) is None:
            self._open, self._last_s = Cut(at_s, follows_on=False), at_s
            return []
        if at_s - cut.start_s < config.PIECE_S - 0.1:  # a camera's 8 s may be 7.99
            return []
        done = self._release()
        cut.end_s, self._closed, self._open = at_s, cut, Cut(at_s, follows_on=True)
        early, cut.sounds = cut.sounds, []
        for packet in early:
            self._add_sound(packet)
        return done

    def _add_sound(self, packet: av.Packet) -> None:
        at_s = time_of(packet)
        for cut in filter(None, (self._closed, self._open)):
            if cut.start_s <= at_s < min(cut.end_s, cut.start_s + config.MAX_PIECE_S):
                if cut.size_bytes < config.MAX_PIECE_BYTES:
                    cut.sounds.append(packet)
                    cut.size_bytes += packet.size
                return

    def _must_break(self, cut: Cut, at_s: float, is_keyframe: bool) -> bool:
        """Pictures may come a little out of order, but a keyframe may not."""
        return (
            abs(at_s - self._last_s) > config.MAX_STEP_S
            or (is_keyframe and at_s < self._last_s - MAX_STEP_BACK_S)
            or at_s - cut.start_s > config.MAX_PIECE_S
            or cut.size_bytes >= config.MAX_PIECE_BYTES
        )

    def _is_repeat(self, keyframe: av.Packet) -> bool:
        mark = time_of(keyframe), zlib.crc32(keyframe)
        if mark in self._seen:
            return True
        self._seen.append(mark)
        return False

    def _release(self) -> list[Cut]:
        cut, self._closed = self._closed, None
        return [cut] if cut else []
