"""A file's metadata: its recording date and chapters."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

from av.container import InputContainer

from emdb.config import details as config
from emdb.media.camcorder_dates import camcorder_dates
from emdb.media.container import open_container, tag_text
from emdb.media.source import Source, read_stream_start
from emdb.schemas.footage import Cue

# Best first. Apple's keeps the time zone and survives an export, which sets creation_time anew.
_DATE_TAGS = ("com.apple.quicktime.creationdate", "date_recorded", "creation_time", "date")
_OFFSET_TAG = "com.samsung.android.utc_offset"  # the zone of a creation_time, which is in UTC
_YEAR_OR_MONTH = re.compile(r"(\d{4})(?:-(\d\d))?", re.ASCII)
_EXIF_DAY = re.compile(r"^(\d{4})[:/](\d\d)[:/](\d\d)", re.ASCII)


@dataclass(frozen=True)
class Header:
    recorded_at: datetime | None
    chapter_marks: tuple[Cue, ...]  # in time order, on the picture's clock


def read_header(path: Path, duration_s: float) -> Header:
    with open_container(path) as container:
        tags = [
            container.metadata,
            *(stream.metadata for stream in container.streams.video or container.streams.audio),
        ]
        origin_s = read_stream_start(path).origin_s if container.chapters() else 0.0
        recorded_at = recording_date(tags, camcorder_dates(Source(container, path)))
        return Header(recorded_at, _chapter_marks(container, origin_s, duration_s))


def recording_date(
    tag_sets: Iterable[Mapping[str, str]], in_stream: Iterable[datetime] = ()
) -> datetime | None:
    """The best date that is no placeholder. A time with no zone is taken as this machine's local time.

    A date in the stream comes first, since a tape's container is dated when it is captured.
    """
    lowered = [{name.lower(): value for name, value in tags.items()} for tags in tag_sets]
    offset = next((tags[_OFFSET_TAG] for tags in lowered if _OFFSET_TAG in tags), "")
    tagged = (_parse_date(tags[name]) for name in _DATE_TAGS for tags in lowered if name in tags)
    dates = (_with_zone(date) for date in chain(in_stream, tagged) if date)
    found = next(filter(_is_believable, dates), None)
    if found and found.tzinfo is UTC:
        with suppress(ValueError):
            return found.astimezone(datetime.strptime(offset.strip(), "%z").tzinfo)
    return found


def _parse_date(text: str) -> datetime | None:
    text = _EXIF_DAY.sub(r"\1-\2-\3", text.strip().removesuffix("UTC").strip())
    if partial := _YEAR_OR_MONTH.fullmatch(text):
        text = f"{partial[1]}-{partial[2] or '01'}-01"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _with_zone(date: datetime) -> datetime:
    if date.tzinfo:
        return date
    try:
        return date.astimezone()
    except (OSError, OverflowError, ValueError):  # outside the years that the system has local time for
        return date.replace(tzinfo=UTC)


def _is_believable(date: datetime) -> bool:
    latest = datetime.now(UTC) + timedelta(days=config.CLOCK_AHEAD_DAYS)
    if date.year < config.EARLIEST_RECORDED_YEAR or date > latest:
        return False
    # An unset clock's date may be shifted by a time zone, into the evening before.
    days = {(date + timedelta(hours=hours)).date().isoformat() for hours in (0, 12 * (date.year < 1980))}
    return days.isdisjoint(config.UNSET_CLOCK_DATES)


def _chapter_marks(container: InputContainer, origin_s: float, duration_s: float) -> tuple[Cue, ...]:
    """Each runs to the next, since many files give starts only."""
    titles: dict[float, str] = {}
    for chapter in container.chapters():
        start_s = round(max(0.0, float(chapter["start"] * (chapter["time_base"] or 0)) - origin_s), 3)
        tags = {name.lower(): value for name, value in chapter["metadata"].items()}
        if start_s < duration_s:
            titles[start_s] = " ".join(tag_text(tags.get("title", "")).split())
    starts_s = sorted(titles)
    spans = zip(starts_s, [*starts_s[1:], duration_s], strict=False)
    return tuple(Cue(start_s, end_s, titles[start_s]) for start_s, end_s in spans)
