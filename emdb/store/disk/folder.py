"""The database folder: its format marker and its locks."""

import json
import logging
import os
import platform
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from emdb.config.store import FORMAT_VERSION, LOCK_POLL_S, MARKER
from emdb.errors import StoreError
from emdb.store.disk.faults import NO_SPACE, damage, explained
from emdb.store.disk.files import flush, replacing
from emdb.store.disk.forgotten import ForgottenFiles
from emdb.store.disk.metadata_backup import MetadataBackup

_NEW_MARKER: dict[str, Any] = {"format": FORMAT_VERSION, "models": {}}
_HARMLESS = {"emdb.toml", "lost+found", "desktop.ini", "Thumbs.db"}  # may be there before the database is

log = logging.getLogger(__name__)


class Folder:
    def __init__(self, path: Path, before_write: Callable[["Folder"], None] | None = None) -> None:
        """`before_write` is called each time that the write lock has been taken."""
        self._before_write = before_write
        self.path = path
        self._locks = path / ".locks"
        self.backup = MetadataBackup(path)
        self.forgotten = ForgottenFiles(path)
        self._links_work = False
        self._writer: int | None = None  # the thread that holds the write lock through this object
        self.marker()

    def marker(self) -> dict[str, Any] | None:
        """The format and the models, or None before the first write. Raises for a foreign or newer folder."""
        with explained(self.path, "open"):
            try:
                names = {entry.name for entry in self.path.iterdir() if not entry.name.startswith(".")}
            except FileNotFoundError:
                return None
            except NotADirectoryError:
                raise StoreError(f"{self.path} is not a folder; give --db a folder") from None
            if MARKER in names:
                return self._parse_marker((self.path / MARKER).read_bytes())
            if {"videos.lance", "keyframes.lance"} <= names or (
                "videos.lance" in names and self._locks.is_dir()
            ):
                raise damage(self.path, f"{MARKER} is missing", "open")
        if names - _HARMLESS:
            raise StoreError(
                f"{self.path} holds other files and no {MARKER}, so it is not an emdb database; "
                "give --db a database, or a new or empty folder"
            )
        return None

    def _parse_marker(self, content: bytes) -> dict[str, Any]:
        with suppress(ValueError, TypeError, KeyError):
            marker = json.loads(content)
            if marker["format"] > FORMAT_VERSION:
                raise StoreError(
                    f"the database {self.path} has format {marker['format']}, and this emdb reads up to "
                    f"{FORMAT_VERSION}; upgrade emdb"
                )
            if isinstance(marker["models"], dict):
                return marker
        raise damage(self.path, f"{MARKER} is damaged", "open")

    def models(self) -> dict[str, str]:
        """By role, the models whose vectors are stored."""
        marker = self.marker()
        return marker["models"] if marker else {}

    def write_marker(self, **changes: Any) -> None:
        """Call with the write lock held. A value of None removes its key."""
        marker = {**(self.marker() or _NEW_MARKER), **changes}
        _write_marker(self.path, {key: value for key, value in marker.items() if value is not None})

    @staticmethod
    def restore_marker(path: Path) -> dict[str, str]:
        """Write the marker again from its backup. Returns the models that it names."""
        marker = {**_NEW_MARKER, **MetadataBackup(path).marker()}
        if marker["format"] > FORMAT_VERSION:
            raise StoreError(f"the database {path} has format {marker['format']}; upgrade emdb to repair it")
        _write_marker(path, marker)
        return marker["models"]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The short lock that every change to a table is made under. Creates the database."""
        if self._writer == threading.get_ident():
            yield
            return
        with self.locked("write"), explained(self.path, "write to"):
            self._require_hard_links()
            if self.marker() is None:
                self.backup.clear()  # deleting a folder's files leaves its hidden ones
                self.forgotten.clear()
                self.write_marker()
            self._writer = threading.get_ident()
            try:
                if self._before_write:
                    self._before_write(self)
                yield
            finally:
                self._writer = None

    @contextmanager
    def ingesting(self) -> Iterator[None]:
        """The long lock that keeps ingests apart."""
        holder = self._locks / "ingest.holder"
        with self.locked("ingest", holder):
            with self.writing():
                since = time.strftime("%Y-%m-%d %H:%M")
                holder.write_text(f"process {os.getpid()} on {platform.node()}, since {since}", "utf-8")
            yield

    @contextmanager
    def locked(self, name: str, holder: Path | None = None) -> Iterator[None]:
        """Keeps out other threads and processes. The system frees the lock of a process that dies."""
        from filelock import FileLock, Timeout  # not at the top, as reads take no lock

        self.marker()
        with ExitStack() as held:
            with explained(self.path, "write to"):
                self._locks.mkdir(parents=True, exist_ok=True)
                lock = FileLock(self._locks / name, poll_interval=LOCK_POLL_S, fallback_to_soft=False)
                try:
                    held.enter_context(lock.acquire(blocking=holder is None))
                except Timeout:
                    who = holder.read_text("utf-8") if holder and holder.exists() else ""
                    log.warning("waiting for another %s to end (%s)", name, who or "just started")
                    held.enter_context(lock.acquire())
            yield

    @contextmanager
    def locked_at_once(self, name: str, refusal: str) -> Iterator[None]:
        """Like `locked`, but raises where that would wait."""
        from filelock import FileLock, Timeout

        self.marker()
        with ExitStack() as held:
            with explained(self.path, "write to"):
                self._locks.mkdir(parents=True, exist_ok=True)
                try:
                    held.enter_context(FileLock(self._locks / name, blocking=False, fallback_to_soft=False))
                except Timeout:
                    raise StoreError(refusal) from None
            yield

    def _require_hard_links(self) -> None:
        if self._links_work:
            return
        original, link = self._locks / "probe", self._locks / "probe.link"
        link.unlink(missing_ok=True)
        original.touch()
        try:
            os.link(original, link)
        except OSError as fault:
            if fault.errno in NO_SPACE:
                raise
            raise StoreError(
                f"the file system of {self.path} has no hard links, which commits need (exFAT, FAT and some "
                "network shares lack them); keep the database on another disk. The videos can stay"
            ) from fault
        link.unlink()
        self._links_work = True


def _write_marker(folder: Path, marker: dict[str, Any]) -> None:
    with replacing(folder / MARKER) as file:
        file.write(json.dumps(marker, indent=2).encode() + b"\n")
    flush(folder.parent)
    MetadataBackup(folder).keep_marker(marker)
