"""Step 2, TopK: the frames and words that best match the cues (Eq. 1)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from emdb.config.ask import (
    CUE_WEIGHTS,
    LIBRARY_FRAMES,
    PASSAGE_CANDIDATES,
    VIDEOS_SEARCHED,
    WORDS_LEAN,
    AskSettings,
)
from emdb.query.library import Library
from emdb.query.plan import Plan
from emdb.query.words import coverage, find_passages, passage_logits
from emdb.schemas.footage import Floats, Passage
from emdb.schemas.results import Video


@dataclass(frozen=True)
class Hit:
    content_hash: str
    time_s: float
    start_s: float
    end_s: float
    score: float  # log-odds of a match
    passage: Passage | None = None  # the words that matched; None for a picture


def retrieve(
    library: Library, video: Video | None, plan: Plan, options: Sequence[str], settings: AskSettings
) -> list[Hit]:
    """The best frames and words; none where the plan describes nothing to look for in a video."""
    if settings.keyframes != "retrieved" or (video and not plan.subject):
        return []
    hashes = [video.content_hash] if video else _likely_videos(library, plan)
    hits = [hit for content_hash in hashes for hit in top_frames(library, content_hash, plan, settings.top_k)]
    if settings.words and plan.subject:
        lean = WORDS_LEAN if plan.about_words else -WORDS_LEAN
        for hit in top_passages(library, video.content_hash if video else None, plan, options):
            record = library.store.record(hit.content_hash)
            if record and record.marks_s.get("frames"):
                hits.append(replace(hit, score=hit.score + lean))
    return sorted(hits, key=lambda hit: -hit.score)[: settings.top_k * len(hashes)]


def _likely_videos(library: Library, plan: Plan) -> list[str]:
    nearest = nearest_frames(library, cue_vector(library, plan.cues), LIBRARY_FRAMES, None)
    found = (hit.content_hash for hit in nearest if hit.start_s <= plan.end_s and hit.end_s > plan.start_s)
    return list(dict.fromkeys(found))[:VIDEOS_SEARCHED]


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

    def is_outside(passage: Passage) -> bool:
        return passage.start_s > plan.end_s or passage.end_s < plan.start_s

    outside = sum(map(is_outside, library.footage(content_hash).passages)) if content_hash else 0
    candidates = find_passages(
        library, " ".join([plan.subject, *options]), content_hash, PASSAGE_CANDIDATES + outside
    )
    inside = [passage for passage in candidates if passage.source != "memory" and not is_outside(passage)]
    # Reranking is the cost, so a span that widened the search does not widen that.
    passages = sorted(inside, key=lambda one: -coverage(plan.subject, one.text))[: 3 * PASSAGE_CANDIDATES]
    texts = [passage.text for passage in passages]
    scores = np.max([passage_logits(library, query, texts) for query in queries], axis=0)
    return sorted(passage_hits(passages, scores), key=lambda hit: -hit.score)


def passage_hits(passages: Sequence[Passage], scores: Floats) -> list[Hit]:
    return [
        Hit(one.content_hash, (one.start_s + one.end_s) / 2, one.start_s, one.end_s, float(score), one)
        for one, score in zip(passages, scores, strict=True)
    ]
