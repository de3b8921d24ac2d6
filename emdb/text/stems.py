"""Words without their endings, by the Snowball stemmers. Every word here is already folded."""

import unicodedata
from functools import lru_cache

from Stemmer import Stemmer

# A line's language is not known, so a word is stemmed as each main language of its script.
_LANGUAGES = {
    "LATIN": ("german", "french", "spanish", "italian", "portuguese", "dutch", "polish", "turkish"),
    "CYRILLIC": ("russian",),
    "GREEK": ("greek",),
    "ARABIC": ("arabic",),
    "ARMENIAN": ("armenian",),
    "DEVANAGARI": ("hindi",),
    "TAMIL": ("tamil",),
}
_GUESSED_STEM_LETTERS = 4  # a shorter stem in the wrong language would join "car" and "care"
_IRREGULAR = {"people": "person", "men": "man", "women": "woman", "children": "child", "knives": "knife"}
_CACHED_WORDS = 2**14


@lru_cache(_CACHED_WORDS)
def stem(word: str) -> str:
    """As English, like the full-text index."""
    return _stem("english", _IRREGULAR.get(word, word))


@lru_cache(_CACHED_WORDS)
def stems(word: str) -> frozenset[tuple[str, str]]:
    """With their languages. Two words that have one in common are forms of one word."""
    if any(map(str.isdigit, word)):
        return frozenset([("", word)])
    script = unicodedata.name(word[0], "").partition(" ")[0]
    guessed = ((language, _stem(language, word)) for language in _LANGUAGES.get(script, ()))
    return frozenset(
        [("english", stem(word)), *(pair for pair in guessed if len(pair[1]) >= _GUESSED_STEM_LETTERS)]
    )


def _stem(language: str, word: str) -> str:
    return Stemmer(language, 0).stemWord(word)  # a new one each time, since threads may not share one
