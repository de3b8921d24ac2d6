"""Steps from an anchor to what lies before or after it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from emdb.config import ask as config
from emdb.config.episodes import SURE_CUT_SIMILARITY
from emdb.query.findings import Finding, Span
from emdb.query.inquiry import Inquiry
from emdb.query.library import Library
from emdb.query.pages import is_page
from emdb.query.properties import Anchor, Form, Sense
from emdb.query.quotes import with_quote
from emdb.query.recipes.locate import best, views
from emdb.query.tools.read import read_screen, read_speech
from emdb.text.words import content_words


def beside(inquiry: Inquiry, anchor: Anchor) -> Iterator[list[Finding]]:
    """The words on that side, then the pictures. They are as well supported as the anchor is."""
    plan = inquiry.plan
    origin = _find(inquiry, anchor)
    is_specific = len(content_words(plan.subject)) >= config.OWN_SUBJECT_WORDS and not anchor.past_cut
    if is_specific and origin and not origin.is_words and (seen := views(inquiry)):
        yield seen
    if origin is None or origin.log_odds < config.LOOSE_FIT:
        yield [origin] if origin else []
        return
    origin = replace(origin, support=min(origin.log_odds, config.STEPPED_FIT))
    span = _next_to(inquiry.library, origin, anchor).within(plan.span.within(origin.footage.span))
    if not span.length_s:
        yield [replace(origin, support=2 * config.LOOSE_FIT)]
        return
    is_read = origin.is_words or is_page(inquiry.library, origin)
    words = [*read_speech(origin.footage, span)][:: anchor.side] if origin.source == "speech" else []
    words = words or ([*read_screen(origin.footage, span)][:: anchor.side] if is_read else [])
    stepped = Finding(origin.footage, span, (span.start_s + span.end_s) / 2, support=origin.log_odds)
    if words and plan.sense is not Sense.SEEN:
        words = [replace(one, support=origin.log_odds) for one in words[: inquiry.budget.rounds]]
        yield words if inquiry.is_small else [*words, stepped, origin]
    if plan.subject:  # "What does she do after that?" is about her as much as about the next seconds
        stepped = replace(stepped, subject=origin.subject)
    yield [stepped] if inquiry.is_small else [stepped, origin]


def _find(inquiry: Inquiry, anchor: Anchor) -> Finding | None:
    plan = inquiry.plan
    if anchor.subject:
        sought = replace(
            plan,
            subject=anchor.subject,
            form=Form.TIME,
            sense=Sense.ANY,
            nth=anchor.nth,
            hints=(),
            anchor=None,
        )
        return next(iter(best(replace(inquiry, plan=sought))), None)
    if not (plan.near and plan.earlier):
        return None
    cited = plan.earlier.evidence[0]
    footage = inquiry.footage or inquiry.library.footage(
        inquiry.library.store.ledger.find(cited.video_id).video.content_hash
    )
    source = "visual" if not cited.quote else "speech" if cited.speech else "text"
    time_s = plan.near.end_s - 1 if anchor.side > 0 else plan.near.start_s
    return Finding(footage, plan.near, max(time_s, 0), source, support=config.GIVEN_FIT)


def _next_to(library: Library, origin: Finding, anchor: Anchor) -> Span:
    footage, side = origin.footage, anchor.side
    if origin.is_words:
        is_line = origin.source == "speech" and anchor.subject
        edge_s = (with_quote(origin, anchor.subject, most_words=1) if is_line else origin).span[side > 0]
        return Span(*sorted((edge_s, edge_s + side * config.BESIDE_S)))
    if anchor.past_cut and (whole := footage.span_of(extent(library, origin))) != footage.span:
        edge_s = whole[side > 0]
        scene = footage.scene_of(footage.frame_at(edge_s if side > 0 else edge_s - 1))
        return Span(*sorted((edge_s, edge_s + side * config.EDGE_S))).within(footage.span_of(scene))
    # Within a take, the action goes on from the anchor's best frame, for as long as the place stays the same.
    reach_s = origin.span[side > 0] + side * config.EDGE_S
    onward = footage.frames_in(*sorted((origin.time_s, reach_s)))[::side]
    near = list(
        itertools.takewhile(lambda f: footage.likeness(f, origin.peak) >= SURE_CUT_SIMILARITY, onward)
    )
    if anchor.of_subject and len(near) > 1:
        return footage.span_of(sorted(near))
    is_last = origin.span.end_s >= footage.span.end_s if side > 0 else origin.span.start_s <= 0
    return Span(*sorted((origin.time_s if is_last else origin.span[side > 0], reach_s)))


def extent(library: Library, one: Finding) -> range:
    """The run of scenes that stay with a moment's subject: one long take is stored as several."""
    scores = library.match(one.footage, one.subject)

    def continues(scene: range, is_uncut: bool) -> bool:
        margin = config.HIT_MARGIN * (config.UNCUT_LENIENCE if is_uncut else 1)
        return bool(np.median(scores[scene]) >= scores[one.peak] - margin)

    return _run_of_scenes(one, continues)


def take(one: Finding) -> range:
    """The run of scenes that stay in a moment's place, whoever comes and goes."""
    return _run_of_scenes(one, lambda scene, is_uncut: is_uncut)


def _run_of_scenes(one: Finding, continues: Callable[[range, bool], bool]) -> range:
    scenes, vectors = one.footage.scenes, one.footage.timeline.vectors
    ends = []
    for step in (-1, 1):
        place = scenes.index(one.footage.scene_of(one.peak))
        while 0 <= place + step < len(scenes):
            # Any two frames will do: someone who walks past the lens makes a cut of the two at the edge.
            likeness = (vectors[scenes[place]] @ vectors[scenes[place + step]].T).max()
            if not continues(scenes[place + step], bool(likeness >= config.SAME_SCENE_SIMILARITY)):
                break
            place += step
        ends.append(scenes[place])
    return range(ends[0].start, ends[1].stop)
