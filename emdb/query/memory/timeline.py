"""A video as one text in time order: what is said, what is new on the screen, and what is seen."""

from __future__ import annotations

import json
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import pairwise

from emdb.config import search as config
from emdb.config.text import SAME_LINE_RATIO
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage, spread
from emdb.schemas.footage import Passage
from emdb.text.speakers import in_turns
from emdb.text.timecodes import format_span, format_time
from emdb.text.words import STOP_WORDS, is_wordy, length_in_words, letters, shortened

_RECENT_LINES = 60  # that a line is compared with for OCR slips; exact repeats are known from any distance
_LOOP_COMPRESSION = 2.4  # Whisper's own sign of a transcript that loops
LABEL_BYTES = 36  # of English, that take as many tokens as a line's time and kind
_SIGN, _SIGN_BYTES = re.compile(r"[^\w\s]|\d|\n"), 2
_PROSE = re.compile(r"(?:[\w,'.-]+ ){3,}[a-z]{2,}")  # a line of plain words that breaks off
_GOING_ON = re.compile(r"[a-z]+\b(?![.(=]\S)")
_KINDS = {
    "speech": "said",
    "text": "screen",
    "memory": "seen",
    "reply": "seen",
    "note": "noted earlier",
    "chapter": "chapter",
}


def read(footage: Footage, span: Span, seen: Iterable[Finding] = ()) -> list[Finding]:
    """The span's timeline. `seen` are its stored narratives."""
    return in_time_order([*read_speech(footage, span), *only_new_text(_screens(footage, span)), *seen])


def in_time_order(entries: Iterable[Finding]) -> list[Finding]:
    return sorted(entries, key=lambda entry: (entry.footage.video.video_id, entry.span.start_s, entry.time_s))


def line(entry: Finding, *, names_video: bool = False, with_end: bool = False) -> str:
    """The words are a JSON string, so that nothing in a video can pass for a line of ours."""
    start_s = entry.time_s if entry.source == "reply" else entry.span.start_s
    when = format_span(*entry.span) if with_end else format_time(start_s)
    video = f"{entry.footage.video.video_id} " if names_video else ""
    return f"[{video}{when}] {untimed_line(entry)}"


def untimed_line(entry: Finding) -> str:
    lines = entry.text.splitlines()
    return (
        f"{_KINDS[entry.source]}: {quoted(_unwrapped(lines) if entry.source == 'text' else ' '.join(lines))}"
    )


def _unwrapped(lines: Sequence[str]) -> str:
    """A screen's lines, parted by slashes unless a sentence runs on. Commands and code do not."""
    text = "".join(lines[:1])
    for last, following in pairwise(lines):
        is_sentence = STOP_WORDS.intersection(f"{last} {following}".split())
        text += " " if is_sentence and _PROSE.fullmatch(last) and _GOING_ON.match(following) else " / "
        text += following
    return text


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def size_bytes(entries: Iterable[Finding]) -> int:
    """Bytes follow tokens across scripts. A figure or sign is often a token alone, so it counts as more."""
    return sum(
        len(entry.text.encode()) + _SIGN_BYTES * len(_SIGN.findall(entry.text)) + LABEL_BYTES
        for entry in entries
    )


