"""The moments that look most like a description, grouped into the paper's events."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from emdb.config import search as config
from emdb.config.paper import EXPANSION_S
from emdb.query.findings import Finding, Scope, Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory.events import event_expansion, event_segmentation
from emdb.query.search.pages import fairly_scored
from emdb.query.search.ranking import Focus
from emdb.schemas.footage import Floats


def find_pictures(
    library: Library, wordings: Sequence[str], scope: Scope, focus: Focus | None = None, cue: str = ""
) -> list[Finding]:
    """Best first. A frame scores by the wording that fits it best, averaged with the cue as in Eq. 1."""
    found = []
    for footage in likely_videos(library, library.text_vector(cue or wordings[0]), scope):
        scores = np.max([library.match(footage, wording) for wording in wordings], axis=0)
        scores = (scores + library.match(footage, cue)) / 2 if cue else scores
        boosts = focus.boosts(footage, footage.timeline.times_s, footage.timeline.ends_s) if focus else 0
        events = _events(footage, scores, scores + boosts, scope.span)
        found += [fairly_scored(library, event, scores) for event in events]
    return sorted(found, key=lambda event: -event.rank)


def likely_videos(
    library: Library, vector: Floats, scope: Scope, most: int = config.VIDEOS_SEARCHED
) -> list[Footage]:
    if scope.only_video:
        footage = library.footage(scope.only_video)
        return [footage] if footage.video.has_picture else []
    nearest = library.store.search.nearest_keyframes(vector, config.LIBRARY_FRAMES, scope.videos)
    inside = (
        content_hash for content_hash, start_s, end_s, _ in nearest if scope.span.meets(Span(start_s, end_s))
    )
    return [library.footage(content_hash) for content_hash in list(dict.fromkeys(inside))[:most]]


def _events(footage: Footage, scores: Floats, ranks: Floats, span: Span) -> list[Finding]:
    allowed = footage.frames_in(*span)
    top = allowed.start + np.argsort(-ranks[allowed], kind="stable")[: config.TOP_FRAMES]
    # Frames that hardly match must not dilute an event, or join two.
    strong = [
        frame
        for run in event_segmentation(footage, top.tolist())
        for frame in run
        if ranks[frame] >= ranks[run].max() - config.HIT_MARGIN
    ]
    events = []
    for run in event_segmentation(footage, strong):
        peak = max(run, key=ranks.__getitem__)
        grown = event_expansion(footage, footage.span_of(run), EXPANSION_S)
        score, boost = float(scores[peak]), float(ranks[peak] - scores[peak])
        events.append(
            Finding(footage, grown, footage.time_of(peak), score=score, boost=boost).over(grown.within(span))
        )
    return events
