"""Notices a file that changes while it is being read."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from emdb.errors import MediaError
from emdb.media.finding.fingerprint import content_hash
from emdb.schemas.footage import VideoRecord
from emdb.text.files import printable_name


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
        is_still_growing = has_grown and stat.st_ino == self._growing_inode  # avoids hashing at every chunk
        size_bytes, digest = self._record.size_bytes, self._record.fingerprint.file_hash
        if not is_still_growing and content_hash(self._path, size_bytes) != digest:
            return False
        self._stamp, self._growing_inode = stamp, stat.st_ino if has_grown else None
        return True
