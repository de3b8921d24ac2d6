"""Words without their endings, by the Snowball stemmers. Every word here is already folded."""

import unicodedata
from functools import lru_cache

from Stemmer import Stemmer

# A line's language is not known, so a word is stemmed as each main language of its script.
_LANGUAGES = {
    "LATIN": (
        *("german", "french", "spanish", "italian", "portuguese", "dutch", "polish", "turkish"),
        *("swedish", "finnish"),
    ),
    "CYRILLIC": ("russian",),
    "GREEK": ("greek",),
    "ARABIC": ("arabic",),
    "ARMENIAN": ("armenian",),
    "DEVANAGARI": ("hindi",),
    "TAMIL": ("tamil",),
}
_GUESSED_STEM_LETTERS = 4  # a shorter stem in the wrong language would join "car" and "care"
_SHARED_LETTERS = (4, 6)  # in other scripts and in Latin, for two words to be one whatever the stemmers say
_ENDING_LETTERS = 3
_STEMMED_LETTERS = 4  # a longer ending makes another word, as "organisation" is no organ
_IRREGULAR = {"people": "person", "men": "man", "women": "woman", "children": "child", "knives": "knife"}
_CACHED_WORDS = 2**14


def is_same_word(first: str, second: str) -> bool:
    """Some languages have no stemmer, and others need their accents. So a long shared start counts too."""
    if not _stems(first).isdisjoint(_stems(second)):
        return True
    shared = max(_SHARED_LETTERS[first.isascii()], max(len(first), len(second)) - _ENDING_LETTERS)
    return first[:shared] == second[:shared] and not any(map(str.isdigit, first))


def is_noun(word: str, noun: str) -> bool:
    """Whether it is the English noun or its plural. A stem would take "training" for a train."""
    return _IRREGULAR.get(word, word) in (noun, f"{noun}s", f"{noun}es", f"{noun.removesuffix('y')}ies")


@lru_cache(_CACHED_WORDS)
def stem(word: str) -> str:
    """As English, like the full-text index."""
    return _stem("english", _IRREGULAR.get(word, word))


@lru_cache(_CACHED_WORDS)
def _stems(word: str) -> frozenset[tuple[str, str]]:
    """With their languages. Two words that have one in common are forms of one word."""
    if any(map(str.isdigit, word)):
        return frozenset([("", word)])
    script = unicodedata.name(word[0], "").partition(" ")[0]
    guessed = ((language, _stem(language, word)) for language in _LANGUAGES.get(script, ()))
    found = [("english", stem(word)), *(pair for pair in guessed if len(pair[1]) >= _GUESSED_STEM_LETTERS)]
    least_letters = len(_IRREGULAR.get(word, word)) - _STEMMED_LETTERS
    return frozenset(pair for pair in found if len(pair[1]) >= least_letters)


def _stem(language: str, word: str) -> str:
    return Stemmer(language, 0).stemWord(word)  # a new one each time, since threads may not share one
