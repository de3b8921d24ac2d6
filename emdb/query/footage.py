"""One video in memory, and lookups by time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from emdb.episodes import change_scores
from emdb.schemas.footage import Floats, Passage, Timeline
from emdb.schemas.results import Episode, Video

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Footage:
    video: Video
    timeline: Timeline
    episodes: Sequence[Episode]
    passages: Sequence[Passage]

    @cached_property
    def change_scores(self) -> Floats:
        return change_scores(self.timeline)

    @cached_property
    def scenes(self) -> list[range]:
        """The keyframes of each top-level episode."""
        return [self.frames_in(e.start_s, e.end_s) for e in self.episodes if e.depth == 0]

    @property
    def end_s(self) -> float:
        return float(self.timeline.ends_s[-1])

    def frame_at(self, time_s: float) -> int:
        """The keyframe on show at a time."""
        return max(int(np.searchsorted(self.timeline.times_s, time_s, side="right")) - 1, 0)

    def frames_in(self, start_s: float, end_s: float) -> range:
        """The keyframes on show during a span; never none."""
        first = self.frame_at(start_s)
        return range(first, max(int(np.searchsorted(self.timeline.times_s, end_s)), first + 1))

    def span_of(self, frames: Sequence[int]) -> tuple[float, float]:
        return float(self.timeline.times_s[frames[0]]), float(self.timeline.ends_s[frames[-1]])

    def times_of(self, frames: Sequence[int]) -> list[float]:
        return [float(self.timeline.times_s[frame]) for frame in frames]

    def scene_of(self, frame: int) -> range:
        return next(scene for scene in self.scenes if frame in scene)

    def words_in(self, start_s: float, end_s: float, source: str) -> list[Passage]:
        return [p for p in self.passages if p.source == source and p.start_s < end_s and p.end_s > start_s]


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """The middles of up to `count` equal parts, which keeps clear of the fades at either end."""
    count = min(count, len(items))
    return [items[(2 * part + 1) * len(items) // (2 * count)] for part in range(count)]
