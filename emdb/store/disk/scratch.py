"""Temporary folders for private data, such as a server's clips and playable copies of videos.

They are in the database folder and not the system's temporary folder, so that `forget` and the next server
can find and delete what a killed process left behind.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from emdb.config.serve import SCRATCH_FOLDER
from emdb.errors import StoreError

_IN_USE = ".lock"  # the system releases it when its process dies
_NO_VIDEO = "input"


@contextmanager
def scratch_folder(database: Path, content_hash: str = _NO_VIDEO) -> Iterator[Path]:
    """A folder that only this user can open, deleted on exit. Name the video whose content it will hold."""
    folder = _create(database, f"{content_hash}-")
    try:
        with FileLock(folder / _IN_USE, thread_local=False):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def clear_scratch(database: Path, library_hashes: Collection[str]) -> None:
    """Delete the folders of dead processes, and those of videos that are no longer in the library."""
    for root in _roots(database):
        for folder in root.glob("*/"):
            content_hash = folder.name.partition("-")[0]
            is_forgotten = content_hash != _NO_VIDEO and content_hash not in library_hashes
            if is_forgotten or _is_abandoned(folder):
                shutil.rmtree(folder, ignore_errors=True)


def _roots(database: Path) -> tuple[Path, Path]:
    """The usual place, and the one that is used when the database cannot be written to."""
    key = hashlib.sha256(os.fsencode(database.resolve())).hexdigest()[:16]
    return database / SCRATCH_FOLDER, user_cache_path("emdb") / "scratch" / key


def _create(database: Path, prefix: str) -> Path:
    for root in _roots(database):
        try:
            root.mkdir(parents=True, exist_ok=True)
            return Path(tempfile.mkdtemp(prefix=prefix, dir=root))
        except OSError as error:
            cause = error.strerror
    raise StoreError(f"cannot make a temporary folder in {database} or {root}: {cause}")


def _is_abandoned(folder: Path) -> bool:
    with suppress(OSError):  # it is locked (a TimeoutError), or belongs to another account
        if (folder / _IN_USE).exists():  # otherwise it is being created
            with FileLock(folder / _IN_USE, blocking=False):
                return True
    return False
