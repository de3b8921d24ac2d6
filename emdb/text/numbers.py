"""Numbers, however they are written: 2,500 or 2500, "two thousand five hundred" or "twenty-five hundred"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from text_to_num import Token, alpha2digit, find_numbers

_LANGUAGES = ("en", "es", "fr", "de", "pt", "it", "nl")
# Numbers in one of those languages, but everyday words in another. Alone, they are left as words.
_FALSE_FRIENDS = frozenset(
    ("cent", "cents", "doce", "dos", "due", "elf", "mil", "mila", "miles", "non", "nul", "null", "once")
) | frozenset(("otto", "second", "sei", "seize", "sept"))
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_MOST_DIGITS = 15  # a longer number is an identifier, which nobody says as one

# With a separator between thousands. With more dots it would be an address.
_GROUPED = re.compile(
    r"(?<![\d.,])[1-9]\d{0,2}(?:(?:[,'\u2019\u00a0\u202f]\d{3})+|(?:\.\d{3}){1,2}(?!\.\d))(?!\d)"
)
_FIGURES = re.compile(
    rf"(?<![A-Za-z\d_])(?P<figures>{_GROUPED.pattern}(?:\.\d+)?|\d+(?:[.:]\d+)*)"
    rf"(?:st|nd|rd|th|\s+(?P<scale>(?a:{'|'.join(_SCALES)})))?(?![A-Za-z\d_])",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\w+|[^\w\s\u2010-\u2013-]")  # a hyphen parts words as a space does
_WITHIN_A_RUN = re.compile(r"[\s-]+(?P<zeros>(?:oh?[\s-]+)*)", re.IGNORECASE)


@dataclass(frozen=True)
class Number:
    """A number in a text, from character `start` to `end`."""

    start: int
    end: int
    figures: tuple[str, ...]  # one, or the parts of a decimal, a time or a version
    also: tuple[str, ...] = ()  # what else it stands for: "ten thirty" is 1030, but also 10 and 30
    is_spelled: bool = False


@lru_cache(4096)
def numbers_in(text: str) -> tuple[Number, ...]:
    """In order. An ordinal counts as its cardinal, so that "the ninth of May" is "May 9"."""
    found = [_in_figures(match) for match in _FIGURES.finditer(text)]
    tokens = list(_TOKEN.finditer(text))
    spaced = " ".join(token[0] for token in tokens)
    spelled = [
        number
        for language in _LANGUAGES
        if alpha2digit(spaced, language, 0) != spaced  # much quicker than finding where
        for number in _as_runs(text, list(_in_words(tokens, language)))
    ]
    for number in sorted(spelled, key=lambda number: number.start - number.end):
        if not any(number.start < other.end and other.start < number.end for other in found):
            found.append(number)
    return tuple(sorted(found, key=lambda number: number.start))


def with_figures(text: str, every_meaning: bool = False) -> str:
    """The text with its numbers in plain figures."""
    for number in reversed(numbers_in(text)):
        figures = (*number.figures, *(number.also if every_meaning else ()))
        text = text[: number.start] + " ".join(figures) + text[number.end :]
    return text


def ungrouped(text: str) -> str:
    """Without the separators between thousands."""
    return _GROUPED.sub(lambda grouped: re.sub(r"\D", "", grouped[0]), text)


def ways_to_write(number: Number) -> list[str]:
    """In figures and in words, for an index that knows only what was written."""
    from unicode_rbnf import FormatPurpose

    ways = [".".join(number.figures), *number.figures, *number.also]
    for figures in (each for each in number.figures if len(each) <= _MOST_DIGITS):
        value, english = int(figures), _speller("en")
        ordinal = english.format_number(value, FormatPurpose.ORDINAL).text
        ways += [f"{value:,}", f"{value:,}".replace(",", "."), ordinal, f"{value}{ordinal[-2:]}"]
        ways += [_speller(language).format_number(value).text for language in _LANGUAGES]
        ways += [
            f"{Decimal(value) / scale} {word}"
            for word, scale in _SCALES.items()
            if 1 <= value / scale < 1000 and 10 * value % scale == 0
        ]
        if len(figures) in (3, 4):  # years, flights and rooms are said in pairs, or digit by digit
            ways += [english.format_number(int(part)).text for part in (figures[:-2], figures[-2:], *figures)]
    return [way for way in dict.fromkeys(ways) if way not in _FALSE_FRIENDS or way == "second"]


class _Word(Token):
    def __init__(self, word: str) -> None:
        self._word = word.lower()

    def text(self) -> str:
        return self._word


def _in_figures(match: re.Match[str]) -> Number:
    written = ungrouped(match["figures"])
    parts = tuple(re.split(r"[.:]", written))
    if match["scale"] and re.fullmatch(rf"\d{{1,{_MOST_DIGITS}}}(\.\d+)?", written):
        return Number(
            *match.span(), (str(int(Decimal(written) * _SCALES[match["scale"].casefold()])),), parts
        )
    unpadded = tuple(part.lstrip("0") or "0" for part in parts if part.startswith("0"))
    return Number(*match.span(), parts, (*unpadded, "".join(parts)) if ":" in written else unpadded)


def _in_words(tokens: list[re.Match[str]], language: str) -> Iterator[Number]:
    for found in find_numbers([_Word(token[0]) for token in tokens], language, 0):
        first, last = tokens[found.start], tokens[found.end - 1]
        word = first[0].lower() if first is last else ""
        if language == "en":
            is_number = not last[0].lower().endswith("s") and word not in ("o", "oh")  # "hundreds" is none
        else:  # their 1 is also their article
            is_number = not found.is_ordinal and word not in _FALSE_FRIENDS and found.value != 1
        if is_number and (figures := tuple(re.findall(r"\d+", found.text))):
            yield Number(first.start(), last.end(), figures, is_spelled=True)


def _as_runs(text: str, numbers: list[Number]) -> list[Number]:
    """Small numbers that are said in a row make one: "nineteen eighty-four", "one oh one"."""
    runs = numbers[:1]
    for last, number in pairwise(numbers):
        gap = _WITHIN_A_RUN.fullmatch(text, last.end, number.start)
        if gap and all(len(each.figures) == 1 and len(each.figures[0]) <= 2 for each in (last, number)):
            run, figures = runs[-1], "0" * gap["zeros"].lower().count("o") + number.figures[0]
            parts = (*(run.also or run.figures), figures)
            runs[-1] = replace(run, end=number.end, figures=("".join(parts),), also=parts)
        else:
            runs.append(number)
    return runs


@cache
def _speller(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)
