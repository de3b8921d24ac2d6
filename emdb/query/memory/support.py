"""Holds what the language model writes for the memory to the sources that it was given."""

from __future__ import annotations

import re

from emdb.config import memory as config
from emdb.query.memory.timeline import is_loop
from emdb.text.languages import may_be_english
from emdb.text.words import asked_words, is_figure, missing_words

_SENTENCE_END = re.compile(r"(?<=\w\w[.!?]) (?=[A-Z])")


def supported(text: str, sources: str, least_share: float) -> str:
    """Without the sentences that loop, give a figure of their own, or take too few words from the sources."""
    is_translated = not may_be_english(sources)
    kept = []
    for sentence in dict.fromkeys(_SENTENCE_END.split(" ".join(text.split()))):
        words = asked_words(sentence)
        own = missing_words(words, sources)
        is_stuck = is_loop(sentence) or any(words.count(word) > config.WORD_REPEATS for word in words)
        is_invented = any(map(is_figure, own)) or (
            not is_translated and len(own) > (1 - least_share) * len(words)
        )
        if not (is_stuck or is_invented):
            kept.append(sentence)
    return " ".join(kept)
