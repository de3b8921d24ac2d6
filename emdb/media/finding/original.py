"""Check that the file at a video's path is still that video."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from emdb.errors import MediaError
from emdb.library.arguments import PathLike
from emdb.media.files import open_file, refusal
from emdb.media.finding.discover import content_hash
from emdb.schemas.footage import VideoRecord
from emdb.text.files import real_path


def original_file(record: VideoRecord) -> Path:
    path = real_path(record.video.path)
    if not path.exists():
        raise refusal(path, "is gone; put it back, or ingest it from where it is now")
    with open_file(path):
        status = path.stat()
    if status.st_size != record.size_bytes or (
        status.st_mtime_ns != record.modified_ns
        and _hash_as_of(path, status.st_mtime_ns) != record.video.content_hash
    ):
        raise refusal(path, "has changed since it was ingested; ingest it again")
    return path


def has_original(record: VideoRecord) -> bool:
    try:
        original_file(record)
    except (MediaError, OSError):
        return False
    return True


def find_by_content(records: Sequence[VideoRecord], name: PathLike) -> tuple[VideoRecord, Path] | None:
    """The video whose bytes the named file holds, and that file's path."""
    with suppress(MediaError, OSError, RuntimeError, ValueError):  # it names no readable file
        file = Path(name).expanduser().absolute()
        size_bytes = file.stat().st_size
        alike = {record.video.content_hash: record for record in records if record.size_bytes == size_bytes}
        if alike and (record := alike.get(content_hash(file))):
            return record, file
    return None


@lru_cache
def _hash_as_of(path: Path, _modified_ns: int) -> str:
    """Remembered, because a player asks for the same file at every seek."""
    return content_hash(path)
