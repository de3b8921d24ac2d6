"""The values of live streams. A stream's times count from its `recorded_at`, through every gap."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True)
class Piece:
    """A few seconds of a stream, in a file that plays by itself."""

    path: Path
    start_s: float
    end_s: float

    @property
    def seconds(self) -> range:
        """The whole seconds that fall within it, which are those that are sampled."""
        return range(math.ceil(self.start_s), math.ceil(self.end_s))


@dataclass(frozen=True)
class Gap:
    """A span in which nothing was recorded."""

    start_s: float
    end_s: float


@dataclass(frozen=True)
class Alert:
    """New footage that has begun to match a query."""

    query: str
    video_id: str
    time_s: float
    clock_time: datetime | None  # of a stream, with this machine's time zone
    score: float  # from 0 to 1, as in a search
    source: str  # visual, speech or text
    text: str = ""  # the words that matched; empty for a picture
