"""A backup of the marker, the videos' records and the tables' version numbers.

It is how a lost commit is noticed, and what a repair restores from. A missing or damaged file reads as empty.
"""

import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from emdb.config.store import MARKER
from emdb.store.disk.files import replacing


class MetadataBackup:
    """Methods that change it need the folder's write lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / ".spare"

    def versions(self) -> dict[str, int]:
        """By table, a version that it has reached and flushed."""
        saved = _read(self._folder / "versions.json") if self._folder.with_name(MARKER).exists() else {}
        return {name: version for name, version in saved.items() if isinstance(version, int)}

    def keep_versions(self, versions: Mapping[str, int]) -> None:
        # Not flushed: a stale list only weakens the check for lost commits.
        self._folder.mkdir(exist_ok=True)
        (self._folder / "versions.json").write_text(json.dumps(versions), "utf-8")

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def marker(self) -> dict[str, Any]:
        return _read(self._folder / "marker.json")

    def keep_marker(self, marker: Mapping[str, Any]) -> None:
        _keep(self._folder / "marker.json", marker)

    def records(self) -> list[dict[str, Any]]:
        """Rows of the videos table."""
        return [row for path in sorted(self._folder.glob("videos/*.json")) if (row := _read(path))]

    def keep_record(self, row: Mapping[str, Any]) -> None:
        _keep(self._record_path(row["content_hash"]), row)

    def drop_record(self, content_hash: str) -> None:
        self._record_path(content_hash).unlink(missing_ok=True)

    def keep_only(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Make the backed-up records the same as `rows`."""
        kept = set()
        for row in rows:
            self.keep_record(row)
            kept.add(self._record_path(row["content_hash"]))
        for path in set(self._folder.glob("videos/*")) - kept:
            path.unlink()

    def _record_path(self, content_hash: str) -> Path:
        return self._folder / "videos" / f"{content_hash}.json"


def _keep(path: Path, values: Mapping[str, Any]) -> None:
    if _read(path) != values:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(json.dumps(values).encode())


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(values := json.loads(path.read_bytes()), dict):
            return values
    return {}
