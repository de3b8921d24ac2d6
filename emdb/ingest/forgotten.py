"""Recognises the files of forgotten videos, which `watch` must not add again."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from emdb.media.finding.fingerprint import has_grown, is_start_of, starts_alike
from emdb.schemas.footage import ForgottenFile, VideoRecord
from emdb.store.disk.forgotten import path_hash
from emdb.text.files import printable_name

log = logging.getLogger(__name__)


class ForgottenFilter:
    def __init__(self, files: Iterable[ForgottenFile]) -> None:
        self._hashes: set[str] = set()
        self._by_path: dict[str, list[ForgottenFile]] = defaultdict(list)
        for file in files:
            self._hashes.add(file.fingerprint.file_hash)
            self._by_path[file.path_hash].append(file)

    def is_untouched(self, file: Path) -> bool:
        """Whether it is a forgotten file just as that was left, which takes no hashing to tell."""
        for old in self._by_path.get(path_hash(file), ()):
            status = file.stat()
            is_stamp_same = (status.st_size, status.st_mtime_ns) == (old.size_bytes, old.modified_ns)
            if is_stamp_same and starts_alike(file, old.fingerprint):
                return True
        return False

    def passes_over(self, file: Path, found: VideoRecord) -> bool:
        """Whether it holds a forgotten video. At the old path, a grown or shortened file counts too."""
        is_forgotten = found.fingerprint.file_hash in self._hashes or any(
            has_grown(file, old.fingerprint, old.size_bytes)
            or (found.size_bytes < old.size_bytes and is_start_of(found.fingerprint, old.fingerprint))
            for old in self._by_path.get(path_hash(file), ())
        )
        if is_forgotten:
            log.warning("%s holds a forgotten video; ingest it to add it again", printable_name(file))
        return is_forgotten
