"""Files sent through the page. A browser does not reveal their paths, so the database keeps a copy."""

import shutil
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import anyio
from filelock import FileLock, Timeout

from emdb.config.limits import MAX_SUBTITLE_BYTES
from emdb.config.serve import UPLOADS_FOLDER
from emdb.database import Database
from emdb.errors import InputError, StoreError
from emdb.store.disk.scratch import scratch_folder

_MAX_NAME_BYTES = 255  # what common file systems allow
_SUBTITLES = ".srt"  # whatever their format, which ingest tells by content
_COPYING = ".copying"  # a lock file; if it exists unlocked, the server died during the upload


async def save_upload(db: Database, name: str, chunks: AsyncIterator[bytes], subtitle_bytes: int) -> Path:
    """Write the file under its own name, in a folder of its own. The first bytes may be its subtitles."""
    usable = Path(name).name == name and name not in ("..", _COPYING) and "\0" not in name
    if not usable or len(name.encode()) > _MAX_NAME_BYTES:
        raise InputError(f"{name[:80]!r} cannot name a file; rename the video")
    _check_subtitle_size(subtitle_bytes)
    subtitles = bytearray()
    with _new_folder(db.path / UPLOADS_FOLDER, name) as folder:
        async with await anyio.open_file(folder / name, "wb") as file:
            async for chunk in chunks:
                due = subtitle_bytes - len(subtitles)
                subtitles += chunk[:due]
                await file.write(chunk[due:])
        if subtitles:
            save_subtitles(folder / name, bytes(subtitles))
    return folder / name


def save_subtitles(upload: Path, content: bytes) -> None:
    """Save subtitles beside the upload, where ingest looks for them."""
    _check_subtitle_size(len(content))
    if upload.suffix.lower() == _SUBTITLES:
        raise InputError(f"{upload.name} is named like subtitles; rename the video")
    try:
        upload.with_suffix(_SUBTITLES).write_bytes(content)
    except OSError as error:
        raise StoreError(f"cannot copy the subtitles into {upload.parent}: {error.strerror}") from error


def check_subtitles(db: Database, content: bytes) -> None:
    """Raise unless the content parses as subtitles, so that it cannot overwrite valid ones."""
    from emdb.media.words.subtitles import read_subtitles

    with scratch_folder(db.path) as folder:
        file = folder / "subtitles"
        file.write_bytes(content)
        try:
            read_subtitles(file)
        except InputError as error:
            raise InputError(str(error).replace(str(file), "the file")) from error


def is_upload(db: Database, path: Path) -> bool:
    return (
        path.parent.parent.name == UPLOADS_FOLDER and (db.path / UPLOADS_FOLDER / path.parent.name).is_dir()
    )


def delete_if_unused(db: Database, upload: Path) -> None:
    """Delete an upload that no video uses: it was not a video, or was a duplicate."""
    if not any(Path(video.path).parent.name == upload.parent.name for video in db.videos()):
        shutil.rmtree(db.path / UPLOADS_FOLDER / upload.parent.name, ignore_errors=True)


def unclaimed_uploads(db: Database, claimed: Iterable[Path]) -> list[Path]:
    """Complete uploads that no video and no path in `claimed` refers to. Incomplete ones are deleted."""
    folders = sorted((db.path / UPLOADS_FOLDER).glob("*/"))
    if not folders:
        return []
    known = {path.parent.name for path in (*claimed, *(Path(video.path) for video in db.videos()))}
    found = []
    for folder in (folder for folder in folders if folder.name not in known):
        with suppress(Timeout, OSError):
            if (folder / _COPYING).exists():
                FileLock(folder / _COPYING).acquire(blocking=False).lock.release()
                shutil.rmtree(folder)
            else:
                found += sorted(folder.iterdir(), key=lambda file: file.suffix == _SUBTITLES)[:1]
    return found


@contextmanager
def _new_folder(uploads: Path, name: str) -> Iterator[Path]:
    try:
        uploads.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="", dir=uploads))
        try:
            with FileLock(folder / _COPYING):
                yield folder
            (folder / _COPYING).unlink(missing_ok=True)
        except BaseException:
            shutil.rmtree(folder)
            raise
    except OSError as error:
        raise StoreError(
            f"cannot copy {name} into {uploads}: {error.strerror}; add it by its path"
        ) from error


def _check_subtitle_size(size_bytes: int) -> None:
    if size_bytes > MAX_SUBTITLE_BYTES:
        raise InputError(f"the subtitles are over the limit of {MAX_SUBTITLE_BYTES // 2**20} MiB")
