"""One unbroken clock for a file's picture and sound, whatever its timestamps do."""

import math

import av
from av.container import InputContainer
from av.format import Flags

from emdb.config.media import MAX_BROADCAST_GAP_S, MAX_HOLD_S, MAX_STEP_BACK_S, SEAM_S


class Clock:
    """Fed packets in file order, it rewrites their timestamps so that jumps close and gaps stay."""

    def __init__(self, container: InputContainer) -> None:
        self.may_restart = bool(Flags(container.format.flags) & Flags.ts_discont)
        self.seams_s: list[float] = []  # where a jump was closed
        self.now_s = -math.inf  # the furthest that any stream has got
        self._max_gap_s = MAX_BROADCAST_GAP_S if self.may_restart else MAX_HOLD_S
        self._shifts_s: dict[int, float] = {}  # by stream
        self._last_s: dict[int, float] = {}

    def retime(self, packet: av.Packet) -> None:
        stamp = packet.pts if packet.dts is None else packet.dts
        if stamp is None:
            return
        stream, tick_s = packet.stream_index, float(packet.time_base)
        stamp_s, length_s = stamp * tick_s, (packet.duration or 0) * tick_s
        shift_s = self._shifts_s.get(stream, 0.0)
        fell = (
            packet.dts is not None
            and stamp_s + shift_s < self._last_s.get(stream, -math.inf) - MAX_STEP_BACK_S
        )
        if fell or (self._last_s and stamp_s + shift_s > self.now_s + self._max_gap_s):
            shift_s = self._shifts_s[stream] = self._shift_across_jump(stamp_s, shift_s)
            self.seams_s.append(stamp_s + shift_s)
        if packet.dts is not None:  # presentation times alone come out of order
            self._last_s[stream] = stamp_s + shift_s
        self.now_s = max(self.now_s, stamp_s + shift_s + (length_s if length_s <= self._max_gap_s else 0.0))
        if ticks := round(shift_s / tick_s):
            packet.pts = None if packet.pts is None else packet.pts + ticks
            packet.dts = None if packet.dts is None else packet.dts + ticks

    def _shift_across_jump(self, stamp_s: float, old_shift_s: float) -> float:
        """Reuses the shift of a stream that has already passed this jump, to keep the streams in sync."""
        for shift_s in (*self._shifts_s.values(), 0.0):
            if shift_s != old_shift_s and abs(stamp_s + shift_s - self.now_s) <= SEAM_S:
                return shift_s
        return self.now_s - stamp_s
