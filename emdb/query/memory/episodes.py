"""The stretches that are each given one memory. They depend on no question, so questions share them."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from emdb.config import memory as config
from emdb.config.episodes import MAX_EPISODE_S
from emdb.config.search import SAME_VIEW_SIMILARITY, VIDEOS_CACHED
from emdb.query.findings import Span
from emdb.query.footage import Footage


@lru_cache(VIDEOS_CACHED)
def episode_spans(footage: Footage) -> list[Span]:
    """The top-level episodes, with quick shots of one action joined, and one view under words joined too."""
    runs = list(footage.scenes[:1])
    for scene in footage.scenes[1:]:
        if _belong_together(footage, runs[-1], scene):
            runs[-1] = range(runs[-1].start, scene.stop)
        else:
            runs.append(scene)
    return [footage.span_of(run) for run in runs]


def _belong_together(footage: Footage, run: range, scene: range) -> bool:
    first, second = (footage.timeline.vectors[frames].mean(axis=0) for frames in (run, scene))
    likeness = first @ second / (np.linalg.norm(first) * np.linalg.norm(second))
    joined = footage.span_of(range(run.start, scene.stop))
    if likeness >= SAME_VIEW_SIMILARITY and joined.length_s <= config.STILL_EPISODE_S:
        spans = footage.span_of(run), footage.span_of(scene)
        if all(footage.words_in(span, "speech") or footage.words_in(span, "text") for span in spans):
            return True
    is_short = footage.span_of(run).length_s < config.SHORT_EPISODE_S
    return bool(is_short and likeness >= config.RELATED_SIMILARITY and joined.length_s <= MAX_EPISODE_S)
