"""Step 2, TopK: the frames and words that best match the cues (Eq. 1)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emdb.config.ask import CUE_WEIGHTS
from emdb.query.library import Library
from emdb.query.plan import Plan
from emdb.query.words import find_passages, passage_logits
from emdb.schemas.footage import Floats, Passage


@dataclass(frozen=True)
class Hit:
    content_hash: str
    time_s: float
    start_s: float
    end_s: float
    score: float  # log-odds of a match
    passage: Passage | None = None  # the words that matched; None for a picture


def cue_vector(library: Library, cues: Sequence[str]) -> Floats:
    """One search with this equals Eq. 1's weighted sum of three."""
    return np.asarray(CUE_WEIGHTS, np.float32) @ np.stack([library.text_vector(cue) for cue in cues])


def nearest_frames(library: Library, vector: Floats, k: int, content_hash: str | None) -> list[Hit]:
    nearest = library.store.nearest_keyframes(vector, k, content_hash)
    scores = library.logits(np.array([cosine for *_, cosine in nearest], np.float32))
    return [
        Hit(found, at_s, at_s, end_s, float(score))
        for (found, at_s, end_s, _), score in zip(nearest, scores, strict=True)
    ]


def top_frames(library: Library, content_hash: str, plan: Plan, k: int) -> list[Hit]:
    """The best `k` frames of a video within the plan's span."""
    footage = library.footage(content_hash)
    allowed = footage.frames_in(plan.start_s, plan.end_s)
    outside = len(footage.timeline.times_s) - len(allowed)
    first_s, stop_s = footage.span_of(allowed)
    hits = nearest_frames(library, cue_vector(library, plan.cues), k + outside, content_hash)
    return [hit for hit in hits if first_s <= hit.time_s < stop_s][:k]


def top_passages(library: Library, content_hash: str | None, plan: Plan, options: Sequence[str]) -> list[Hit]:
    """Speech and screen text, best first. Words that hold an option too are likelier to hold the answer.

    Narratives are left out: with them, an answer would depend on what had been asked before.
    """
    queries = [f"{plan.subject} {option}" for option in options] or [plan.subject]
    passages = [
        passage
        for passage in find_passages(library, " ".join([plan.subject, *options]), content_hash)
        if passage.source != "memory" and passage.start_s <= plan.end_s and passage.end_s >= plan.start_s
    ]
    texts = [passage.text for passage in passages]
    scores = np.max([passage_logits(library, query, texts) for query in queries], axis=0)
    return sorted(passage_hits(passages, scores), key=lambda hit: -hit.score)


def passage_hits(passages: Sequence[Passage], scores: Floats) -> list[Hit]:
    return [
        Hit(one.content_hash, (one.start_s + one.end_s) / 2, one.start_s, one.end_s, float(score), one)
        for one, score in zip(passages, scores, strict=True)
    ]
