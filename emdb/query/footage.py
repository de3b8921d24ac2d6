"""One video in memory, and lookups by time."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from emdb.config.memory import SOUND_STEP_S
from emdb.query.findings import Span
from emdb.schemas.footage import Floats, Passage, Timeline
from emdb.schemas.results import Episode, Video
from emdb.structure.episodes import change_scores

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Footage:
    video: Video
    timeline: Timeline
    episodes: Sequence[Episode]
    passages: Sequence[Passage]  # spoken lines and screenfuls, in time order

    @cached_property
    def change_scores(self) -> Floats:
        return change_scores(self.timeline)

    @cached_property
    def scenes(self) -> list[range]:
        """The keyframes of each top-level episode."""
        return [self.frames_in(e.start_s, e.end_s) for e in self.episodes if e.depth == 0]

    @cached_property
    def speakers(self) -> dict[Passage, str | None]:
        """For a line that comes from an index, which does not know who says it."""
        return {line: line.speaker for line in self.passages}

    @property
    def span(self) -> Span:
        if "frames" in self.video.stages_with_gaps:  # its last frames may be lost
            return Span(0.0, self.video.duration_s)
        return Span(self.video.kept_from_s, float(self.timeline.ends_s[-1]))

    def frame_at(self, time_s: float) -> int:
        """The keyframe on show at a time."""
        return max(int(np.searchsorted(self.timeline.times_s, time_s, side="right")) - 1, 0)

    def frames_in(self, start_s: float, end_s: float) -> range:
        """The keyframes on show during a span; never none."""
        first = self.frame_at(start_s)
        return range(first, max(int(np.searchsorted(self.timeline.times_s, end_s)), first + 1))

    def span_of(self, frames: Sequence[int]) -> Span:
        return Span(float(self.timeline.times_s[frames[0]]), float(self.timeline.ends_s[frames[-1]]))

    def time_of(self, frame: int) -> float:
        return float(self.timeline.times_s[frame])

    def scene_of(self, frame: int) -> range:
        return self.scenes[bisect_right(self.scenes, frame, key=lambda scene: scene.start) - 1]

    def likeness(self, frame: int, other: int) -> float:
        return float(self.timeline.vectors[frame] @ self.timeline.vectors[other])

    def words_in(self, span: Span, source: str) -> list[Passage]:
        lines, starts_s, ends_s = self._lines[source]
        is_inside = (starts_s < span.reach_s) & (ends_s > span.start_s)
        return [lines[place] for place in np.flatnonzero(is_inside)]

    @cached_property
    def _lines(self) -> dict[str, tuple[list[Passage], np.ndarray, np.ndarray]]:
        by_source = {
            source: [p for p in self.passages if p.source == source] for source in ("speech", "text")
        }
        return {
            source: (lines, np.array([p.start_s for p in lines]), np.array([p.end_s for p in lines]))
            for source, lines in by_source.items()
        }


def blank_timeline(duration_s: float) -> Timeline:
    """For sound only: even steps that all look alike, so that the words alone tell them apart."""
    times_s = np.arange(0, max(duration_s, SOUND_STEP_S), SOUND_STEP_S, dtype=np.float32)
    ends_s, none = np.append(times_s[1:], np.float32(duration_s)), np.zeros(0, np.float32)
    return Timeline(times_s, ends_s, np.ones((len(times_s), 1), np.float32), none, none)


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """The middles of up to `count` equal parts, which keeps clear of the fades at either end."""
    count = min(count, len(items))
    return [items[(2 * part + 1) * len(items) // (2 * count)] for part in range(count)]
