"""Steps from an event to what lies before or after it."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from emdb.config import ask as config
from emdb.config.episodes import SURE_CUT_SIMILARITY
from emdb.query.events import Event
from emdb.query.kinds import Kind
from emdb.query.library import Library
from emdb.query.plan import Plan
from emdb.query.reason import Judged


def step_aside(library: Library, kept: list[Judged], plan: Plan) -> list[Judged]:
    """The events that a "before" or "after" question is about, given those that it describes."""
    if not plan.side or plan.kind is Kind.WHEN or not kept:
        return kept
    neighbour = _neighbour(library, kept[0].event, plan)
    stepped = replace(kept[0], event=neighbour) if neighbour else replace(kept[0], confidence=0.0)
    return [stepped, *kept[1:]] if plan.kind is Kind.MOMENT else [stepped]


def _neighbour(library: Library, anchor: Event, plan: Plan) -> Event | None:
    """None where the video or span holds nothing on that side."""
    footage = anchor.footage
    start_s, end_s = anchor.start_s, anchor.end_s
    if plan.kind is Kind.SCENE_BESIDE and not anchor.passage:
        start_s, end_s = footage.span_of(extent(library, anchor))
    if end_s >= footage.end_s if plan.side > 0 else start_s <= 0:  # no scene lies beyond
        is_whole = start_s <= 0 and end_s >= footage.end_s
        if plan.kind is Kind.SCENE_BESIDE and not is_whole:
            return None
        start_s = end_s = footage.times_of([anchor.peak])[0]  # so step within this one
    span_s = (end_s, end_s + config.EDGE_S) if plan.side > 0 else (start_s - config.EDGE_S, start_s)
    allowed = footage.frames_in(plan.start_s, plan.end_s)
    outward = [frame for frame in footage.frames_in(*span_s) if frame in allowed][:: plan.side]
    if plan.kind is Kind.MOMENT:  # "What does she do after that?" needs both, while the place stays the same
        vectors = footage.timeline.vectors
        near = itertools.takewhile(
            lambda f: vectors[f] @ vectors[anchor.peak] >= SURE_CUT_SIMILARITY, outward
        )
        return anchor.over_frames(sorted({*anchor.frames, *near}))
    if not outward:
        return None
    scene = footage.scene_of(outward[0])
    return replace(Event.over(footage, sorted(f for f in outward if f in scene)), score=anchor.score)


def extent(library: Library, event: Event) -> range:
    """The run of scenes that stay with an event's subject: one long take is stored as several."""
    scores = library.match(event.footage, event.subject)

    def continues(scene: range, is_uncut: bool) -> bool:
        margin = config.HIT_MARGIN * (config.UNCUT_LENIENCE if is_uncut else 1)
        return bool(np.median(scores[scene]) >= scores[event.peak] - margin)

    return _run_of_scenes(event, continues)


def take(event: Event) -> range:
    """The run of scenes that stay in an event's place, whoever comes and goes."""
    return _run_of_scenes(event, lambda scene, is_uncut: is_uncut)


def _run_of_scenes(event: Event, continues: Callable[[range, bool], bool]) -> range:
    scenes, vectors = event.footage.scenes, event.footage.timeline.vectors
    ends = []
    for step in (-1, 1):
        place = scenes.index(event.footage.scene_of(event.peak))
        while 0 <= place + step < len(scenes):
            # Any two frames will do: someone who walks past the lens makes a cut of the two at the edge.
            likeness = (vectors[scenes[place]] @ vectors[scenes[place + step]].T).max()
            if not continues(scenes[place + step], bool(likeness >= config.SAME_SCENE_SIMILARITY)):
                break
            place += step
        ends.append(scenes[place])
    return range(ends[0].start, ends[1].stop)
