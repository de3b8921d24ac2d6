"""Choosing videos by folder, tag and recording date."""

from __future__ import annotations

import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cached_property
from pathlib import Path

from emdb.config.limits import MAX_TAG_CHARS, MAX_TAGS
from emdb.errors import InputError
from emdb.schemas.results import Video
from emdb.text.files import real_path

When = date | datetime | str

_PERIOD = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d.*", re.ASCII)

log = logging.getLogger(__name__)


def filtered(
    videos: Sequence[Video],
    folder: str | os.PathLike[str] | None,
    tags: Sequence[str],
    since: When | None,
    until: When | None,
) -> list[Video]:
    kept = with_tags(videos, tags)
    if folder is not None:
        kept = Folders(kept).videos_in(folder)
    if (since, until) != (None, None):
        kept = recorded_within(kept, since, until)
    if not kept:
        log.warning("no video passes the filters; `emdb list` shows them all")
    return kept


class Folders:
    """Videos by the paths that they were ingested from. Each path is resolved only once."""

    def __init__(self, videos: Iterable[Video]) -> None:
        self._videos = [video for video in videos if not video.is_stream]

    def videos_in(self, folder: str | os.PathLike[str]) -> list[Video]:
        """At any depth; the folder need not be there now."""
        try:
            if not os.fspath(folder):
                raise ValueError("as a path, this would be the current folder")
            path = Path(folder).expanduser().absolute()
            real = path.resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(f"{os.fspath(folder)!r} is not the name of a folder") from error
        as_given, as_resolved = self._places
        return [
            self._videos[place] for place in sorted({*as_given.get(path, ()), *as_resolved.get(real, ())})
        ]

    @cached_property
    def _places(self) -> tuple[dict[Path, list[int]], dict[Path, list[int]]]:
        """By folder, the places among the videos of those in it: without following links, and with."""
        as_given, as_resolved = defaultdict(list), defaultdict(list)
        for place, video in enumerate(self._videos):
            file = real_path(video.path)
            for folder in file.parents:
                as_given[folder].append(place)
            for folder in Path(os.path.realpath(file)).parents:
                as_resolved[folder].append(place)
        return as_given, as_resolved


def video_or_folder(folders: Folders, name: str, find: Callable[[str], Video]) -> list[Video]:
    """The video of that name, or those from the folder of that name. An id is never taken for a folder."""
    try:
        named = find(name)
    except InputError:
        if name and (inside := folders.videos_in(name)):
            if not Path(name).expanduser().resolve().name:  # as `"$UNSET/"` gives
                raise InputError(f"{name!r} is the root of the file system; name a folder in it") from None
            return inside
        raise
    if named.video_id != name and folders.videos_in(name) not in ([], [named]):
        raise InputError(f"{name!r} could be {named.video_id} or a folder; give that id, or {name}{os.sep}")
    return [named]


def checked_tags(tags: str | Iterable[str]) -> list[str]:
    tidied = []
    for tag in [tags] if isinstance(tags, str) else tags:
        text = " ".join(unicodedata.normalize("NFC", tag).split()) if isinstance(tag, str) else ""
        if not 0 < len(text) <= MAX_TAG_CHARS or any(unicodedata.category(c) in ("Cc", "Cs") for c in text):
            raise InputError(f"{tag!r:.40} is not a tag; give 1 to {MAX_TAG_CHARS} printable characters")
        tidied.append(text)
    return tidied


def retagged(tags: Sequence[str], changes: Sequence[str], remove: bool) -> tuple[str, ...]:
    """In alphabetical order. Tags are compared without case, and the first spelling is kept."""
    by_key = {tag.casefold(): tag for tag in reversed([*tags, *changes])}
    kept = by_key.keys() - _keys(changes if remove else ())
    if len(kept) > MAX_TAGS:
        raise InputError(f"a video takes up to {MAX_TAGS} tags; remove some")
    return tuple(by_key[key] for key in sorted(kept))


def period(when: When) -> tuple[datetime, datetime]:
    """The first and last instant of a year, month or day; an instant is both."""
    if isinstance(when, datetime):
        return when, when
    text = str(when).strip()
    with suppress(ValueError):
        if _INSTANT.fullmatch(text):
            return period(datetime.fromisoformat(text))
        if parts := _PERIOD.fullmatch(text):
            year, month, day = parts.groups()
            first = last = date(int(year), int(month or 1), int(day or 1))
            if not month or (month == "12" and not day):
                last = date(first.year, 12, 31)
            elif not day:
                last = date(first.year, first.month + 1, 1) - timedelta(days=1)
            return datetime.combine(first, time.min), datetime.combine(last, time.max)
    raise InputError(
        f"{text!r:.40} is not a date; write it like 2024, 2024-05, 2024-05-17 or 2024-05-17T14:30"
    )


def with_tags(videos: Iterable[Video], tags: str | Iterable[str]) -> list[Video]:
    """Those that have every one of `tags`."""
    wanted = _keys(checked_tags(tags))
    return [video for video in videos if wanted <= _keys(video.tags)]


def recorded_within(videos: Sequence[Video], since: When | None, until: When | None) -> list[Video]:
    """Both ends count. A bound with no time zone is compared with each recording's `wall_clock`."""
    first = datetime.min if since is None else period(since)[0]
    last = datetime.max if until is None else period(until)[1]
    if (first.tzinfo is None) == (last.tzinfo is None) and last < first:
        raise InputError(f"until ({until}) is earlier than since ({since}); swap them")
    if undated := sum(video.recorded_at is None for video in videos):
        log.warning("left out for having no recording date: %d of %d videos", undated, len(videos))
    return [
        video
        for video in videos
        if (at := video.clock_time(video.kept_from_s) or video.recorded_at)
        and first <= _on_clock_of(first, video.clock_time(video.duration_s) or at)
        and _on_clock_of(last, at) <= last
    ]


def wall_clock(recorded_at: datetime) -> datetime:
    """A recording's time in its own zone; in this machine's, if the file gives only UTC, as most do.

    Midnight exactly is a date without a time, which must not move to the day before.
    """
    if recorded_at.utcoffset() or recorded_at.time() == time.min:
        return recorded_at
    try:
        return recorded_at.astimezone()
    except OSError:  # Windows knows no local time before 1970
        return recorded_at


def _on_clock_of(bound: datetime, recorded_at: datetime) -> datetime:
    return recorded_at if bound.tzinfo else wall_clock(recorded_at).replace(tzinfo=None)


def _keys(tags: Iterable[str]) -> set[str]:
    return {tag.casefold() for tag in tags}
