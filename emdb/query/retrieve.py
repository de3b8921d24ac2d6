"""Step 2, TopK: the frames and words that best match the cues (Eq. 1)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from emdb.config.ask import (
    CUE_WEIGHTS,
    LEAST_COVERAGE,
    LIBRARY_FRAMES,
    PASSAGE_CANDIDATES,
    PASSAGES_RERANKED,
    SPEECH_CONTEXT_S,
    VIDEOS_SEARCHED,
    WORDS_LEAN,
    AskSettings,
)
from emdb.query.kinds import Kind
from emdb.query.library import Library
from emdb.query.phrasing import asks_what_is_said, asks_what_is_seen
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
    # Only the options of a plain question describe the moment that is sought.
    options = options if settings.planning and plan.kind is Kind.MOMENT and plan.subject else ()
    questions = [f"{plan.subject} {option}" for option in options] or [plan.cues[0]]
    vectors = [cue_vector(library, (question, *plan.cues[1:])) for question in questions]
    hits = [hit for one in hashes for hit in top_frames(library, one, plan, vectors, settings.top_k)]
    if settings.words and plan.subject:
        passages = top_passages(library, video.content_hash if video else None, plan, options)
        hits += [replace(hit, score=hit.score + _lean(plan, hit)) for hit in passages]
    hits.sort(key=lambda hit: -hit.score)
    if hits and hits[0].passage and asks_what_is_said(plan.text):  # no picture can say it better
        hits = [hit for hit in hits if hit.passage]
    return hits[: settings.top_k * len(hashes)]


def _lean(plan: Plan, hit: Hit) -> float:
    if hit.passage and hit.passage.source == "speech" and asks_what_is_said(plan.text):
        return 2 * WORDS_LEAN
    return WORDS_LEAN if plan.about_words else -WORDS_LEAN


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


def top_frames(
    library: Library, content_hash: str, plan: Plan, vectors: Sequence[Floats], k: int
) -> list[Hit]:
    """The `k` frames of a video, within the plan's span, that best match any of the vectors."""
    footage = library.footage(content_hash)
    allowed = footage.frames_in(plan.start_s, plan.end_s)
    outside = len(footage.timeline.times_s) - len(allowed)
    first_s, stop_s = footage.span_of(allowed)
    hits = (hit for vector in vectors for hit in nearest_frames(library, vector, k + outside, content_hash))
    best: dict[float, Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        best.setdefault(hit.time_s, hit)
    return [hit for hit in best.values() if first_s <= hit.time_s < stop_s][:k]


def top_passages(library: Library, content_hash: str | None, plan: Plan, options: Sequence[str]) -> list[Hit]:
    """Speech and screen text, best first. Words that hold an option too are likelier to hold the answer.

    Narratives are left out: with them, an answer would depend on what had been asked before.
    """
    queries = [f"{plan.subject} {option}" for option in options] or [plan.subject]

    def is_outside(passage: Passage) -> bool:
        return passage.start_s >= max(plan.end_s, plan.start_s + 1) or passage.end_s <= plan.start_s

    outside = sum(map(is_outside, library.footage(content_hash).passages)) if content_hash else 0
    candidates = find_passages(
        library, " ".join([plan.subject, *options]), content_hash, PASSAGE_CANDIDATES + outside
    )
    framed = {record.video.content_hash for record in library.store.records() if record.marks_s.get("frames")}
    inside = [
        one
        for one in candidates
        if one.source != "memory" and one.content_hash in framed and not is_outside(one)
    ]
    if not plan.about_words:
        # Words that share little with it could not beat a picture, so spare the reranker.
        inside = [
            one for one in inside if max(coverage(query, one.text) for query in queries) >= LEAST_COVERAGE
        ]
    # Reranking is the cost, so a span that widened the search does not widen that.
    passages = sorted(inside, key=lambda one: -coverage(plan.subject, one.text))[:PASSAGES_RERANKED]
    if plan.kind in (Kind.WHEN, Kind.WHETHER) and asks_what_is_seen(plan.text):
        passages = [one for one in passages if one.source != "speech"]  # a mention is no sighting
    texts = [_in_context(library, passage) for passage in passages]
    scores = np.max([passage_logits(library, query, texts) for query in queries], axis=0)
    return sorted(passage_hits(passages, scores), key=lambda hit: -hit.score)


def _in_context(library: Library, passage: Passage) -> str:
    """A thought often runs over several spoken lines."""
    if passage.source != "speech":
        return passage.text
    span_s = passage.start_s - SPEECH_CONTEXT_S, passage.end_s + SPEECH_CONTEXT_S
    return " ".join(one.text for one in library.footage(passage.content_hash).words_in(*span_s, "speech"))


def passage_hits(passages: Sequence[Passage], scores: Floats) -> list[Hit]:
    return [
        Hit(one.content_hash, (one.start_s + one.end_s) / 2, one.start_s, one.end_s, float(score), one)
        for one, score in zip(passages, scores, strict=True)
    ]
