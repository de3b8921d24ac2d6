"""Files that are not at rest: a copy that has stalled, or one that changes while it is read."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.config.media import JPEG_SIDE_PX, MAX_SHORTFALL_S
from emdb.errors import MediaError
from emdb.media.finding.discover import content_hash
from emdb.media.pictures.frames import FrameReader
from emdb.media.pictures.images import encode_jpeg, shrink
from emdb.media.probe import is_cut_off
from emdb.schemas.footage import VideoRecord
from emdb.store.lance import col
from emdb.store.tables import of_video
from emdb.text.files import printable_name

if TYPE_CHECKING:
    from emdb.store.store import Store


class HashedFile:
    """Tells whether a file still holds the bytes that were hashed. It may have grown past them."""

    def __init__(self, path: Path, record: VideoRecord, modified_ns: int) -> None:
        self._path = path
        self._record = record
        self._stamp = (record.size_bytes, modified_ns)
        self._growing_inode: int | None = None
        self._fault: str | None = None

    def fault(self) -> str | None:
        """Once there is one it stays, since what was read meanwhile cannot be trusted."""
        with suppress(OSError, MediaError):  # the reader reports a file that it cannot open
            if not self._fault and not self._is_same(self._path.stat()):
                self._fault = f"{printable_name(self._path)} changed while it was being read; ingest it again"
        return self._fault

    def _is_same(self, stat: os.stat_result) -> bool:
        stamp, has_grown = (stat.st_size, stat.st_mtime_ns), stat.st_size > self._stamp[0]
        if stamp == self._stamp:
            return True
        is_still_growing = has_grown and stat.st_ino == self._growing_inode  # spares a hash at every chunk
        size_bytes, digest = self._record.size_bytes, self._record.video.content_hash
        if not is_still_growing and content_hash(self._path, size_bytes) != digest:
            return False
        self._stamp, self._growing_inode = stamp, stat.st_ino if has_grown else None
        return True


def is_unfinished_copy(store: Store, old: VideoRecord, new: VideoRecord) -> bool:
    """Whether what now lies at a video's path is too incomplete to replace it."""
    was_whole = old.video.status == "ready" and "cut off" not in (old.video.warning or "")
    if not was_whole and new.size_bytes > old.size_bytes:
        return False
    with suppress(MediaError):
        verdict = is_cut_off(Path(new.video.path))
        if verdict is None:
            return new.size_bytes < old.size_bytes and _shows_stored_picture(store, old, new)
        return verdict
    return False


def _shows_stored_picture(store: Store, old: VideoRecord, new: VideoRecord) -> bool:
    """The latest that it can, because many videos open on the same black."""
    digest, end_s = old.video.content_hash, max(0.0, new.video.duration_s - MAX_SHORTFALL_S)
    times_s = [time_s for time_s in store.reads.timeline(digest).times_s.tolist() if time_s <= end_s]
    if not times_s:
        return False
    rows = store.ledger.committed("keyframes", ["jpeg"], of_video(digest) & (col("time_s") == times_s[-1]))
    frame = next(iter(FrameReader(Path(new.video.path), times_s[-1])), None)
    return frame is not None and encode_jpeg(shrink(frame.pixels, JPEG_SIDE_PX)) in rows["jpeg"].to_pylist()
