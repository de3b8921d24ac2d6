"""Ranked, distinct moments from pictures, speech, screen text and memories."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from emdb.config import ask as config
from emdb.config.limits import MAX_RESULTS
from emdb.errors import InputError
from emdb.media.images import read_image
from emdb.query.library import Library
from emdb.query.question import check_length, tidy
from emdb.query.reason import sigmoid
from emdb.query.retrieve import Hit, nearest_frames, passage_hits
from emdb.query.words import find_passages, passage_logits
from emdb.schemas.results import Moment, Video


@dataclass
class _Group:
    """Hits that are one moment, led by the best."""

    lead: Hit
    start_s: float
    end_s: float
    scores: dict[str, float] = field(default_factory=dict)  # the best of each source


def search(
    library: Library, video: Video | None, text: str | None, image: Path | None, k: int
) -> list[Moment]:
    if not 1 <= k <= MAX_RESULTS:
        raise InputError(f"k must be from 1 to {MAX_RESULTS:,}")
    check_length(text or "")
    words = tidy(text or "", "the search") if text or image is None else ""
    pixels = read_image(image) if image else None
    ids = {record.video.content_hash: record.video.video_id for record in library.store.records()}
    if not ids:
        return []
    content_hash = video.content_hash if video else None
    wanted = config.SEARCH_FRAMES_EACH * k
    if pixels is None:
        hits = nearest_frames(library, library.text_vector(words), wanted, content_hash)
        hits += _word_hits(library, words, content_hash, k)
    else:
        library.store.check_model("embedder", library.models.name("embedder"))
        vector = library.models.embedder.embed_images([pixels])[0]
        # Two pictures are far more alike than a picture and its caption, so they get a scale of their own.
        vector = vector + config.IMAGE_WORDS_WEIGHT * library.text_vector(words) if words else vector
        hits = [
            Hit(found, at_s, at_s, end_s, config.IMAGE_SCALE * (cosine - config.SAME_SCENE_SIMILARITY))
            for found, at_s, end_s, cosine in library.store.nearest_keyframes(vector, wanted, content_hash)
        ]
    groups = sorted(
        _grouped([hit for hit in hits if hit.content_hash in ids]), key=lambda group: -_fused(group)
    )
    return [
        Moment(
            video_id=ids[group.lead.content_hash],
            start_s=group.start_s,
            end_s=group.end_s,
            time_s=group.lead.time_s,
            score=sigmoid(_fused(group) / config.SCORE_SPREAD),
            source=_source(group.lead),
            text=group.lead.passage.text if group.lead.passage else "",
        )
        for group in groups[:k]
    ]


def _word_hits(library: Library, words: str, content_hash: str | None, k: int) -> list[Hit]:
    passages = find_passages(library, words, content_hash, max(k, config.PASSAGE_CANDIDATES))
    scores = passage_logits(library, words, [passage.text for passage in passages])
    # A narrative is a model's loose account of a whole episode: it backs other hits more than it leads.
    is_told = np.array([passage.source == "memory" for passage in passages], bool)
    return passage_hits(passages, np.where(is_told, scores / 2 - config.MEMORY_HANDICAP, scores))


def _grouped(hits: Sequence[Hit]) -> list[_Group]:
    groups: dict[str, list[_Group]] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        start_s, end_s = hit.start_s, hit.end_s
        own = groups.setdefault(hit.content_hash, [])
        gap_s = config.SEARCH_GAP_S
        group = next((g for g in own if start_s <= g.end_s + gap_s and end_s >= g.start_s - gap_s), None)
        if group is None:
            own.append(group := _Group(hit, start_s, end_s))
        elif not hit.passage and not group.lead.passage and hit.score >= group.lead.score - config.HIT_MARGIN:
            group.start_s, group.end_s = min(group.start_s, start_s), max(group.end_s, end_s)
        group.scores.setdefault(_source(hit), hit.score)
    return [group for own in groups.values() for group in own]


def _fused(group: _Group) -> float:
    """Odds add, so sources that agree lift a moment."""
    return group.lead.score + math.log(
        sum(math.exp(score - group.lead.score) for score in group.scores.values())
    )


def _source(hit: Hit) -> str:
    return hit.passage.source if hit.passage else "visual"
