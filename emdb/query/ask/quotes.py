"""Picks the lines of a passage that bear on a question."""

from __future__ import annotations

import re
from dataclasses import replace

from emdb.config.ask import QUOTE_WORDS
from emdb.query.findings import Finding, Span
from emdb.schemas.footage import Passage
from emdb.text.speakers import attributed, in_turns
from emdb.text.words import coverage, length_in_words, shortened

_CHARS_A_WORD = 9  # generous, so that only a line with no breaks is cut


def with_quote(passage: Finding, question: str, answer: str = "") -> Finding:
    """Whole neighbouring lines, grown from the one that holds most of the answer, else of the question."""
    lines = [
        part for line in passage.text.splitlines() for part in re.split(r"(?<=\w\w[.!?]) (?=[A-Z])", line)
    ]
    merits = [2 * coverage(answer, line) + coverage(question, line) for line in lines]
    first = max(range(len(lines)), key=merits.__getitem__)
    stop = first + 1
    while first > 0 or stop < len(lines):
        goes_back = first > 0 and (stop == len(lines) or merits[first - 1] > merits[stop])
        wider = (first - 1, stop) if goes_back else (first, stop + 1)
        if length_in_words(" / ".join(lines[slice(*wider)])) > QUOTE_WORDS:
            break
        first, stop = wider
    joint = " " if passage.source == "speech" else "\n"
    opening = _with_its_speaker(passage, lines[first])
    quote = shortened(joint.join([opening, *lines[first + 1 : stop]]), _CHARS_A_WORD * QUOTE_WORDS)
    return replace(passage, quote=quote, span=_spoken_span(passage, lines[first], lines[stop - 1]))


def _with_its_speaker(passage: Finding, words: str) -> str:
    """A passage names a speaker only where they begin."""
    said = _lines_holding(passage, words)
    speaker = said[0].speaker if said else None
    return words if words.startswith(f"{speaker}: ") else attributed(speaker, words)


def _lines_holding(passage: Finding, words: str) -> list[Passage]:
    spoken = passage.footage.words_in(passage.span, "speech") if passage.source == "speech" else []
    return [line for line in spoken if words in in_turns([line])[0]]


def _spoken_span(passage: Finding, first: str, last: str) -> Span:
    """So that playing the evidence starts at the quote."""
    starts_s = [line.start_s for line in _lines_holding(passage, first)]
    ends_s = [line.end_s for line in _lines_holding(passage, last)]
    return Span(starts_s[0], ends_s[-1]) if starts_s and ends_s and starts_s[0] < ends_s[-1] else passage.span
