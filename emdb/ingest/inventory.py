"""Tells what each file is to the database: known, moved, copied, replaced or new."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.errors import MediaError
from emdb.ingest.unsettled import is_unfinished_copy
from emdb.library.naming import new_id
from emdb.media.finding.discover import content_hash
from emdb.media.probe import probe
from emdb.schemas.footage import VideoRecord
from emdb.schemas.results import Ingested, Video
from emdb.text.files import printable_name, real_path

if TYPE_CHECKING:
    from emdb.store.store import Store


@dataclass(frozen=True)
class Arrival:
    """A file and the record of its content, which for new content is not stored yet."""

    path: str
    record: VideoRecord
    replaces: str | None = None  # the hash of what lay at this path before
    is_moved: bool = False
    copy_modified_ns: int | None = None  # a copy has a time of its own

    @property
    def is_copy(self) -> bool:
        return Path(self.path) != real_path(self.record.video.path)


class Inventory:
    """A view of the videos table that holds while the ingest lock does."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_hash = {record.video.content_hash: record for record in store.ledger.records()}
        self._by_path = {_path_of(record): record for record in self._by_hash.values()}
        self._ids = {record.video.video_id for record in self._by_hash.values()}

    def count_unfinished(self, files: Sequence[Path]) -> int:
        """Going by their paths alone."""
        records = (self._by_path.get(str(file)) for file in files)
        return sum(record is None or record.video.status != "ready" for record in records)

    def entries(self, files: Sequence[Path]) -> Iterator[Arrival | Ingested]:
        """An entry, or a failure, for each file. Files are hashed one by one, as they are asked for.

        Files that were overwritten come last: what they held may turn up under another name first.
        """
        overwritten = {file for file in files if (old := self._by_path.get(str(file))) and not is_intact(old)}
        for file in files:
            if file not in overwritten:
                yield self._settle(self._identify(file))
        yield from map(self._settle, [self._identify(file) for file in files if file in overwritten])

    def _identify(self, file: Path) -> Arrival | Ingested:
        path = str(file)
        if (record := self._by_path.get(path)) and is_intact(record):
            return Arrival(path, record)
        try:
            found = probe(file)
            stat = file.stat()  # before hashing, so that a file still being written is read again next time
            digest = content_hash(file, stat.st_size)
        except MediaError as error:
            return Ingested(path, "failed", error=str(error))
        except OSError as error:
            return Ingested(path, "failed", error=f"{printable_name(file)} cannot be read: {error.strerror}")
        record = self._by_hash.get(digest)
        if record is None:
            video = Video(
                "",
                path,
                digest,
                found.duration_s,
                found.width,
                found.height,
                found.has_audio,
                "partial",
                found.warning,
            )
            return Arrival(path, VideoRecord(video, stat.st_size, stat.st_mtime_ns))
        if is_intact(record):
            return Arrival(path, record, copy_modified_ns=stat.st_mtime_ns)
        moved = self._move(record, path, stat.st_size, stat.st_mtime_ns)
        return Arrival(path, moved, is_moved=_path_of(record) != path)

    def _move(self, record: VideoRecord, path: str, size_bytes: int, modified_ns: int) -> VideoRecord:
        if self._by_path.get(_path_of(record)) is record:
            del self._by_path[_path_of(record)]
        stored = self._store.ledger.record(record.video.content_hash) or record  # its marks may have advanced
        moved = replace(
            stored, video=replace(stored.video, path=path), size_bytes=size_bytes, modified_ns=modified_ns
        )
        self._store.ledger.put_record(moved)
        self._by_hash[moved.video.content_hash] = moved
        return moved

    def _settle(self, entry: Arrival | Ingested) -> Arrival | Ingested:
        """Note what the file displaces, and give new content its id."""
        if isinstance(entry, Ingested):
            return entry
        digest = entry.record.video.content_hash
        old = self._by_path.get(entry.path)
        if old and old.video.content_hash == digest:
            old = None
        if digest not in self._by_hash:
            if old and is_unfinished_copy(self._store, old, entry.record):
                error = (
                    f"{printable_name(Path(entry.path))} is cut off, so the video that it held is kept; "
                    f"finish copying it, or forget {old.video.video_id} and ingest it again"
                )
                return Ingested(entry.path, "failed", error=error)
            video_id = old.video.video_id if old else new_id(Path(entry.path).stem, self._ids)
            self._ids.add(video_id)
            video = replace(entry.record.video, video_id=video_id, tags=old.video.tags if old else ())
            self._by_hash[digest] = replace(entry.record, video=video)
        return replace(entry, record=self._by_hash[digest], replaces=old.video.content_hash if old else None)


def _path_of(record: VideoRecord) -> str:
    return str(real_path(record.video.path))


def is_intact(record: VideoRecord) -> bool:
    try:
        stat = real_path(record.video.path).stat()
    except OSError:
        return False
    return (stat.st_size, stat.st_mtime_ns) == (record.size_bytes, record.modified_ns)
