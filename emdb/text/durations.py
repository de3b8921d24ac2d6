"""Lengths of time as people type them: 7d, 36h, 1h30m or 90 minutes."""

import re
import unicodedata
from datetime import timedelta

from emdb.errors import InputError

_UNITS_S = {
    name: seconds
    for names, seconds in {
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }.items()
    for name in names.split()
}
_PART = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*", re.ASCII)


def parse_duration(duration: str | timedelta) -> float:
    """Seconds. A bare number is refused, since 7 could be meant as days and taken as seconds."""
    if isinstance(duration, timedelta):
        seconds = duration.total_seconds()
    else:
        typed = unicodedata.normalize("NFKC", str(duration)).strip().lower()
        parts = _PART.findall(typed)
        if not parts or _PART.sub("", typed) or any(unit not in _UNITS_S for _, unit in parts):
            raise InputError("a duration is a number with a unit, like 7d, 12h, 30m or 90s")
        seconds = sum(float(count) * _UNITS_S[unit] for count, unit in parts)
    if seconds <= 0:
        raise InputError("a duration must be more than zero")
    return seconds
