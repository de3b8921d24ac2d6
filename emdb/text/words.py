"""Words and numbers in any text: a question, a transcript or a slide."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache

from anyascii import anyascii

from emdb.text.numbers import numbers_in, ungrouped, ways_to_write, with_figures
from emdb.text.stems import is_same_word

_FUNCTION_WORDS = (
    "a an the of in on at to for from by with into onto about as and or but that this these those it its "
    "he she they him her them his their is are was were be been being do does did has have had can could "
    "will would what which who whom whose when where why how there i you we me my your our s t"
)
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())
_HIRAGANA = "\u3040-\u309f"
_SCRIPTS = ("\u0e00-\u0eff", _HIRAGANA, "\u30a1-\u30fa\u30fc", "\u3400-\u9fff")  # Thai and Lao, kana, Han
_UNSPACED = "".join(_SCRIPTS)
_WORD = re.compile("|".join([*(f"[{script}]+" for script in _SCRIPTS), rf"[^\W{_UNSPACED}]+"]))
_STARTS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
# Latin letters beyond ASCII; then loose accents, Greek's accented letters and the Russian yo.
_ACCENTED = re.compile(
    r"([\xdf-\xf6\xf8-\u024f\u0259\u1e00-\u1eff])|[\u0300-\u036f\u03ac-\u03af\u03ca-\u03ce\u0451]"
)
_FIGURE_WEIGHT = 4  # the least, in letters: a number says as much as when it is spelled
_EVERYDAY_ZIPF = 5.8  # log10 of uses in a billion words, as of "make"
_SPECIFICITY = (0.4, 4.0)  # least and most
_JOINED_LETTERS = 6  # a word as long as this counts within a longer one, as in an address


def fold(text: str) -> str:
    """Without case and accents. Marks that make another sound in their script, as in Hindi or kana, stay."""
    caseless = unicodedata.normalize("NFKC", text).casefold()
    return _ACCENTED.sub(lambda found: _unaccented(found[0], bool(found[1])), caseless)


@cache
def _unaccented(letter: str, is_latin: bool) -> str:
    if is_latin:  # Unicode does not take the stroke off a letter such as the Polish l
        return anyascii(letter).lower()
    return "".join(part for part in unicodedata.normalize("NFD", letter) if not unicodedata.combining(part))


def words_of(text: str) -> list[str]:
    """Where a script has no spaces, each pair of characters stands for a word."""
    words = []
    for run in _WORD.findall(fold(ungrouped(text))):
        is_unspaced = len(run) > 2 and _STARTS_UNSPACED(run)
        words += [run[at : at + 2] for at in range(len(run) - 1)] if is_unspaced else [run]
    return words


def unspaced_runs(text: str) -> list[str]:
    return re.findall(f"[{_UNSPACED}]+", text)


def length_in_words(text: str) -> int:
    """Two characters of a script without spaces are about a word."""
    unspaced = len(re.findall(f"[{_UNSPACED}]", text))
    return len(re.sub(f"[{_UNSPACED}]", " ", text).split()) + unspaced // 2


def asked_words(query: str) -> list[str]:
    """Its content words, with each number in figures."""
    return content_words(with_figures(query))


def held_words(text: str) -> list[str]:
    """All that the `asked_words` of a query may match in the text."""
    return words_of(with_figures(text, every_meaning=True))


def content_words(text: str) -> list[str]:
    """Hiragana spells the grammar of Japanese, as stop words do that of English."""
    return [
        word for word in words_of(text) if word not in STOP_WORDS and not re.match(f"[{_HIRAGANA}]", word)
    ]


def letters(text: str) -> str:
    """What is left of a line however OCR spaced or punctuated it."""
    return re.sub(r"\W", "", fold(text))


def without_repeats(lines: Iterable[str]) -> list[str]:
    return list({letters(line): line for line in lines}.values())


def missing_words(words: Iterable[str], text: str) -> list[str]:
    """Those of the words that the text holds in no inflection. A number must be the very same."""
    held, run_together = set(held_words(text)), letters(text)

    def is_held(word: str) -> bool:
        if word.isdecimal():  # OCR may have joined it to a word
            return word in held or (
                len(word) > 1 and any(word in re.findall(r"\d+", other) for other in held)
            )
        if spelled := numbers_in(word):  # one word of a number, such as "forty" of 40,000
            ways = (way for number in numbers_in(text) for way in ways_to_write(number))
            return spelled[0].figures[0] in held or word in words_of(text) or word in words_of(" ".join(ways))
        if word in held or ((len(word) >= _JOINED_LETTERS or not word.isascii()) and word in run_together):
            return True
        return any(is_same_word(word, other) for other in held if other[0] == word[0])

    return [word for word in words if not is_held(word)]


def specificities(query: str) -> dict[str, float]:
    """Weights for `coverage`. An everyday word may be put another way, where a term will not be."""
    from wordfreq import zipf_frequency  # slow to import

    least, most = _SPECIFICITY
    return {
        word: min(max(_EVERYDAY_ZIPF - zipf_frequency(word, "en"), least), most)
        for word in asked_words(query)
    }


def coverage(query: str, text: str, weights: Mapping[str, float] | None = None) -> float:
    """The share of the query's words that the text holds. Without weights, longer words weigh more."""
    asked = {
        word: (weights or {}).get(word, max(len(word), _FIGURE_WEIGHT * word.isdecimal()))
        for word in asked_words(query) or words_of(query)
    }
    return 1 - sum(asked[word] for word in missing_words(asked, text)) / sum(asked.values()) if asked else 0.0


def is_figure(word: str) -> bool:
    """Of two digits or more. A lone digit is too common to check a text by."""
    return word.isdigit() and len(word) > 1


def is_wordy(text: str) -> bool:
    """Not a formula or a row of icons, which OCR mangles."""
    return sum(char.isalpha() or char == " " for char in text) >= 0.6 * len(text)


def latin_share(text: str) -> float:
    """Of the text's letters; 1 if it has none."""
    alphabetic = [letter for letter in text if letter.isalpha()]
    return sum(letter < "\u0250" for letter in alphabetic) / len(alphabetic) if alphabetic else 1.0


def differ_in_script(text: str, other: str) -> bool:
    return abs(latin_share(text) - latin_share(other)) > 0.5


def shortened(text: str, most_chars: int) -> str:
    """Cut after a word, where the text has spaces."""
    if len(text) <= most_chars:
        return text
    kept = text[: max(most_chars - 1, 0)]
    return (kept.rpartition(" ")[0] if " " in kept[len(kept) // 2 :] else kept).rstrip(",;: ") + "\u2026"
