"""Find the videos under files and folders."""

import os
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from emdb.config.media import SYSTEM_FOLDERS, VIDEO_SUFFIXES
from emdb.media.files import refusal

# Suffixes that other file types share, and the magic bytes that mark a video.
_SIGNS = {".ts": b"\0", ".mts": b"\0", ".ogg": b"\x80theora"}
_HEAD_BYTES = 4096


def find_videos(paths: Sequence[Path]) -> list[Path]:
    """Absolute paths in order, without repeats. A named file is always kept, so its error is reported."""
    found: dict[str, Path] = {}
    walked: set[str] = set()
    for named in paths:
        path = Path(named).absolute()
        if "\0" in str(path):
            raise refusal(path, "is not a file name: it holds a null character")
        if ".." in path.parts:
            path = Path(os.path.realpath(path.parent), path.name)
        for video in _walk(path, walked) if os.path.isdir(path) else [path]:  # noqa: PTH112 (never raises)
            found.setdefault(os.path.realpath(video), video)
    return list(found.values())


def is_passed_over(name: str) -> bool:
    return name.startswith(".") or name.lower() in SYSTEM_FOLDERS


def _walk(folder: Path, walked: set[str]) -> Iterator[Path]:
    """A folder that cannot be listed is yielded, so that it is reported and not silently left out."""
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append, followlinks=True):
        real = os.path.realpath(parent)
        if real in walked:
            folders.clear()
            continue
        walked.add(real)
        folders[:] = sorted(
            name
            for name in folders
            if not is_passed_over(name) and not Path(real).is_relative_to(os.path.realpath(Path(real, name)))
        )
        files = (Path(parent, name) for name in sorted(names) if not is_passed_over(name))
        yield from filter(_looks_like_video, files)
    yield from (Path(error.filename) for error in unlisted)


def _looks_like_video(path: Path) -> bool:
    suffix = path.suffix.lower()
    try:
        if suffix not in VIDEO_SUFFIXES or not path.is_file():
            return False
        if suffix == ".gif":
            with Image.open(path, formats=["GIF"]) as image:
                return getattr(image, "is_animated", False)
        if suffix not in _SIGNS:
            return True
        with path.open("rb") as file:
            return _SIGNS[suffix] in file.read(_HEAD_BYTES)
    except (OSError, IndexError, struct.error, Image.DecompressionBombError):
        return True  # reported when it is opened
