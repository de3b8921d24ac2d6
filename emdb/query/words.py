"""Finds and scores speech, screen text and narratives that match some words."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from emdb.config.ask import LITERAL_LOG_ODDS
from emdb.query.library import Library
from emdb.query.phrasing import content_words, fold
from emdb.schemas.footage import Floats, Passage

_STEM_LETTERS = 4
_ENDING_LETTERS = 3


def coverage(query: str, text: str) -> float:
    """The share of the query's words that the text holds, in any inflection. Longer words weigh more."""
    asked = content_words(query) or re.findall(r"\w+", fold(query))
    held = set(re.findall(r"\w+", fold(text)))
    # OCR drops spaces, and some scripts have none.
    run_together = re.sub(r"\W", "", fold(text))

    def is_held(word: str) -> bool:
        if word in held or ((len(word) > _STEM_LETTERS + 1 or not word.isascii()) and word in run_together):
            return True
        return any(_share_stem(word, other) for other in held)

    return sum(len(word) for word in asked if is_held(word)) / max(sum(map(len, asked)), 1)


def _share_stem(first: str, second: str) -> bool:
    stem = max(_STEM_LETTERS, len(first) - _ENDING_LETTERS, len(second) - _ENDING_LETTERS)
    return first[:stem] == second[:stem]


def find_passages(library: Library, query: str, content_hash: str | None, count: int) -> list[Passage]:
    """Candidates by full text, and by meaning for paraphrases."""
    store, models = library.store, library.models
    found = store.match_passages(" ".join(content_words(query)) or query, count, content_hash)
    records = store.records() if content_hash is None else filter(None, [store.record(content_hash)])
    if models.name("text_embedder") and any({"speech", "text"} & set(record.marks_s) for record in records):
        store.check_model("text_embedder", models.name("text_embedder"))
        found += store.nearest_passages(models.text_embedder.embed([query])[0], count, content_hash)
    return list(dict.fromkeys(found))


def passage_logits(library: Library, query: str, texts: Sequence[str]) -> Floats:
    """The log-odds that each text is what the query is after: the mean of a literal and a learned judge."""
    literal = np.array([LITERAL_LOG_ODDS * (2 * coverage(query, text) - 1) for text in texts], np.float32)
    if not texts or not library.models.name("reranker"):
        return literal
    return (literal + library.models.reranker.rerank(query, texts)) / 2


def without_repeats(lines: Sequence[str]) -> list[str]:
    """Each line once, however OCR spaced or punctuated it from frame to frame."""
    return list({re.sub(r"\W", "", fold(line)): line for line in lines}.values())
