"""Files sent through the page. A browser never tells their paths, so the database keeps a copy."""

import shutil
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

import anyio

from emdb.config.serve import UPLOADS_FOLDER
from emdb.database import Database
from emdb.errors import InputError, StoreError

_MAX_NAME_BYTES = 255  # what common file systems allow


async def save_upload(db: Database, name: str, chunks: AsyncIterator[bytes]) -> Path:
    """Write the file under its own name, which becomes its id, in a folder of its own."""
    usable = Path(name).name == name != ".." and "\0" not in name
    if not usable or len(name.encode()) > _MAX_NAME_BYTES:
        raise InputError(f"{name[:80]!r} cannot name a file; rename the video")
    uploads = db.path / UPLOADS_FOLDER
    try:
        uploads.mkdir(parents=True, exist_ok=True)
        path = Path(tempfile.mkdtemp(prefix="", dir=uploads), name)
        try:
            async with await anyio.open_file(path, "wb") as file:
                async for chunk in chunks:
                    await file.write(chunk)
        except BaseException:
            shutil.rmtree(path.parent)
            raise
    except OSError as error:
        raise StoreError(
            f"cannot copy {name} into {uploads}: {error.strerror}; add it by its path"
        ) from error
    return path


def drop_if_unused(db: Database, upload: Path) -> None:
    """Remove a copy that was no video, or that repeats one whose file is elsewhere."""
    if not any(Path(video.path).parent.name == upload.parent.name for video in db.videos()):
        shutil.rmtree(upload.parent, ignore_errors=True)  # `forget` may have removed it
