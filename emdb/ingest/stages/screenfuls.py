"""Joins readings of the screen into spans that show one screenful."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise
from statistics import mode

from emdb.config import text as config
from emdb.models.roles import Writing
from emdb.schemas.footage import Box, Cue

Reading = tuple[float, list[Writing]]  # since when these lines show

_TIME_OF_DAY = re.compile(r"(?<![\d:])(\d{1,2}):(\d\d)(?::(\d\d))?")
_WORD = re.compile(r"[^\W\d]{4,}|[\u3040-\u9fff]{2,}")
_SENSE = re.compile(r"(?<=\d)\.(?=\d)|(?<!\w)-(?=\d)|[\w%$€£<>+\u0300-\u036f\u0900-\u0eff]")
_DAY_S = 86_400


@dataclass
class _Screenful:
    start_s: float
    clocks: list[Writing]  # as they stood at the start
    readings: list[list[Writing]] = field(default_factory=list)  # without the clocks

    @property
    def text(self) -> str:
        """OCR errors vary between frames, so the most frequent reading is most likely right."""
        full = (lines for lines in self.readings if len(lines) >= len(self.readings[0]))
        return mode("\n".join(in_reading_order([*self.clocks, *lines])) for lines in full)

    def goes_on(self, time_s: float, clocks: list[Writing], lines: list[Writing]) -> bool:
        first = self.readings[0]
        if _words(clocks) and _words(self.clocks) and not _is_alike(_words(self.clocks), _words(clocks)):
            return False
        if not first and not lines:
            is_captioned = bool(_WORD.search(" ".join(clock.text for clock in clocks)))
            is_due = time_s - self.start_s >= config.LONE_CLOCK_S and not is_captioned
            return bool(clocks) == bool(self.clocks) and not (clocks and is_due)
        enough = len(_letters(*lines)) >= config.SAME_SCREEN_SHARE * len(_letters(*first))
        return enough and all(_is_among(line, first) for line in lines)


def merge_readings(readings: Sequence[Reading], end_s: float) -> list[Cue]:
    """A new line, word or figure starts another span, but a clock's tick does not."""
    ticking = _clock_lines(readings)
    screens: list[_Screenful] = []
    for (start_s, lines), places in zip(readings, ticking, strict=True):
        clocks = [line for place, line in enumerate(lines) if place in places]
        others = [line for place, line in enumerate(lines) if place not in places]
        if not screens or not screens[-1].goes_on(start_s, clocks, others):
            screens.append(_Screenful(start_s, clocks))
        screens[-1].readings.append(others)
    spans_s = pairwise([*(screen.start_s for screen in screens), end_s])
    return [Cue(*span, screen.text) for span, screen in zip(spans_s, screens, strict=True) if screen.text]


def in_reading_order(lines: Sequence[Writing]) -> list[str]:
    """Top to bottom; boxes side by side form one line."""
    rows: list[list[Writing]] = []
    for line in sorted(lines, key=lambda line: line.box.top + line.box.bottom):
        if rows and _are_level(rows[-1][0].box, line.box):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [" ".join(line.text for line in sorted(row, key=lambda line: line.box.left)) for row in rows]


def _clock_lines(readings: Sequence[Reading]) -> list[set[int]]:
    """For each reading, which of its lines are clocks or counters."""
    trails: list[list[tuple[int, int]]] = []  # each follows one line, ignoring its digits
    live: list[list[tuple[int, int]]] = []

    def line_at(step: tuple[int, int]) -> Writing:
        return readings[step[0]][1][step[1]]

    for number, (_, lines) in enumerate(readings):
        live = [trail for trail in live if number - trail[-1][0] <= config.TICKING_READINGS]
        for place, line in enumerate(lines):
            if _digits(line):
                trail = next(
                    (open_trail for open_trail in live if _is_same_field(line_at(open_trail[-1]), line)), None
                )
                if trail is None:
                    trails.append(trail := [])
                    live.append(trail)
                trail.append((number, place))
    ticking: list[set[int]] = [set() for _ in readings]
    for trail in trails:
        if _is_clock([(readings[step[0]][0], line_at(step)) for step in trail]):
            for number, place in trail:
                ticking[number].add(place)
    return ticking


def _is_same_field(first: Writing, second: Writing) -> bool:
    if not first.box.shares_a_place(second.box):
        return False
    words = _words([first]), _words([second])
    return _misread_letters(*words) <= config.MAX_SLIP_LETTERS


def _is_clock(trail: list[tuple[float, Writing]]) -> bool:
    """It changes by the second, or it is a bare time that keeps step with the video."""
    run = 1
    for (before_s, before), (after_s, after) in pairwise(trail):
        differs = _digits(before) != _digits(after)
        if differs and _keeps_time(before.text, after.text, after_s - before_s):
            return True
        run = run + 1 if differs and not after.is_still else 1
        if run >= config.TICKING_READINGS:
            return True
    return False


def _keeps_time(before: str, after: str, elapsed_s: float) -> bool:
    earlier, later = _TIME_OF_DAY.search(before), _TIME_OF_DAY.search(after)
    if not earlier or not later:
        return False
    hours, minutes, seconds = (
        int(b or 0) - int(a or 0) for a, b in zip(earlier.groups(), later.groups(), strict=True)
    )
    if later[3]:
        return abs((3600 * hours + 60 * minutes + seconds) % _DAY_S - elapsed_s) <= config.GAP_S
    return 60 * hours + minutes == 1 and not _WORD.search(after)  # "Leaves at 10:46" is no clock


def _is_among(line: Writing, known: list[Writing]) -> bool:
    """A line that holds still is read the same each time. Over a moving picture, allow OCR errors."""
    shown = _letters(line)
    for other in known:
        if shown == _letters(other):
            return True
        is_exact = line.is_still and other.is_still and line.box.shares_a_place(other.box)
        if not is_exact and _digits(other) == _digits(line) and _is_alike(_letters(other), shown):
            return True
    # The detector may merge or split a row's boxes, and a person may hide its end.
    if any(_has_lost_a_word(other, line) for other in known):
        return False
    return any(shown in _letters_of(row) for row in in_reading_order(known))


def _has_lost_a_word(before: Writing, after: Writing) -> bool:
    is_rewritten = before.is_still and after.is_still and before.box.shares_a_place(after.box)
    lost = len(_letters(before)) - len(_letters(after))
    return is_rewritten and config.MAX_SLIP_LETTERS < lost < len(_letters(after))


def _is_alike(first: str, second: str) -> bool:
    is_near = SequenceMatcher(None, first, second).ratio() >= config.SAME_LINE_RATIO
    return is_near and _misread_letters(first, second) <= config.MAX_SLIP_LETTERS


def _misread_letters(first: str, second: str) -> int:
    edits = SequenceMatcher(None, first, second).get_opcodes()
    return sum(max(stop - start, end - begin) for kind, start, stop, begin, end in edits if kind != "equal")


def _are_level(first: Box, second: Box) -> bool:
    return abs(first.top + first.bottom - second.top - second.bottom) < min(first.height, second.height)


def _letters(*lines: Writing) -> str:
    return _letters_of("".join(line.text for line in lines))


def _letters_of(text: str) -> str:
    """The text without spaces or punctuation, except within a number such as -1.5%."""
    return "".join(_SENSE.findall(text.casefold()))


def _words(lines: list[Writing]) -> str:
    return "".join(filter(str.isalpha, _letters(*lines)))


def _digits(line: Writing) -> str:
    return "".join(filter(str.isdigit, line.text))
