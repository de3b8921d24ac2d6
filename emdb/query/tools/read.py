"""`read`: the speech and screen text of a span, in order, without repeats."""

from __future__ import annotations

import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from emdb.config.ask import PASSAGE_PAUSE_S, PASSAGE_WORDS
from emdb.config.text import SAME_LINE_RATIO
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.schemas.footage import Passage
from emdb.text.words import length_in_words, letters

_RECENT_LINES = 60  # that a line is compared with for slips; exact repeats are known from any distance
_LOOP_COMPRESSION = 2.4  # Whisper's own sign of a transcript that loops


def read(footage: Footage, span: Span) -> list[Finding]:
    return sorted([*read_speech(footage, span), *read_screen(footage, span)], key=lambda one: one.span)


def read_speech(footage: Footage, span: Span) -> Iterator[Finding]:
    """Passages that do not overlap."""
    lines = [line for line in footage.words_in(span, "speech") if not is_loop(line.text)]
    first = 0
    while first < len(lines):
        run = spoken_run(lines, first)
        yield spoken(footage, lines[run.start : run.stop])
        first = run.stop


def read_screen(footage: Footage, span: Span) -> Iterator[Finding]:
    """For each screenful, the lines that were not on screen before."""
    seen: set[str] = set()
    recent: deque[str] = deque(maxlen=_RECENT_LINES)
    for screen in footage.words_in(span, "text"):
        new = []
        for line in screen.text.splitlines():
            key = letters(line)
            same_figures = [other for other in recent if _figures(other) == _figures(key)]
            if key not in seen and not get_close_matches(key, same_figures, 1, SAME_LINE_RATIO):
                new.append(line)
                recent.append(key)
            seen.add(key)
        if new:
            shown = Span(screen.start_s, screen.end_s).within(span)
            yield Finding(footage, shown, shown.start_s, "text", "\n".join(new))


def spoken_run(lines: Sequence[Passage], seed: int, *, both_ways: bool = False) -> range:
    """The lines that make one passage with the seed: those after it, or those around it."""
    first, stop, words = seed, seed + 1, length_in_words(lines[seed].text)
    while True:
        can_go_on = stop < len(lines) and lines[stop].start_s - lines[stop - 1].end_s <= PASSAGE_PAUSE_S
        can_go_back = (
            both_ways and first > 0 and lines[first].start_s - lines[first - 1].end_s <= PASSAGE_PAUSE_S
        )
        # An answer more often follows the words that match than leads to them.
        goes_back = can_go_back and (not can_go_on or 2 * (seed - first) < stop - seed - 1)
        if not (goes_back or can_go_on):
            return range(first, stop)
        words += length_in_words(lines[first - 1 if goes_back else stop].text)
        if words > PASSAGE_WORDS and stop - first > 1:
            return range(first, stop)
        first, stop = (first - 1, stop) if goes_back else (first, stop + 1)


def spoken(footage: Footage, lines: Sequence[Passage]) -> Finding:
    span = Span(lines[0].start_s, lines[-1].end_s)
    return Finding(footage, span, span.start_s, "speech", "\n".join(" ".join(p.text.split()) for p in lines))


def is_loop(text: str) -> bool:
    encoded = text.encode()
    return len(encoded) > _LOOP_COMPRESSION * len(zlib.compress(encoded))


def _figures(line: str) -> str:
    return "".join(filter(str.isdigit, line))
