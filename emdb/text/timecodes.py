"""Times as people read and type them: 1:02:03, 12:30 or 95."""

import re
import unicodedata
from datetime import datetime

from emdb.errors import InputError

_TIMECODE = re.compile(r"\d{1,9}(?::[0-5]?\d){0,2}(?:\.\d+)?", re.ASCII)


def parse_time(text: str) -> float:
    """Seconds. The first field may pass 59, as in 75:30."""
    typed = unicodedata.normalize("NFKC", text).strip()
    if not _TIMECODE.fullmatch(typed):
        raise InputError(f"{text!r} is not a time; write it like 1:02:03, 12:30 or 95")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(typed.split(":"))))


def read_seconds(value: object) -> object:
    """For pydantic: a time that was typed becomes seconds, and anything else is left to it."""
    try:
        return parse_time(value) if isinstance(value, str) else value
    except InputError as error:
        raise ValueError(str(error)) from error  # the only kind that pydantic reports


def format_time(time_s: float) -> str:
    minutes, seconds = divmod(int(time_s), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def format_clock(clock_time: datetime | None) -> str:
    return clock_time.strftime("%Y-%m-%d %H:%M:%S") if clock_time else ""


def format_span(start_s: float, end_s: float) -> str:
    return f"{format_time(start_s)}-{format_time(end_s)}"
