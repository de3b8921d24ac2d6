"""Holds a model's rows to the video's words, which also gives each row its time and quote."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from emdb.config import extract as config
from emdb.query.extract.fields import Field, Value
from emdb.query.extract.plan import Plan
from emdb.query.extract.rows import Row, typed
from emdb.query.findings import Finding, Span
from emdb.query.memory import timeline
from emdb.text.words import asked_words, coverage, fold, letters, missing_words, shortened

_ADDRESS = re.compile(r"\w+(?:\.\w+)+", re.ASCII)  # or a version or a decimal: its parts say little
_STEM_LETTERS = 4
_ONESELF = re.compile(r"\b(?:I|me|my|mine)\b", re.IGNORECASE)
_TAKES_IT_ON = re.compile(
    r"\bI(?:['\u2019]ll|['\u2019]m on| will| can\b(?!['\u2019]))|\b(?:let|with|to) me\b|\bmine\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Candidate:
    values: tuple[Value, ...]
    own_lines: tuple[Finding, ...]  # that give its first value
    lines: tuple[Finding, ...]  # that give any of them
    window: Span  # that it was read from

    @property
    def is_spoken(self) -> bool:
        return all(line.source == "speech" for line in self.own_lines)

    @property
    def own_words(self) -> list[Finding]:
        """Its own lines, without the rest of their screens."""
        return [replace(line, text=_quoted_part(line, self.values)) for line in self.own_lines]

    @property
    def row(self) -> Row:
        span = Span(self.lines[0].span.start_s, max(line.span.end_s for line in self.lines))
        quote = "\n".join(_quoted_part(line, self.values) for line in self.lines if line.is_words)
        return Row(span, self.values, shortened(quote, config.QUOTE_CHARS))


def candidates(plan: Plan, given: Iterable[Any], window: Sequence[Finding]) -> Iterator[Candidate]:
    """A value that the lines do not bear out becomes null. A row that then lacks its first is dropped."""
    language = window[0].footage.video.language
    for written in (item for item in given if isinstance(item, dict)):
        cells = {field: _cell(written, field) for field in plan.table.fields}
        copied = {
            field: str(cell)
            for field, cell in cells.items()
            if not field.is_judged and typed(field, cell, language) is not None
        }
        own = _own_lines(list(copied.values()), window)
        near = [line for line in window if own and _is_near(line, own, window)]
        sources = {field: _source(text, own, near) for field, text in copied.items()}
        names = [field for field, text in copied.items() if _said_by(text, near)]
        if (
            plan.source == "tasks"
            and names
            and names[0] != plan.table.fields[0]
            and _only_raised_it(copied[names[0]], own[0], near)
        ):
            del sources[names[0]]
        values = tuple(
            typed(field, cell, language) if field.is_judged or sources.get(field) else None
            for field, cell in cells.items()
        )
        if own and values[0] is not None:
            used = {*own, *(line for lines in sources.values() for line in lines)}
            span = Span(window[0].span.start_s, window[-1].span.end_s)
            yield Candidate(values, own, tuple(line for line in window if line in used), span)


def _cell(written: dict[str, Any], field: Field) -> Any:
    """A model that is not held to the schema may spell a name its own way."""
    alike = (cell for name, cell in written.items() if letters(name) == letters(field.name))
    return written.get(field.name, next(alike, None))


def _own_lines(texts: Sequence[str], window: Sequence[Finding]) -> tuple[Finding, ...]:
    """The fewest lines that hold most of the first text. The other texts decide between equals."""

    def merit(run: tuple[Finding, ...]) -> tuple[float, ...]:
        first, *others = (coverage(text, _words(run)) for text in texts)
        return first, -len(run), sum(others), letters(texts[0]) in letters(_words(run))

    return max((run for run in _runs(window) if texts and _holds(run, texts[0])), key=merit, default=())


def _source(text: str, own: tuple[Finding, ...], near: Sequence[Finding]) -> tuple[Finding, ...]:
    """The nearest lines that hold the text; none if there are none."""
    if _holds(own, text):
        return own

    def distance(run: tuple[Finding, ...]) -> tuple[int, int, bool]:
        lines_on = near.index(run[0]) - near.index(own[0])
        return len(run), abs(lines_on), lines_on < 0  # a reply comes after the request

    return min((run for run in _runs(near) if _holds(run, text)), key=distance, default=())


def leads_with_speakers(found: Sequence[Candidate]) -> bool:
    """Whether the first field mostly holds the name of whoever is speaking."""
    return 2 * sum(bool(_said_by(str(row.values[0]), row.own_lines)) for row in found) > len(found)


def _said_by(name: str, lines: Iterable[Finding]) -> list[str]:
    """What someone says in these lines."""
    turns = (line.text.partition(": ") for line in lines if line.source == "speech")
    return [words for speaker, colon, words in turns if colon and fold(speaker) == fold(name)]


def _only_raised_it(name: str, line: Finding, near: Sequence[Finding]) -> bool:
    """A small model gives "the fence needs paint" to whoever says so. In English, code can tell."""
    if line.footage.video.language != "en" or not _said_by(name, [line]):
        return False
    said, *later = _said_by(name, near[near.index(line) :])
    return not (_ONESELF.search(said) or any(map(_TAKES_IT_ON.search, later)))


def _runs(lines: Sequence[Finding]) -> Iterator[tuple[Finding, ...]]:
    """Each line, and each with the next, since subtitles break in the middle of a sentence."""
    return (tuple(lines[first : first + count]) for count in (1, 2) for first in range(len(lines)))


def _is_near(line: Finding, own: Sequence[Finding], window: Sequence[Finding]) -> bool:
    return any(
        abs(window.index(line) - window.index(other)) <= config.REACH_LINES
        and line.span.meets(other.span.widened(config.REACH_S))
        for other in own
    )


def _holds(lines: Sequence[Finding], text: str) -> bool:
    return _is_in(text, _words(lines), config.GROUNDED_SHARE)


def _is_in(text: str, words: str, least_share: float) -> bool:
    """Enough of its words, and every one of its figures and addresses."""
    return (
        coverage(text, words) >= least_share
        and not missing_words((word for word in asked_words(text) if any(map(str.isdigit, word))), words)
        and all(letters(address) in letters(words) for address in _ADDRESS.findall(text))
    )


def _words(lines: Iterable[Finding]) -> str:
    return "\n".join(line.text for line in lines)


def _quoted_part(line: Finding, values: Sequence[Value]) -> str:
    """Of a screenful, only the lines that hold the values best."""
    parts = line.text.splitlines()
    if line.source != "text" or len(parts) < 2:
        return _words([line])
    best: list[str] = []
    for text in (str(value) for value in values if value is not None):
        if _holds([line], text) and not _is_in(text, "\n".join(best), 1.0):
            best += _best_parts(text, parts)
    return "\n".join(part for part in parts if part in best or not best)


def _best_parts(text: str, parts: Sequence[str]) -> Sequence[str]:
    """A line, or a few in a row where the text wraps."""
    runs = (parts[first : first + count] for count in (1, 2, 3) for first in range(len(parts)))
    return max(
        runs, key=lambda run: (coverage(text, " ".join(run)), -len(run), _plain(text) in _plain(run[0]))
    )


def merged(found: Iterable[Candidate]) -> list[Candidate]:
    """Windows overlap and speakers recap, so a row may come several times, each time with some values."""
    kept: list[Candidate] = []
    for later in found:
        place = next((place for place, earlier in enumerate(kept) if _is_same(earlier, later)), None)
        if place is None:
            kept.append(later)
        else:
            kept[place] = _filled_in(kept[place], later)
    return kept


def _is_same(earlier: Candidate, later: Candidate) -> bool:
    """Speech may be put in fewer words. What is written, such as a command, must be the very same."""
    is_reread = earlier.window != later.window and not {*earlier.own_lines}.isdisjoint(later.own_lines)
    first, other_first = str(earlier.values[0]), str(later.values[0])
    is_equal = _plain(first) == _plain(other_first)
    if is_equal and is_reread:
        return True
    pairs = [pair for pair in zip(earlier.values[1:], later.values[1:], strict=True) if None not in pair]
    may_be_same = is_equal or (later.is_spoken and bool(pairs or is_reread) and _agree(first, other_first))
    return may_be_same and all(_agree(str(one), str(other)) for one, other in pairs)


@lru_cache(4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM_LETTERS] for word in asked_words(text))


@lru_cache(4096)
def _plain(text: str) -> str:
    """Without case, spaces, a shell's prompt and a full stop."""
    return "".join(fold(text).split()).strip("$>.")


def _agree(text: str, other: str) -> bool:
    """Whether one says no more than the other does."""
    if _stems(text).isdisjoint(_stems(other)):  # much quicker, and every row is compared with every other
        return _plain(text) == _plain(other)
    return _is_in(text, other, config.SAME_ROW_SHARE) or _is_in(other, text, config.SAME_ROW_SHARE)


def _filled_in(earlier: Candidate, later: Candidate) -> Candidate:
    values = tuple(
        other if value is None else value for value, other in zip(earlier.values, later.values, strict=True)
    )
    if {*earlier.own_lines} & {*later.own_lines} and len(str(later.values[0])) > len(str(values[0])):
        values = (later.values[0], *values[1:])  # the fuller wording
    if values == earlier.values:
        return earlier
    lines = timeline.in_time_order(dict.fromkeys([*earlier.lines, *later.lines]))
    return replace(earlier, values=values, lines=tuple(lines))
