"""Event_Segmentation, Event_Expansion (Eq. 2) and Cluster: from scattered keyframes to events."""

from __future__ import annotations

from collections.abc import Iterable

from emdb.config.paper import EVENT_GAP_S, EXPANSION_SCORE
from emdb.query.findings import Span
from emdb.query.footage import Footage
from emdb.structure.episodes import split_point


def event_segmentation(footage: Footage, frames: Iterable[int]) -> list[list[int]]:
    """Split keyframes wherever more than the gap lies between the seconds they stand for."""
    times_s, ends_s = footage.timeline.times_s, footage.timeline.ends_s
    events: list[list[int]] = []
    for frame in sorted(set(frames)):
        if events and times_s[frame] - (ends_s[events[-1][-1]] - 1) <= EVENT_GAP_S:
            events[-1].append(frame)
        else:
            events.append([frame])
    return events


def event_expansion(footage: Footage, event: Span, most_s: int) -> Span:
    """Grow each way, a sampled second at a time, until the picture changes too much."""

    def is_calm(second: float) -> bool:
        """Against the second before. Within a held frame nothing changes."""
        frame = footage.frame_at(second)
        return footage.time_of(frame) < second or footage.change_scores[frame] <= EXPANSION_SCORE

    start_s, end_s = event
    widest = event.widened(most_s).within(footage.span)
    while start_s > widest.start_s and is_calm(start_s):
        start_s -= 1
    while end_s < widest.end_s and is_calm(end_s):
        end_s += 1
    return Span(start_s, end_s).within(widest)


def cluster(footage: Footage, event: Span) -> list[Span]:
    """An event's earlier and later part, split where its frames differ most; none for a lone frame."""
    frames = footage.frames_in(*event)
    if len(frames) < 2:
        return []
    middle_s = footage.time_of(frames[split_point(footage.timeline.vectors[frames])])
    return [Span(event.start_s, middle_s), Span(middle_s, event.end_s)]
