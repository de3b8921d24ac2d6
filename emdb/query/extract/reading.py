"""Rows from a video's words. The model reads the timeline a window at a time."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeVar

from emdb.config import extract as config
from emdb.query.extract import prompts
from emdb.query.extract.fields import Field, Table
from emdb.query.extract.grounding import Candidate, candidates, leads_with_speakers, merged
from emdb.query.extract.plan import Plan, plan_rows
from emdb.query.extract.replies import NotStored, Replies, json_array
from emdb.query.extract.rows import Row
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.query.memory import timeline
from emdb.text.timecodes import format_span
from emdb.text.words import letters

Window = Sequence[Finding]
Item = TypeVar("Item")

log = logging.getLogger(__name__)


def read_rows(
    replies: Replies, plan: Plan, lines: Sequence[Finding], workers: int, report: Callable[[float], None]
) -> list[Row]:
    budget = replies.library.models.budget("answerer")
    every = list(windows(lines, int(config.WINDOW_ROOM * budget.context_chars)))
    step, max_tokens = config.WINDOWS_AT_ONCE * workers, config.REPLY_ROOM * budget.reply_tokens
    found: list[Candidate] = []
    names = [letters(field.name) for field in plan.table.fields]
    lead = names.index(letters(plan.subject)) if letters(plan.subject) in names else 0
    with suppress(NotStored):  # which leaves the rows so far
        plan = _led_by(lead, plan)
        opening = [*_candidates(replies, plan, every[:step], max_tokens)]
        if not lead and names[1:] and leads_with_speakers(opening):
            # Asked for the name first, a small model writes whoever is speaking, and then makes up the rest.
            lead = 1
            plan = plan_rows(replies, _led_by(lead, plan).table)
            opening = [*_candidates(replies, plan, every[:step], max_tokens)]
        for first in range(0, len(every), step):
            batch = every[first : first + step]
            read = _candidates(replies, plan, batch, max_tokens) if first else opening
            found += _confirmed(replies, plan, merged(read))
            report(batch[-1][-1].span.end_s)
    rows = (candidate.row for candidate in merged(found))
    return [replace(row, values=_swapped(lead, row.values)) for row in rows]


def lines_of(footage: Footage, seen: Sequence[Finding] = ()) -> list[Finding]:
    """The timeline with each spoken line apart, so that a row gets that line's time."""
    cues = (cue for cue in footage.words_in(footage.span, "speech") if not timeline.is_loop(cue.text))
    rest = (entry for entry in timeline.read(footage, footage.span, seen) if entry.source != "speech")
    return timeline.in_time_order([*(timeline.spoken(footage, [cue]) for cue in cues), *rest])


def windows(lines: Sequence[Finding], most_bytes: int) -> Iterator[Window]:
    """Every line is in one, however long it is."""
    window: list[Finding] = []
    pieces = (piece for line in lines for piece in _pieces(line, most_bytes))
    for _, part in groupby(pieces, lambda line: line.span.start_s // config.WINDOW_BREAK_S):
        for place, line in enumerate(part):
            if window and (place == 0 or timeline.size_bytes([*window, line]) > most_bytes):
                yield window
                shared = window[1:][-config.OVERLAP_LINES :]
                window = shared if timeline.size_bytes([*shared, line]) <= most_bytes else []
            window.append(line)
    if window:
        yield window


def _led_by(place: int, plan: Plan) -> Plan:
    """With that field first, as the one that a row must have."""
    return replace(plan, table=replace(plan.table, fields=_swapped(place, plan.table.fields)))


def _swapped(place: int, items: Sequence[Item]) -> tuple[Item, ...]:
    swapped = list(items)
    swapped[0], swapped[place] = items[place], items[0]
    return tuple(swapped)


def _pieces(entry: Finding, most_bytes: int) -> list[Finding]:
    """A full screen is cut between its lines."""
    lines = entry.text.splitlines()
    if len(lines) < 2 or timeline.size_bytes([entry]) <= most_bytes:
        return [entry]
    halves = (replace(entry, text="\n".join(half)) for half in _in_two(lines))
    return [piece for half in halves for piece in _pieces(half, most_bytes)]


def _candidates(
    replies: Replies, plan: Plan, batch: Sequence[Window], max_tokens: int
) -> Iterator[Candidate]:
    """A window whose rows do not fit in one reply is read again in halves."""
    table = plan.table
    asked = [(prompts.rows(table, map(timeline.untimed_line, window)), _span(window)) for window in batch]
    halves: list[Window] = []
    for window, reply in zip(batch, replies.to(asked, prompts.ROWS, _schema(table), max_tokens), strict=True):
        if (given := json_array(reply)) is not None:
            yield from candidates(plan, given, window)
        elif parts := _halves(window):
            halves += parts
        else:
            where = f"{window[0].footage.video.video_id} at {format_span(*_span(window))}"
            log.warning("the model gave no whole list of rows for %s, so some may be missing", where)
    if halves:
        yield from _candidates(replies, plan, halves, max_tokens)


def _confirmed(replies: Replies, plan: Plan, read: Sequence[Candidate]) -> list[Candidate]:
    """A small model pads its list with remarks. Shown one alone, it is less sure that it is a row."""
    asked = [
        (prompts.is_row(plan.subject, map(timeline.untimed_line, row.own_words)), _span(row.own_lines))
        for row in read
    ]
    return [
        row
        for row, chance in zip(read, replies.chances_of_yes(asked), strict=True)
        if chance >= (config.LEAST_SPOKEN_CHANCE if row.is_spoken else config.LEAST_CHANCE)
    ]


def _halves(window: Window) -> list[Window]:
    """None of a lone line. A screenful has lines of its own."""
    if len(window) > 1:
        return [*_in_two(window)]
    lines = window[0].text.splitlines()
    return [[replace(window[0], text="\n".join(half))] for half in _in_two(lines)] if lines[1:] else []


def _in_two(items: Sequence[Item]) -> tuple[Sequence[Item], Sequence[Item]]:
    return items[: len(items) // 2], items[len(items) // 2 :]


def _span(window: Window) -> Span:
    return Span(window[0].span.start_s, max(line.span.end_s for line in window))


def _schema(table: Table) -> dict[str, Any]:
    properties = {field.name: _value_schema(field) for field in table.fields}
    row = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "array", "items": {**row, "additionalProperties": False}}


def _value_schema(field: Field) -> dict[str, Any]:
    """A number is copied as words, so that it can be checked against the video."""
    if field.choices:
        return {"enum": [*field.choices, None]}
    return {"anyOf": [{"type": "boolean" if field.type == "boolean" else "string"}, {"type": "null"}]}
