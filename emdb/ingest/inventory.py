"""Tells what each file is to the database: known, moved, copied, grown or new.

A video is its content. Nothing that happens to a path removes a video, so several may have had one path.
"""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.config.ingest import MAX_OTHER_PATHS
from emdb.errors import MediaError
from emdb.ingest.forgotten import ForgottenFilter
from emdb.ingest.growth import grown_record
from emdb.library.naming import new_id
from emdb.media.files import refusal
from emdb.media.finding.fingerprint import (
    content_hash,
    has_grown,
    is_start_of,
    take_fingerprint,
    written_as_hashed,
)
from emdb.media.finding.original import is_intact
from emdb.media.probe import is_cut_off, probe
from emdb.schemas.footage import VideoRecord
from emdb.schemas.results import Ingested, Video
from emdb.text.files import printable_name, real_path, storable

if TYPE_CHECKING:
    from emdb.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Arrival:
    """A file and the record of its content, which for a new or grown file is not stored yet."""

    path: str
    record: VideoRecord
    is_moved: bool = False
    has_grown: bool = False
    is_earlier_copy: bool = False  # made before the video's own file grew, so it is never read
    copy_modified_ns: int | None = None  # a copy has a time of its own

    @property
    def is_copy(self) -> bool:
        return Path(self.path) != _file_of(self.record)


class Inventory:
    """A view of the videos table that holds while the ingest lock does."""

    def __init__(self, store: Store, skip_forgotten: bool) -> None:
        self._store = store
        self._forgotten = ForgottenFilter(store.folder.forgotten.all() if skip_forgotten else ())
        self._records: dict[str, VideoRecord] = {}  # by content hash
        self._by_file_hash: dict[str, str] = {}  # content hashes; a video that grew has several file hashes
        self._by_path: dict[Path, set[str]] = defaultdict(set)  # content hashes of videos ever seen there
        self._ids: set[str] = set()
        for record in store.ledger.records():
            self._index(record)

    def count_unfinished(self, files: Sequence[Path]) -> int:
        """Going by their paths alone."""
        return sum(all(record.video.status != "ready" for record in self._at(file)) for file in files)

    def entries(self, files: Sequence[Path]) -> Iterator[Arrival | Ingested]:
        """An entry or a failure for each file that is not passed over. Each is hashed when it is asked for.

        Grown files come first, so that their copies are known as such. Overwritten files come last, because
        what they held may turn up under another name.
        """
        changed = [file for file in files if (known := self._at(file)) and not any(map(is_intact, known))]
        grown = {file for file in changed if any(map(_has_own_file_grown, self._at(file)))}
        overwritten = set(changed) - grown
        for file in sorted(files, key=lambda file: file not in grown):
            if file not in overwritten and (entry := self._identify(file)):
                yield entry
        entries = {file: self._identify(file) for file in changed if file in overwritten}
        for file, entry in entries.items():
            self._keep_displaced(file, entry)
        yield from filter(None, entries.values())

    def _identify(self, file: Path) -> Arrival | Ingested | None:
        if intact := next(filter(is_intact, self._at(file)), None):
            return Arrival(str(file), intact)
        try:
            return None if self._forgotten.is_untouched(file) else self._match(file, _unnamed_record(file))
        except MediaError as error:
            return Ingested(str(file), "failed", error=str(error))
        except OSError as error:
            cause = f"{printable_name(file)} cannot be read: {error.strerror}"
            return Ingested(str(file), "failed", error=cause)

    def _match(self, file: Path, found: VideoRecord) -> Arrival | None:
        """Raises for a stalled copy of a known video."""
        if known_hash := self._by_file_hash.get(found.fingerprint.file_hash):
            return self._match_known(file, found, self._records[known_hash])
        if shorter := [record for record in self._at(file) if _has_own_file_grown(record)]:
            old = max(shorter, key=lambda record: record.size_bytes)
            return Arrival(str(file), self._index(grown_record(self._store, old, found)), has_grown=True)
        if self._forgotten.passes_over(file, found):
            return None
        for record in self._seen_at(file):
            if _is_partial_copy(file, found, record):
                raise _partial_copy_error(file, record)
        video = replace(found.video, video_id=new_id(file.stem, self._ids))
        return Arrival(str(file), self._index(replace(found, video=video)))

    def _match_known(self, file: Path, found: VideoRecord, record: VideoRecord) -> Arrival:
        is_own_file = file == _file_of(record)
        is_earlier = _holds_less(found, record)
        if is_earlier and is_own_file:
            raise _partial_copy_error(file, record)
        if is_earlier or (not is_own_file and _has_own_file_grown(record)):
            return Arrival(str(file), record, is_earlier_copy=True)
        if is_intact(record):
            return Arrival(str(file), record, copy_modified_ns=found.modified_ns)
        moved = self._move(replace(record, fingerprint=found.fingerprint), file, found.modified_ns)
        return Arrival(str(file), moved, is_moved=not is_own_file)

    def _keep_displaced(self, file: Path, entry: Arrival | Ingested | None) -> None:
        """Point the videos that this file used to hold at their copies, where those are still whole."""
        now_there = entry.record.video.content_hash if isinstance(entry, Arrival) else None
        for old in self._at(file):
            if old.video.content_hash == now_there:
                continue
            if copy := _surviving_copy(old):
                self._move(old, *copy)
            elif isinstance(entry, Arrival) and not entry.record.marks_s:
                log.warning(
                    "%s now holds another video; the earlier one is kept as %s until you forget it",
                    printable_name(file),
                    old.video.video_id,
                )

    def _move(self, record: VideoRecord, file: Path, modified_ns: int) -> VideoRecord:
        def moved(stored: VideoRecord) -> VideoRecord:
            video = replace(stored.video, path=str(file))
            placed = replace(stored, video=video, modified_ns=modified_ns, fingerprint=record.fingerprint)
            return with_other_path(placed, stored.video.path)

        # The stored record's marks may have advanced since this inventory was taken.
        return self._index(self._store.ledger.amend(record.video.content_hash, moved) or moved(record))

    def _index(self, record: VideoRecord) -> VideoRecord:
        key = record.video.content_hash
        self._records[key] = record
        self._by_file_hash |= {key: key, record.fingerprint.file_hash: key}
        self._ids.add(record.video.video_id)
        for path in (record.video.path, *record.other_paths):
            self._by_path[real_path(path)].add(key)
        return record

    def _seen_at(self, file: Path) -> list[VideoRecord]:
        return [self._records[key] for key in sorted(self._by_path.get(file, ()))]

    def _at(self, file: Path) -> list[VideoRecord]:
        """The videos whose path this is."""
        return [record for record in self._seen_at(file) if _file_of(record) == file]


