"""Writes that outlast a power cut."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` whole or not at all."""
    with drafting(path) as draft, draft.open("wb") as file:
        yield file


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Like `replacing`, for a writer that opens the file itself."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        yield draft
        flush(draft)
        draft.replace(path)
        flush(path.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def flushing(folder: Path) -> Iterator[None]:
    """Flushes the files and folders that the block adds to `folder`, or to a folder directly in it.

    LanceDB adds nothing to a deeper folder that was there before, changes no file, and never calls fsync.
    """
    before = _contents(folder)
    yield
    added: set[Path] = set()
    for parent, names in _contents(folder).items():
        if parent not in before:
            added.add(parent)
        for name in names - before.get(parent, set()):
            added |= {parent / name, *(parent / name).rglob("*")}
    if added:
        # Manifests go after the files that they name, and a folder after its entries.
        for path in sorted(added | {file.parent for file in added}, key=_flush_order):
            flush(path)


def flush(path: Path) -> None:
    is_folder = path.is_dir()
    if os.name == "nt" and is_folder:  # Windows cannot fsync a folder
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # where fsync stops at the drive's own cache
            import fcntl

            with suppress(OSError):  # network shares lack F_FULLFSYNC
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as fault:
        if not (is_folder and fault.errno == errno.EINVAL):  # some file systems flush files only
            raise
    finally:
        os.close(descriptor)


def size_bytes(folder: Path) -> int:
    sizes = {}
    for path in folder.rglob("*"):
        with suppress(OSError):  # another writer deleted it meanwhile
            if path.is_file():
                status = path.stat()
                sizes[status.st_ino] = status.st_size  # hard links count once
    return sum(sizes.values())


def _contents(folder: Path) -> dict[Path, set[str]]:
    # Names and not Paths, since a large table has thousands of files and this runs twice a commit.
    folders = [folder, *filter(Path.is_dir, folder.iterdir())] if folder.is_dir() else []
    return {parent: set(os.listdir(parent)) for parent in folders}  # noqa: PTH208


def _flush_order(path: Path) -> tuple[bool, int]:
    return "_versions" in path.parts[-2:], -len(path.parts)
