"""Keeps a model in the form that a CPU runtime wants, converting it the first time only."""

from __future__ import annotations

import errno
import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from emdb.errors import ModelError
from emdb.models.runtime import hub

_UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)


def converted(name: str, form: str, convert: Callable[[Path], object]) -> Path:
    """The folder that `convert` filled. `form` names the result, and changes whenever its recipe does."""
    # A hub folder is named for its revision, and a user's folder is known by its contents.
    origin = hub.identity(name) if Path(name).is_absolute() else f"{name} {hub.fetch(name).name}"
    return kept(name, origin, form, convert)


def kept_folder(origin: str, form: str) -> Path:
    return user_cache_path("emdb") / f"{form}-{hashlib.sha256(origin.encode()).hexdigest()[:16]}"


def kept(name: str, origin: str, form: str, convert: Callable[[Path], object]) -> Path:
    """Like `converted`, for weights from anywhere. `origin` changes whenever they do."""
    folder = kept_folder(origin, form)
    if not folder.exists():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.exists():
                    print(f"Converting {name} ({form}), once.", file=sys.stderr)
                    _fill(folder, convert)
        except OSError as error:
            if error.errno not in _UNWRITABLE:
                raise
            raise ModelError(
                f"Cannot keep the converted {name} in {folder.parent}: {error.strerror}."
            ) from error
    return folder


def _fill(folder: Path, convert: Callable[[Path], object]) -> None:
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)  # left by a conversion that was killed
    draft.mkdir()
    try:
        convert(draft)
        for file in draft.iterdir():
            _flush(file)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _flush(file: Path) -> None:
    """Without this, a power cut could leave a finished folder whose files are incomplete."""
    with file.open("r+b") as content:
        os.fsync(content.fileno())
