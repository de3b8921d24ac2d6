"""Tells a table's newest version without listing its manifests, of which there may be a thousand."""

import time
from pathlib import Path

from emdb.store.tables import Tables, table_path

_SETTLED_NS = 3 * 10**9  # file times are coarse, so a second change could leave a folder's time as it was


class CurrentVersion:
    """Threads may share one."""

    def __init__(self, folder: Path, tables: Tables, name: str) -> None:
        self._versions = table_path(folder, name) / "_versions"
        self._tables, self._name = tables, name
        self._known: tuple[object, int] = None, 0

    def __call__(self) -> int:
        """As `Tables.newest` gives it."""
        known_stamp, version = self._known
        try:
            status = self._versions.stat()
            stamp = status.st_ino, status.st_ctime_ns, status.st_mtime_ns
            # A network share may report a folder's old time, so the next manifest is looked for as well.
            if stamp == known_stamp and not (self._versions / f"{2**64 - 2 - version}.manifest").exists():
                return version
        except OSError:
            return self._tables.newest(self._name)
        is_settled = time.time_ns() - status.st_mtime_ns > _SETTLED_NS
        version = self._tables.newest(self._name)
        self._known = stamp if is_settled else None, version
        return version
