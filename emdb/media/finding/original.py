"""Check that the file at a video's path is still that video."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from emdb.errors import MediaError
from emdb.library.arguments import PathLike
from emdb.media.files import open_file, refusal
from emdb.media.finding.fingerprint import content_hash, starts_alike
from emdb.schemas.footage import VideoRecord
from emdb.text.files import real_path


def original_file(record: VideoRecord) -> Path:
    if record.video.is_stream:
        raise MediaError(f"{record.video.video_id} is a stream, and has no one file; cut a clip out of it")
    path = real_path(record.video.path)
    if not path.exists():
        raise refusal(path, "is gone; put it back, or ingest it from where it is now")
    with open_file(path):
        status = path.stat()
    if status.st_size != record.size_bytes or (
        not is_intact(record)
        and _hash_as_of(path, status.st_mtime_ns, status.st_ctime_ns) != record.fingerprint.file_hash
    ):
        raise refusal(
            path, "has changed since it was ingested; ingest it again, or the video from where it is now"
        )
    return path


def is_intact(record: VideoRecord) -> bool:
    """Whether the video's file is unchanged, going by its size, its time and its first bytes."""
    path = real_path(record.video.path)
    try:
        status = path.stat()
        is_stamp_same = (status.st_size, status.st_mtime_ns) == (record.size_bytes, record.modified_ns)
        return is_stamp_same and starts_alike(path, record.fingerprint)
    except (MediaError, OSError):
        return False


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
        alike = {
            record.fingerprint.file_hash: record for record in records if record.size_bytes == size_bytes
        }
        if alike and (record := alike.get(content_hash(file))):
            return record, file
    return None


@lru_cache
def _hash_as_of(path: Path, _modified_ns: int, _changed_ns: int) -> str:
    """Remembered, because a player asks for the same file at every seek."""
    return content_hash(path)
