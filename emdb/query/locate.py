"""Turns a plan into candidate events, best first: each kind of question looks in its own way."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from emdb.config import ask as config
from emdb.config.ask import AskSettings
from emdb.errors import InputError
from emdb.query.events import Event, event_expansion, event_segmentation
from emdb.query.footage import Footage, spread
from emdb.query.kinds import Kind
from emdb.query.library import Library
from emdb.query.plan import Plan
from emdb.query.retrieve import Hit
from emdb.schemas.results import Video


def locate(
    library: Library, video: Video | None, plan: Plan, hits: list[Hit], settings: AskSettings
) -> list[Event]:
    if settings.keyframes == "none":
        return []
    if video is None:
        if settings.keyframes == "uniform":
            raise InputError("evenly spaced frames need one video; name it, or change the preset")
        if not hits:
            raise InputError(
                "no frames were retrieved; ingest a video with the frames stage, or widen the span"
            )
        events = _around_hits(library, plan, hits, settings)
        leads = list({event.footage: event for event in reversed(events)}.values())
        leads.sort(key=lambda event: -event.score)
        # Each video's best event comes first, so that one video cannot fill every place.
        return leads + [event for event in events if plan.subject and event not in leads]
    footage = library.footage(video.content_hash)
    if settings.keyframes == "uniform":
        seconds = range(int(plan.start_s), math.ceil(min(plan.end_s + 0.5, footage.end_s)))
        frames = dict.fromkeys(map(footage.frame_at, spread(seconds, settings.top_k)))
        return [Event.over(footage, [frame]) for frame in frames]
    if plan.items:
        return [_sighting_of(library, footage, plan, item) for item in plan.items]
    if plan.kind is Kind.BOTH_ENDS:
        allowed = footage.frames_in(plan.start_s, plan.end_s)
        return _scenes_at(footage, (allowed[0], allowed[-1]), allowed)
    if not hits:
        return _coverage(footage, plan, settings.answer_frames)
    return _around_hits(library, plan, hits, settings)


def _around_hits(library: Library, plan: Plan, hits: Sequence[Hit], settings: AskSettings) -> list[Event]:
    events = []
    for content_hash in dict.fromkeys(hit.content_hash for hit in hits):
        footage = library.footage(content_hash)
        own = [hit for hit in hits if hit.content_hash == content_hash]
        allowed = footage.frames_in(plan.start_s, plan.end_s)
        found = _picture_events(footage, [hit for hit in own if not hit.passage], settings)
        found += [_word_event(footage, hit) for hit in own if hit.passage]
        for event in found:
            if inside := [frame for frame in event.frames if frame in allowed]:
                cut = event if len(inside) == len(event.frames) else event.over_frames(inside)
                events.append(replace(cut, subject=plan.subject))
    events.sort(key=lambda event: -event.score)
    if plan.kind is Kind.WHEN and plan.side and events:  # the first or last time, among the good matches
        floor = events[0].score - config.HIT_MARGIN
        events.sort(key=lambda event: -plan.side * event.start_s if event.score >= floor else math.inf)
    return events


def _picture_events(footage: Footage, hits: Sequence[Hit], settings: AskSettings) -> list[Event]:
    scores = {footage.frame_at(hit.time_s): hit.score for hit in hits}
    timeline = footage.timeline
    runs = event_segmentation(scores, timeline.times_s, timeline.ends_s)
    if settings.snap:  # a large K must not dilute or join events with frames that hardly match
        strong = []
        for run in runs:
            floor = max(scores[frame] for frame in run) - config.HIT_MARGIN
            strong += [frame for frame in run if scores[frame] >= floor]
        runs = event_segmentation(strong, timeline.times_s, timeline.ends_s)
    events = []
    for run in runs:
        peak = max(run, key=scores.__getitem__)
        frames = event_expansion(run, footage.change_scores, settings.expansion_frames)
        events.append(replace(Event.over(footage, frames), peak=peak, score=scores[peak]))
    return events


def _word_event(footage: Footage, hit: Hit) -> Event:
    start_s, end_s = hit.start_s, hit.end_s
    frames = tuple(footage.frames_in(start_s, end_s))
    return Event(
        footage, frames, footage.frame_at(hit.time_s), start_s, end_s, hit.score, passage=hit.passage
    )


def _sighting_of(library: Library, footage: Footage, plan: Plan, item: str) -> Event:
    """Where one thing that an option names is best seen."""
    allowed = footage.frames_in(plan.start_s, plan.end_s)
    scores = library.match(footage, item)[allowed]
    return replace(
        Event.over(footage, [allowed[int(scores.argmax())]]), score=float(scores.max()), subject=item
    )


def _coverage(footage: Footage, plan: Plan, most: int) -> list[Event]:
    """The plan's span as one event if it is short, else as evenly spaced scenes, longest first."""
    end_s = min(plan.end_s, footage.end_s)
    allowed = footage.frames_in(plan.start_s, end_s)
    if end_s - plan.start_s <= 2 * config.EDGE_S:
        middle = footage.frame_at((plan.start_s + end_s - 1) / 2)
        return [
            Event(footage, tuple(allowed), max(middle, allowed[0]), plan.start_s, max(end_s, plan.start_s))
        ]
    seconds = spread(range(int(plan.start_s), int(end_s)), most)
    events = _scenes_at(footage, map(footage.frame_at, seconds), allowed)
    return sorted(events, key=lambda event: event.start_s - event.end_s)


def _scenes_at(footage: Footage, frames: Iterable[int], allowed: range) -> list[Event]:
    """The allowed part of each frame's scene, once."""
    scenes = dict.fromkeys(map(footage.scene_of, frames))
    return [Event.over(footage, [frame for frame in scene if frame in allowed]) for scene in scenes]
