"""Step 3, Event_Segmentation and Event_Expansion (Eq. 2): from scattered keyframes to events."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from emdb.config.ask import EVENT_GAP_S, EXPANSION_SCORE
from emdb.episodes import split_point
from emdb.query.footage import Footage
from emdb.schemas.footage import Floats, Passage
from emdb.schemas.results import Episode


@dataclass(frozen=True)
class Event:
    footage: Footage
    frames: tuple[int, ...]  # keyframes, ascending
    peak: int  # the one that matched best
    start_s: float
    end_s: float
    score: float = 0.0  # log-odds of the match
    subject: str = ""  # what it was retrieved for; empty when it was chosen by its time
    passage: Passage | None = None  # the words that matched

    @classmethod
    def over(cls, footage: Footage, frames: Sequence[int]) -> Event:
        return cls(footage, tuple(frames), frames[len(frames) // 2], *footage.span_of(frames))

    def over_frames(self, frames: Sequence[int]) -> Event:
        start_s, end_s = self.footage.span_of(frames)
        peak = min(frames, key=lambda frame: abs(frame - self.peak))
        return replace(self, frames=tuple(frames), peak=peak, start_s=start_s, end_s=end_s)


def event_segmentation(frames: Iterable[int], times_s: Floats, ends_s: Floats) -> list[list[int]]:
    """Split keyframes wherever more than the gap lies between the seconds they stand for."""
    events: list[list[int]] = []
    for frame in sorted(set(frames)):
        if events and times_s[frame] - (ends_s[events[-1][-1]] - 1) <= EVENT_GAP_S:
            events[-1].append(frame)
        else:
            events.append([frame])
    return events


def event_expansion(frames: Sequence[int], change_scores: Floats, most: int) -> list[int]:
    """Grow each way until the picture changes too much or `most` frames are added."""
    first, last = frames[0], frames[-1]
    while first > max(frames[0] - most, 0) and change_scores[first] <= EXPANSION_SCORE:
        first -= 1
    while (
        last < min(frames[-1] + most, len(change_scores) - 1) and change_scores[last + 1] <= EXPANSION_SCORE
    ):
        last += 1
    return [*range(first, frames[0]), *frames, *range(frames[-1] + 1, last + 1)]


def covering_episode(episodes: Sequence[Episode], start_s: float, end_s: float, peak_s: float) -> Episode:
    """The smallest node that covers a span; where a cut crosses the span, the part with its peak."""
    path = sorted((e for e in episodes if e.start_s <= peak_s < e.end_s), key=lambda episode: episode.depth)
    start_s, end_s = max(start_s, path[0].start_s), min(end_s, path[0].end_s)
    return [episode for episode in path if episode.start_s <= start_s and end_s <= episode.end_s][-1]


def cluster(event: Event) -> list[Event]:
    """An event's earlier and later part, split where its frames differ most; none for a lone frame."""
    if len(event.frames) < 2:
        return []
    middle = split_point(event.footage.timeline.vectors[list(event.frames)])
    return [event.over_frames(event.frames[:middle]), event.over_frames(event.frames[middle:])]
