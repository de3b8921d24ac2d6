"""Clock times in a text, such as 12:30. No other part of a question is read by code."""

from __future__ import annotations

import re
import unicodedata

from emdb.config.ask import INSTANT_S
from emdb.query.findings import Span
from emdb.text.timecodes import parse_time

_CLOCK = re.compile(
    r"(?<![0-9:.])(?:[0-9]{1,6}:[0-5][0-9]|[0-9]{1,3}):[0-5][0-9](?:\.[0-9]+)?(?![0-9]|:[0-9])"
)


def clock_times(text: str) -> list[float]:
    return [parse_time(time) for time in _CLOCK.findall(unicodedata.normalize("NFKC", text))]


def named_span(text: str, bounds: Span) -> Span | None:
    """From the earliest time to the latest. None if it lies outside the bounds, as a time of day may."""
    if not (times_s := clock_times(text)):
        return None
    span = Span(min(times_s), max(times_s))
    span = span if span.length_s else span.widened(INSTANT_S)
    return span.within(bounds) if span.meets(bounds) else None