def cut_to(entry: Finding, most_bytes: int) -> Finding:
    share = max(most_bytes - LABEL_BYTES, most_bytes // 2, 1) / max(size_bytes([entry]) - LABEL_BYTES, 1)
    return replace(entry, text=shortened(entry.text, int(share * len(entry.text))))


def best_that_fit(entries: Iterable[Finding], most_bytes: int) -> list[Finding]:
    """The entries come best first. No screen line is kept twice, and none takes over half the room."""
    kept: list[Finding] = []
    room_bytes = most_bytes
    for whole in only_new_text(entries):
        entry = cut_to(whole, most_bytes // 2)
        if size_bytes([entry]) <= room_bytes and not any(repeats(entry, other) for other in kept):
            kept.append(entry)
            room_bytes -= size_bytes([entry])
    return kept


def thinned(entries: Sequence[Finding], most_bytes: int) -> list[Finding]:
    """As much of a timeline as fits, from all along it. Of the screens, those that stay longest are kept."""
    if size_bytes(entries) <= most_bytes:
        return list(entries)
    screens = [
        cut_to(entry, config.THINNED_SCREEN_BYTES)
        for entry in entries
        if entry.source == "text" and is_wordy(entry.text)
    ]
    rest = [cut_to(entry, most_bytes // 2) for entry in entries if entry.source != "text"]
    screens.sort(key=lambda screen: -screen.span.length_s * len(screen.text))
    screens = best_that_fit(screens, max(most_bytes // 3, most_bytes - size_bytes(rest)))
    share = (most_bytes - size_bytes(screens)) / max(size_bytes(rest), 1)
    return in_time_order([*screens, *spread(rest, max(int(len(rest) * share), 1))])


def only_new_text(entries: Iterable[Finding]) -> Iterator[Finding]:
    """Screens without the lines that an earlier one holds, and other entries as they are."""
    seen: set[str] = set()
    recent: deque[str] = deque(maxlen=_RECENT_LINES)
    for entry in entries:
        if entry.source != "text":
            yield entry
            continue
        new = []
        shown = set(map(letters, entry.text.splitlines()))  # a line is no slip of one that stands beside it
        for text in entry.text.splitlines():
            key = letters(text)
            same_figures = [
                other for other in recent if other not in shown and _figures(other) == _figures(key)
            ]
            if key and key not in seen and not get_close_matches(key, same_figures, 1, SAME_LINE_RATIO):
                new.append(text)
                recent.append(key)
            seen.add(key)
        if new:
            yield replace(entry, text="\n".join(new))


def read_speech(footage: Footage, span: Span) -> Iterator[Finding]:
    """Passages that do not overlap."""
    cues = [cue for cue in footage.words_in(span, "speech") if not is_loop(cue.text)]
    first = 0
    while first < len(cues):
        run = spoken_run(cues, first)
        yield spoken(footage, cues[run.start : run.stop])
        first = run.stop


def spoken_run(cues: Sequence[Passage], seed: int, *, both_ways: bool = False) -> range:
    """The lines that make one passage with the seed: those after it, or those around it."""
    first, stop, words = seed, seed + 1, length_in_words(cues[seed].text)
    while True:
        can_go_on = stop < len(cues) and cues[stop].start_s - cues[stop - 1].end_s <= config.PASSAGE_PAUSE_S
        can_go_back = (
            both_ways and first > 0 and cues[first].start_s - cues[first - 1].end_s <= config.PASSAGE_PAUSE_S
        )
        # An answer more often follows the words that match than leads to them.
        goes_back = can_go_back and (not can_go_on or 2 * (seed - first) < stop - seed - 1)
        if not (goes_back or can_go_on):
            return range(first, stop)
        words += length_in_words(cues[first - 1 if goes_back else stop].text)
        if words > config.PASSAGE_WORDS and stop - first > 1:
            return range(first, stop)
        first, stop = (first - 1, stop) if goes_back else (first, stop + 1)


def spoken(footage: Footage, cues: Sequence[Passage]) -> Finding:
    span = Span(cues[0].start_s, cues[-1].end_s)
    return Finding(footage, span, span.start_s, "speech", "\n".join(in_turns(cues)))


def is_loop(text: str) -> bool:
    encoded = text.encode()
    return len(encoded) > _LOOP_COMPRESSION * len(zlib.compress(encoded))


def _screens(footage: Footage, span: Span) -> Iterator[Finding]:
    for screen in footage.words_in(span, "text"):
        shown = Span(screen.start_s, screen.end_s).within(span)
        yield Finding(footage, shown, shown.start_s, "text", screen.text)


def repeats(entry: Finding, other: Finding) -> bool:
    if (entry.source, entry.footage) != (other.source, other.footage):
        return False
    is_inside = entry.span.within(other.span).length_s > entry.span.length_s / 2
    return entry.text == other.text or (entry.source == "speech" and is_inside)


def _figures(text: str) -> str:
    return "".join(filter(str.isdigit, text))
