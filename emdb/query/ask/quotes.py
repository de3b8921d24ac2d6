"""Picks the lines of a passage that bear on a question."""

from __future__ import annotations

import re
from dataclasses import replace

from emdb.config.ask import QUOTE_WORDS
from emdb.query.findings import Finding, Span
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
    quote = shortened(joint.join(lines[first:stop]), _CHARS_A_WORD * QUOTE_WORDS)
    return replace(passage, quote=quote, span=_spoken_span(passage, lines[first], lines[stop - 1]))


def _spoken_span(passage: Finding, first: str, last: str) -> Span:
    """So that playing the evidence starts at the quote."""
    spoken = passage.footage.words_in(passage.span, "speech") if passage.source == "speech" else []
    starts_s = [line.start_s for line in spoken if first in " ".join(line.text.split())]
    ends_s = [line.end_s for line in spoken if last in " ".join(line.text.split())]
    return Span(starts_s[0], ends_s[-1]) if starts_s and ends_s and starts_s[0] < ends_s[-1] else passage.span
