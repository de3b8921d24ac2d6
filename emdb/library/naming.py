"""A video's id, and the other names that a user may know it by."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Container, Iterator, Sequence
from itertools import chain, count
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from emdb.config.ingest import MAX_ID_CHARS
from emdb.errors import InputError
from emdb.text.addresses import without_secrets
from emdb.text.files import real_path, storable

if TYPE_CHECKING:
    from emdb.schemas.footage import VideoRecord

_NAMED_MATCHES = 5  # in the message for an ambiguous name


def new_id(stem: str, taken: Container[str]) -> str:
    from slugify import slugify

    slug = slugify(stem, allow_unicode=True, max_length=MAX_ID_CHARS, regex_pattern=_gaps(stem)) or "video"
    candidates = chain([slug], (f"{slug}-{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def find_record(records: Sequence[VideoRecord], name: str) -> VideoRecord:
    found = next(filter(None, _matches(records, name)), [])
    if not found:
        advice = "`emdb list` shows them all" if records else "it is empty; run `emdb ingest` first"
        raise InputError(f"no video {without_secrets(name)!r} in the database; {advice}")
    if len(found) > 1:
        ids = ", ".join(record.video.video_id for record in found[:_NAMED_MATCHES])
        more = ", ..." if len(found) > _NAMED_MATCHES else ""
        raise InputError(f"{name!r} could be {ids}{more}; give one of these ids")
    return found[0]


def _gaps(stem: str) -> str:
    """The pattern of word separators. Combining marks are not separators, though `\\w` leaves them out."""
    marks = "".join(
        char
        for char in set(unicodedata.normalize("NFKC", stem).lower())
        if unicodedata.category(char) in ("Mn", "Mc") and "SELECTOR" not in unicodedata.name(char, "")
    )
    return rf"(?:(?![{marks}])[\W_])+" if marks else r"[\W_]+"


def _matches(records: Sequence[VideoRecord], name: str) -> Iterator[list[VideoRecord]]:
    """The matching videos for each way to read the name, most exact first."""
    typed = storable(name)
    if not typed:
        return
    yield [record for record in records if record.video.video_id == typed]
    spellings = _as_path(name)
    yield _now_at_path([record for record in records if record.video.path in spellings])
    if not os.path.isfile(os.path.expanduser(name) if spellings else ""):  # noqa: PTH111, PTH113 (never raise)
        # A name that is an existing file must not match another file of that name.
        composed = set(map(_composed, spellings))
        yield _now_at_path([record for record in records if _composed(record.video.path) in composed])
        is_bare = PurePath(typed).as_posix() == typed != "."  # not so `./talk` or `talk/`
        for key in (_composed, _folded):
            wanted = PurePath(key(typed)).parts
            yield [record for record in records if is_bare and _is_named(key(record.video.path), wanted)]
        yield [record for record in records if _folded(record.video.video_id) == _folded(typed)]
    yield [
        record for record in records if _composed(record.video.video_id).startswith(_composed(typed).lower())
    ]


def _as_path(name: str) -> set[str]:
    try:
        path = Path(name).expanduser()
        return {storable(str(path.absolute())), storable(str(path.resolve()))}
    except (OSError, RuntimeError, ValueError):  # no file can have this name
        return set()


def _now_at_path(records: list[VideoRecord]) -> list[VideoRecord]:
    """Of the videos that have had one path, the one whose file is there now; all of them if none is."""
    return [record for record in records if _is_in_place(record)] or records


def _is_in_place(record: VideoRecord) -> bool:
    try:
        status = real_path(record.video.path).stat()
    except (OSError, ValueError):
        return False
    return (status.st_size, status.st_mtime_ns) == (record.size_bytes, record.modified_ns)


def _is_named(path: str, wanted: tuple[str, ...]) -> bool:
    """With or without its suffix, and after as many of its folders as are given."""
    if not wanted or wanted[-1] not in path:  # avoids parsing most paths
        return False
    file = PurePath(path)
    return wanted in (file.parts[-len(wanted) :], (*file.parent.parts, file.stem)[-len(wanted) :])


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
