"""A query and a text that write the same name or number in different ways."""

import re

from emdb.text.numbers import Number, numbers_in, ways_to_write
from emdb.text.stems import stem
from emdb.text.words import STOP_WORDS, asked_words, content_words, fold, unspaced_runs

_WORD = re.compile(r"[\w\u0300-\u036f]+")
# Greek and Russian letters, and the same with the mark that `fold` drops and the word index keeps.
_MARKED = dict(zip("αεηιουωе", "άέήίόύώё", strict=True))
_BESIDE_A_FIGURE = re.compile(r"(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)")
_NEAR_WORDS = 6  # between a number and the word that it goes with
_LOOSE = ("one", "first", "second")  # often no number at all, unless right beside such a word


def index_queries(query: str) -> list[str]:
    """What to ask the word index: the query's own words, and then those with other spellings."""
    words = content_words(query)
    numbers = numbers_in(query)
    others = [word for word in asked_words(query) if not word.isdecimal()]
    others += [word for word in _WORD.findall(query.lower()) if fold(word) != word]
    others += unspaced_runs(query)  # the index cuts these into words as it did the text
    others += [marked for word in words for marked in _marked(word)]
    others += [word for number in numbers for way in ways_to_write(number) for word in re.split("[ -]", way)]
    added = dict.fromkeys(word for word in others if word not in STOP_WORDS)
    return [" ".join(words) or query, *([" ".join(added)] if added.keys() - set(words) else [])]


def spelled_as_in(query: str, text: str) -> str:
    """The text, with the names and numbers that it shares with the query written as they are there."""
    asked = numbers_in(query)
    for number in reversed(numbers_in(text) if asked else ()):
        same = next((other for other in asked if _is_same(other, number)), None)
        if same and not (same.is_spelled and number.is_spelled and len(number.figures[0]) < 3):
            text = text[: number.start] + query[same.start : same.end] + text[number.end :]
    typed = {fold(word): word for word in _WORD.findall(query)}

    def respelled(word: re.Match[str]) -> str:
        wanted = typed.get(fold(word[0]), word[0])
        return word[0] if wanted.lower() == word[0].lower() else wanted

    return text if query.isascii() and text.isascii() else _WORD.sub(respelled, text)


def has_another_number(query: str, text: str) -> bool:
    """Whether the text lacks a number of the query, and has another in its place: flight 815 for 900."""
    asked = numbers_in(query)
    if not asked:
        return False
    others = [number for number in numbers_in(text) if not any(_is_same(each, number) for each in asked)]
    for number in (each for each in asked if not _is_held(each, text)):
        reach = 1 if query[number.start : number.end].lower() in _LOOSE else _NEAR_WORDS
        near = _words_near(query, number, reach)
        if any(not near or near & _words_near(text, other, reach) for other in others):
            return True
    return False


def _is_held(number: Number, text: str) -> bool:
    """Alone, joined to letters ("UA815", "50mg"), or as the start of a version or a time."""
    held = numbers_in(_BESIDE_A_FIGURE.sub(" ", text)) + numbers_in(text)
    return any(
        _is_same(number, other)
        or other.figures[: len(number.figures)] == number.figures
        or (not number.figures[1:] and number.figures[0] in other.also)
        for other in held
    )


def _is_same(first: Number, second: Number) -> bool:
    return first.figures == second.figures or first.figures == second.also or first.also == second.figures


def _words_near(text: str, number: Number, reach: int) -> set[str]:
    before, after = content_words(text[: number.start]), content_words(text[number.end :])
    return {stem(word) for word in (*before[-reach:], *after[:reach])}


def _marked(word: str) -> list[str]:
    word = re.sub("σ$", "ς", word)  # noqa: RUF001
    return [
        word[:at] + _MARKED[letter] + word[at + 1 :] for at, letter in enumerate(word) if letter in _MARKED
    ]
