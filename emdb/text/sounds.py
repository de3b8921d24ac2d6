"""Finds words that sound like a term, as when a transcriber writes "Hero Q" for Heroku. English only."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc
from jellyfish import levenshtein_distance, metaphone

from emdb.config import speech as config
from emdb.text.words import fold, letters

# Consonants that are taken for one another, and their spellings.
_SOUNDS = {
    "f": "ph|bh|gh|[fv]",
    "s": "t?ch|[cs]z|d?g[eiy]|c[eiy]|t[sz]|ti[ao]|[jsxz]",
    "k": "[cgkqx]",
    "p": "[bp]",
    "t": "[dt]",
    "n": "[mn]",
    "l": "l",
    "r": "r",
}
_SOUND = re.compile("|".join(f"(?P<{sound}>{spellings})" for sound, spellings in _SOUNDS.items()))
_VOWEL = "[aeiouyhwr]"  # many accents drop an r that no vowel follows
_BETWEEN = f"(?:{_VOWEL}|[ '-])*"
_RESPELLINGS = {
    "ph": "f",
    "ee": "i",
    "oo": "u",
    "ce": "se",
    "ci": "si",
    "c": "k",
    "q": "k",
    "y": "i",
    "z": "s",
}
_OTHER_SPELLING = re.compile("|".join(_RESPELLINGS))
_DOUBLED = re.compile(r"(.)(?=\1)")
_WORD = re.compile(r"[^\W\d_]+(?:'\w+)?")
_MOST_WORDS = 4
_TAIL_CHARS = 80  # more than those words take
_VOICELESS = str.maketrans("BJXM0", "PSSNT", "HWY")  # of Metaphone's codes


@dataclass(frozen=True)
class Term:
    word: str  # folded

    @cached_property
    def sounds(self) -> list[str]:
        spelled = re.sub("r(?![aeiouy])", "", self.word).replace("x", "ks")
        found = (str(match.lastgroup) for match in _SOUND.finditer(spelled))
        return [sound for sound, _ in groupby(found)]

    @cached_property
    def pattern(self) -> str:
        """For RE2, without case: it matches each line that may sound like the term, and few others."""
        parts = [f"(?:(?:{_SOUNDS[sound]}){_BETWEEN})+" for sound in self.sounds]
        ways = [parts]
        if len(parts) >= config.LOOSE_TERM_SOUNDS:
            ways = [[*parts[:at], f"[a-z]?{_BETWEEN}", *parts[at + 1 :]] for at in range(len(parts))]
        return rf"\b{_VOWEL}*(?:{'|'.join(map(''.join, ways))})"

    def heard_in(self, texts: Sequence[str]) -> list[tuple[float, str]]:
        """The likeness of each text's nearest run of words, from 0 to 1, and the text with the term there."""
        words = [list(_WORD.finditer(text)) for text in texts]
        # Comparing a run is slow, so only those are compared that start as the pattern does.
        tails = [word.string[word.start() : word.start() + _TAIL_CHARS] for own in words for word in own]
        may_start = pc.match_substring_regex(
            pa.array(tails, pa.string()), f"^{self.pattern}", ignore_case=True
        )
        flags = iter(may_start.to_pylist())
        return [
            self._nearest(text, own, [place for place in range(len(own)) if next(flags)])
            for text, own in zip(texts, words, strict=True)
        ]

    def _nearest(self, text: str, words: Sequence[re.Match[str]], firsts: Sequence[int]) -> tuple[float, str]:
        code, spelling = _code(self.word), _plainly(self.word)
        best = 0.0, text
        for first in firsts:
            run = ""
            for last in words[first : first + _MOST_WORDS]:
                run += letters(last[0])
                if (spelled := _likeness(_plainly(run), spelling)) >= 2 * config.MIN_SOUND_LIKENESS - 1:
                    likeness = (spelled + _likeness(_code(run), code)) / 2
                    if likeness > best[0]:
                        best = likeness, text[: words[first].start()] + self.word + text[last.end() :]
        return best


def terms_in(query: str) -> list[Term]:
    """The query's words that are rare enough to be misheard, and long enough to be known again."""
    least, most = config.TERM_LETTERS
    words = re.findall(rf"\b[a-z]{{{least},{most}}}\b", fold(query))
    if not words:
        return []
    from wordfreq import zipf_frequency  # slow to import

    # Its small list ends at one in a million words, and loads faster.
    rare = (Term(word) for word in dict.fromkeys(words) if not zipf_frequency(word, "en", "small"))
    return [term for term in rare if len(term.sounds) >= config.MIN_TERM_SOUNDS][: config.MAX_MISHEARD_TERMS]


def _plainly(word: str) -> str:
    """With one spelling for each sound that has several."""
    respelled = _OTHER_SPELLING.sub(lambda match: _RESPELLINGS[match[0]], word)
    return _DOUBLED.sub("", respelled)


def _code(word: str) -> str:
    return metaphone(word).translate(_VOICELESS)


def _likeness(first: str, second: str) -> float:
    return 1 - levenshtein_distance(first, second) / max(len(first), len(second), 1)