def with_other_path(record: VideoRecord, path: str) -> VideoRecord:
    """The record, remembering that its content has been seen at `path` too."""
    paths = dict.fromkeys([*record.other_paths, storable(path)])
    paths.pop(storable(record.video.path), None)
    return replace(record, other_paths=tuple(paths)[-MAX_OTHER_PATHS:])


def _file_of(record: VideoRecord) -> Path:
    return real_path(record.video.path)


def _unnamed_record(file: Path) -> VideoRecord:
    """The record that the file gets if it is new."""
    probed = probe(file)
    status = file.stat()  # before hashing, so that a file still being written is read again next time
    fingerprint = take_fingerprint(file, status.st_size)
    video = Video(
        video_id="",
        path=str(file),
        content_hash=fingerprint.file_hash,
        duration_s=probed.duration_s,
        width=probed.width,
        height=probed.height,
        has_audio=probed.has_audio,
        status="partial",
        warnings=(probed.warning,) if probed.warning else (),
    )
    return VideoRecord(video, status.st_size, status.st_mtime_ns, fingerprint=fingerprint)


def _has_own_file_grown(record: VideoRecord) -> bool:
    try:
        return has_grown(_file_of(record), record.fingerprint, record.size_bytes)
    except MediaError:
        return False


def _holds_less(found: VideoRecord, known: VideoRecord) -> bool:
    if found.fingerprint.file_hash == known.fingerprint.file_hash:
        return False
    return (found.size_bytes, written_as_hashed(found)) < (known.size_bytes, written_as_hashed(known))


def _is_partial_copy(file: Path, found: VideoRecord, known: VideoRecord) -> bool:
    if not _holds_less(found, known):
        return False
    if known.fingerprint.prefix_hashes:
        return is_start_of(found.fingerprint, known.fingerprint)
    return is_cut_off(file)


def _partial_copy_error(file: Path, record: VideoRecord) -> MediaError:
    name = record.video.video_id
    return refusal(
        file, f"is cut off, so {name} is kept as it was; finish copying it, or forget {name} first"
    )


def _surviving_copy(record: VideoRecord) -> tuple[Path, int] | None:
    """A file that still holds the video, and its modification time."""
    for copy in map(real_path, reversed(record.other_paths)):
        with suppress(MediaError, OSError):
            status = copy.stat()
            if status.st_size == record.size_bytes and content_hash(copy) == record.fingerprint.file_hash:
                return copy, status.st_mtime_ns
    return None
