"""Every distinct span that matches, in time order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emdb.config import search as config
from emdb.query.findings import Finding, Scope, Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory.events import event_segmentation
from emdb.query.memory.timeline import is_loop
from emdb.query.search.pages import fairly_scored
from emdb.query.search.pictures import likely_videos
from emdb.query.search.words import mentioning_videos, passage_logits, rarities
from emdb.text.words import coverage


def find_occurrences(library: Library, text: str, scope: Scope) -> tuple[list[Finding], list[Finding]]:
    """The candidates in the pictures, and those in the words. Neither are checked by a model."""
    pictured = likely_videos(library, library.text_vector(text), scope, config.VIDEOS_LISTED)
    mentioning = dict.fromkeys([*pictured, *mentioning_videos(library, text, scope)])
    return (
        [run for footage in pictured for run in sightings(library, footage, text, scope.span)],
        [line for footage in mentioning for line in mentions(library, footage, text, scope.span)],
    )


def sightings(library: Library, footage: Footage, text: str, span: Span) -> list[Finding]:
    """The runs of keyframes that match better than the video's usual frame, as a fixed camera needs."""
    scores, allowed = library.match(footage, text), footage.frames_in(*span)
    best, usual = scores[allowed].max(), np.median(scores)
    floor = best - config.OCCURRENCE_MARGIN
    if best - usual >= config.OCCURRENCE_CONTRAST:
        floor = max(floor, (best + usual) / 2)
    found = []
    for run in event_segmentation(footage, (frame for frame in allowed if scores[frame] >= floor)):
        peak, shown = max(run, key=scores.__getitem__), footage.span_of(run)
        sighting = Finding(footage, shown, footage.time_of(peak), score=float(scores[peak]))
        found.append(fairly_scored(library, sighting.over(shown.within(span)), scores))
    return found


def mentions(library: Library, footage: Footage, text: str, span: Span) -> list[Finding]:
    """The lines that hold the words, or most of them in a sense that the reranker accepts."""
    weights = rarities(library, footage, text)
    lines = [
        line
        for source in ("speech", "text")
        for line in footage.words_in(span, source)
        if not is_loop(line.text)
    ]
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
            found.append(Finding(footage, shown, shown.start_s, line.source, line.text, score))
    return joined(found, config.MENTION_GAP_S)


def joined(found: Sequence[Finding], gap_s: float) -> list[Finding]:
    """In time order. Those that nearly touch become one, which keeps the likelier's words."""
    runs: list[Finding] = []
    for finding in sorted(found, key=lambda finding: (finding.footage.video.video_id, finding.span)):
        if (
            runs
            and runs[-1].footage is finding.footage
            and finding.span.start_s <= runs[-1].span.end_s + gap_s
        ):
            span = Span(runs[-1].span.start_s, max(runs[-1].span.end_s, finding.span.end_s))
            runs[-1] = replace(max(runs[-1], finding, key=lambda part: (part.support, part.score)), span=span)
        else:
            runs.append(finding)
    return runs
