"""Gives each piece its place on the video's clock, which is this machine's less a fixed start."""

from __future__ import annotations

import math

from emdb.config import live as config


class StreamClock:
    def __init__(self, zero_at_s: float | None = None, end_s: float = 0.0) -> None:
        """`zero_at_s` is the Unix time of 0:00, which for a new video its first piece sets."""
        self.zero_at_s = zero_at_s
        self.end_s = end_s

    def place(self, began_at_s: float | None, length_s: float, follows_on: bool) -> tuple[float, float]:
        """The start and end of the next piece. Time never runs back, even if this machine's clock does.

        A piece that follows on starts where the last one ended, however late it came, and takes up a
        little of any drift. `began_at_s` is None where the time of arrival says nothing.
        """
        late_s = 0.0
        if began_at_s is not None and self.zero_at_s is None:
            self.zero_at_s = round(began_at_s)
        elif began_at_s is not None and self.zero_at_s is not None:
            late_s = began_at_s - self.zero_at_s - self.end_s
        start_s = self.end_s
        if late_s > (config.MAX_LATE_S if follows_on else config.MIN_GAP_S):
            start_s += late_s
        elif abs(late_s) > config.MIN_GAP_S:
            length_s += math.copysign(config.MAX_DRIFT_SHARE * length_s, late_s)
        self.end_s = round(start_s + length_s, 3)
        return round(start_s, 3), self.end_s
