"""Turns a plan into candidate events, best first: each kind of question looks in its own way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emdb.config import ask as config
from emdb.config.ask import AskSettings
from emdb.errors import InputError
from emdb.query.events import Event, event_expansion, event_segmentation
from emdb.query.footage import Footage, spread
from emdb.query.library import Library
from emdb.query.plan import Kind, Plan
from emdb.query.retrieve import Hit, cue_vector, nearest_frames, top_frames, top_passages
from emdb.schemas.results import Video


def retrieve(
    library: Library, video: Video | None, plan: Plan, options: Sequence[str], settings: AskSettings
) -> list[Hit]:
    """The best frames and words; none where the plan describes nothing to look for."""
    if settings.keyframes != "retrieved" or (settings.planning and not plan.subject and video):
        return []
    if video:
        hashes = [video.content_hash]
    else:
        nearest = nearest_frames(library, cue_vector(library, plan.cues), 8 * settings.top_k, None)
        if not nearest:
            raise InputError("no video has frames yet; run emdb ingest")
        hashes = list(dict.fromkeys(hit.content_hash for hit in nearest))[: config.VIDEOS_SEARCHED]
    hits = [hit for found in hashes for hit in top_frames(library, found, plan, settings.top_k)]
    if settings.words and plan.subject:
        lean = config.WORDS_LEAN if plan.about_words else -config.WORDS_LEAN
        for hit in top_passages(library, video.content_hash if video else None, plan, options):
            record = library.store.record(hit.content_hash)
            if record and record.marks_s.get("frames"):
                hits.append(replace(hit, score=hit.score + lean))
    return sorted(hits, key=lambda hit: -hit.score)[: settings.top_k * len(hashes)]


def locate(
    library: Library, video: Video | None, plan: Plan, hits: list[Hit], settings: AskSettings
) -> list[Event]:
    if settings.keyframes == "none":
        return []
    if video is None:
        if not hits:
            raise InputError("nothing was retrieved; name a video, or use a preset that retrieves")
        return _around_hits(library, plan, hits, settings)
    footage = library.footage(video.content_hash)
    if settings.keyframes == "uniform":
        seconds = range(int(plan.start_s), int(min(plan.end_s + 1, footage.end_s)))
        frames = dict.fromkeys(map(footage.frame_at, spread(seconds, settings.top_k)))
        return [Event.over(footage, [frame]) for frame in frames]
    if plan.items:
        return [_sighting_of(library, footage, plan, item) for item in plan.items]
    if not hits:
        return _coverage(footage, plan, settings.answer_frames)
    events = _around_hits(library, plan, hits, settings)
    if plan.kind in (Kind.BEFORE, Kind.AFTER):
        return [_neighbour(library, events[0], plan)]
    return events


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
                cut = event if len(inside) == len(event.frames) else event.narrowed(inside)
                events.append(replace(cut, subject=plan.subject))
    return sorted(events, key=lambda event: -event.score)


def _picture_events(footage: Footage, hits: Sequence[Hit], settings: AskSettings) -> list[Event]:
    scores = {footage.frame_at(hit.time_s): hit.score for hit in hits}
    runs = event_segmentation(scores, footage.timeline.times_s, footage.timeline.ends_s)
    events = []
    for run in runs:
        peak = max(run, key=scores.__getitem__)
        if settings.snap:  # a large K must not dilute an event with frames that hardly match
            run = [frame for frame in run if scores[frame] >= scores[peak] - config.HIT_MARGIN]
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
    scenes = dict.fromkeys(footage.scene_of(footage.frame_at(second)) for second in seconds)
    events = [Event.over(footage, [frame for frame in scene if frame in allowed]) for scene in scenes]
    return sorted(events, key=lambda event: event.start_s - event.end_s)


def extent(library: Library, event: Event) -> range:
    """The run of scenes that stay with an event's subject: one long take is stored as several."""
    footage, scenes = event.footage, event.footage.scenes
    vectors, scores = footage.timeline.vectors, library.match(footage, event.subject)
    floor = scores[event.peak] - config.HIT_MARGIN

    def continues(edge: int, scene: range) -> bool:
        is_uncut = vectors[edge - 1] @ vectors[edge] >= config.SAME_SCENE_SIMILARITY
        return bool(is_uncut or np.median(scores[scene]) >= floor)

    first = last = scenes.index(footage.scene_of(event.peak))
    while first > 0 and continues(scenes[first].start, scenes[first - 1]):
        first -= 1
    while last + 1 < len(scenes) and continues(scenes[last].stop, scenes[last + 1]):
        last += 1
    return range(scenes[first].start, scenes[last].stop)


def _neighbour(library: Library, anchor: Event, plan: Plan) -> Event:
    """The first seconds on the other side of the anchor's scene, or of its words."""
    footage = anchor.footage
    start_s, end_s = (
        (anchor.start_s, anchor.end_s) if anchor.passage else footage.span_of(extent(library, anchor))
    )
    is_after = plan.kind is Kind.AFTER
    if end_s >= footage.end_s if is_after else start_s <= 0:  # one unbroken take: step within it
        start_s = end_s = footage.times_of([anchor.peak])[0]
    span_s = (end_s, end_s + config.EDGE_S) if is_after else (start_s - config.EDGE_S, start_s)
    frames = footage.frames_in(*span_s)
    scene = footage.scene_of(frames[0] if is_after else frames[-1])
    return replace(Event.over(footage, [frame for frame in frames if frame in scene]), score=anchor.score)
