"""Which of a video's lines hold a word, and so how much the word tells. Finds words inside addresses too."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from functools import lru_cache

from emdb.config.search import VIDEOS_CACHED
from emdb.query.footage import Footage
from emdb.schemas.footage import Passage
from emdb.text.words import asked_words, held_words, singular

_STEM_LETTERS = 6
_EVERYDAY_ZIPF = 5.8  # log10 of uses in a billion words, as of "make"
_SPECIFICITY = (0.4, 4.0)  # least and most
_STRETCH_S = 20.0  # a word counts once in each, so a slide that OCR read ten times is no commoner for it


def rarities(footage: Footage, query: str) -> dict[str, float]:
    """Inverse document frequencies. A word that the video never uses weighs as one that it uses once."""
    lines, stretches = _lines_by_stem(footage), footage.span.end_s / _STRETCH_S + 2
    used = {
        word: {line.start_s // _STRETCH_S for line in lines.get(_stem(word), ())}
        for word in asked_words(query)
    }
    return {
        word: math.log(1 + stretches / max(len(where), 1)) * _specificity(word)
        for word, where in used.items()
    }


def rarest_matches(footage: Footage, query: str) -> list[Passage]:
    """The lines that share a word with the query, those with the most telling words first."""
    lines, merits = _lines_by_stem(footage), Counter[Passage]()
    for word, rarity in rarities(footage, query).items():
        merits.update(dict.fromkeys(lines.get(_stem(word), ()), rarity))
    return [line for line, _ in merits.most_common()]


@lru_cache(VIDEOS_CACHED)
def _lines_by_stem(footage: Footage) -> dict[str, list[Passage]]:
    lines = defaultdict(list)
    for line in footage.passages:
        for stem in dict.fromkeys(map(_stem, held_words(f"{line.speaker or ''} {line.text}"))):
            lines[stem].append(line)
    return lines


def _specificity(word: str) -> float:
    """An everyday word may be put another way, where a term that is missing shows that its topic is."""
    from wordfreq import zipf_frequency  # slow to import, and `search` does without

    return min(max(_EVERYDAY_ZIPF - zipf_frequency(word, "en"), _SPECIFICITY[0]), _SPECIFICITY[1])


def _stem(word: str) -> str:
    return word if word.isdecimal() else singular(word)[:_STEM_LETTERS]
