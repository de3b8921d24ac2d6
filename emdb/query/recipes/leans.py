"""Where a question suggests looking: what to add to each keyframe's score for ranking."""

from __future__ import annotations

import numpy as np

from emdb.config import ask as config
from emdb.query.footage import Footage
from emdb.query.inquiry import Inquiry
from emdb.query.odds import sigmoid
from emdb.query.tools.recall import remembered
from emdb.query.tools.search.words import passage_logits
from emdb.schemas.footage import Floats
from emdb.text.words import coverage


def nearness(inquiry: Inquiry, footage: Footage, starts_s: Floats, ends_s: Floats) -> Floats:
    plan = inquiry.plan
    cited = plan.earlier.evidence[:1] if plan.earlier else ()
    if not plan.near or any(one.video_id != footage.video.video_id for one in cited):
        return np.zeros_like(starts_s)
    gaps_s = np.maximum(np.maximum(starts_s - plan.near.end_s, plan.near.start_s - ends_s), 0)
    reaches_s = config.NEAR_S, config.NEAR_SHARE * footage.span.end_s
    return config.NEAR_LEAN * np.mean([np.exp(-gaps_s / reach_s) for reach_s in reaches_s], axis=0)


def anchored(inquiry: Inquiry, footage: Footage) -> Floats:
    """For each keyframe, how well the anchor fits the frames on the side where it should be."""
    anchor, times_s = inquiry.plan.anchor, footage.timeline.times_s
    if not (anchor and anchor.subject):
        return np.zeros_like(times_s)
    fits = inquiry.library.match(footage, anchor.subject)
    spans = (sorted((time_s, time_s - anchor.side * config.BESIDE_S)) for time_s in times_s.tolist())
    best = np.array([fits[footage.frames_in(*span)].max() for span in spans], np.float32)
    return config.ANCHOR_WEIGHT * (best - fits.max())


def told(inquiry: Inquiry, footage: Footage, scores: Floats) -> Floats:
    """How well each keyframe's narrative fits. Narratives name actions, which the embedder misses."""
    leans, subject = np.zeros_like(scores), inquiry.plan.subject
    told = remembered(inquiry.memories, footage, inquiry.plan.question.span) if inquiry.memories else []
    told.sort(
        key=lambda one: (
            -(scores[one.frames].max() + 2 * config.LITERAL_LOG_ODDS * coverage(subject, one.text))
        )
    )
    told = told[: config.NARRATIVES_RERANKED]
    for one, fit in zip(
        told, passage_logits(inquiry.library, subject, [one.text for one in told]), strict=True
    ):
        leans[one.frames] = config.NARRATIVE_LEAN * sigmoid(fit / 2)
    return leans
