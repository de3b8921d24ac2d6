"""`occurrences`: every distinct span that matches, in time order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from emdb.config import ask as config
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory.events import event_segmentation
from emdb.query.tools.read import is_loop
from emdb.query.tools.search.rarity import rarities
from emdb.query.tools.search.words import passage_logits
from emdb.schemas.footage import Floats
from emdb.text.words import coverage


def sightings(footage: Footage, scores: Floats, span: Span) -> list[Finding]:
    """The runs of keyframes that stand out from the video's usual frame, as a fixed camera needs."""
    allowed = footage.frames_in(*span)
    best, usual = scores[allowed].max(), np.median(scores)
    floor = best - config.OCCURRENCE_MARGIN
    if best - usual >= config.OCCURRENCE_CONTRAST:
        floor = max(floor, (best + usual) / 2)
    found = []
    for run in event_segmentation(footage, (frame for frame in allowed if scores[frame] >= floor)):
        peak = max(run, key=scores.__getitem__)
        shown = footage.span_of(run)
        found.append(
            Finding(footage, shown, footage.time_of(peak), score=float(scores[peak])).over(shown.within(span))
        )
    return found


def judged(candidates: Sequence[Finding], judge: Callable[[Finding], Finding], most: int) -> list[Finding]:
    """Each with its chance. The best `most` views are looked at; the rest go by the likest of those."""
    looked: list[Finding] = []
    inferred = []
    for one in sorted(candidates, key=lambda one: -one.score):
        own = [other for other in looked if other.footage is one.footage]
        twin = max(own, key=lambda other: one.footage.likeness(one.peak, other.peak), default=None)
        is_new = twin is None or one.footage.likeness(one.peak, twin.peak) < config.SAME_FRAME_SIMILARITY
        if twin is None or (is_new and len(looked) < most):
            looked.append(judge(one))
        else:
            inferred.append(
                replace(one, support=twin.log_odds + config.MATCH_WEIGHT * (one.score - twin.score))
            )
    return sorted([*looked, *inferred], key=lambda one: one.span)


def mentions(
    library: Library, footage: Footage, text: str, span: Span, sources: Sequence[str]
) -> list[Finding]:
    """The lines that hold the words, or most of them in a sense that the reranker accepts."""
    weights = rarities(footage, text)
    lines = [line for source in sources for line in footage.words_in(span, source) if not is_loop(line.text)]
    shares = {line: share for line in lines if (share := coverage(text, line.text, weights)) >= 0.5}
    unsure = sorted((line for line in shares if shares[line] < 1), key=lambda line: -shares[line])
    unsure = unsure[: 2 * config.PASSAGES_RERANKED]
    scores = {line: config.LITERAL_LOG_ODDS for line in shares if shares[line] == 1}
    scores |= zip(
        unsure, passage_logits(library, text, [line.text for line in unsure], weights).tolist(), strict=True
    )
    found = []
    for line, score in scores.items():
        if score >= config.EVEN_MATCH:
            shown = Span(line.start_s, line.end_s).within(span)
            mention = Finding(footage, shown, shown.start_s, line.source, line.text, score, subject=text)
            found.append(mention.unseen())
    return joined(found, config.MENTION_GAP_S)


def joined(found: Sequence[Finding], gap_s: float) -> list[Finding]:
    """In time order, with those that nearly touch made one, led by the likelier."""
    runs: list[Finding] = []
    for one in sorted(found, key=lambda one: (one.footage.video.video_id, one.span)):
        if runs and runs[-1].footage is one.footage and one.span.start_s <= runs[-1].span.end_s + gap_s:
            span = Span(runs[-1].span.start_s, max(runs[-1].span.end_s, one.span.end_s))
            runs[-1] = replace(max(runs[-1], one, key=lambda part: part.log_odds), span=span)
        else:
            runs.append(one)
    return runs
