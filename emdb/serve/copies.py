"""Temporary copies of videos that a browser cannot play as they are."""

import threading
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from emdb.config.serve import PLAYABLE_COPIES_KEPT
from emdb.database import Database
from emdb.schemas.results import Video
from emdb.store.disk.scratch import scratch_folder


class _Copy(NamedTuple):
    path: Path
    source_bytes: int
    cleanup: ExitStack


class PlayableCopies:
    """Each is made on first request. The latest few are kept until the server stops or `forget` is called."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._copies: dict[str, _Copy] = {}  # by content hash, latest last
        self._making = threading.Lock()
        self._closed = threading.Event()

    def get(self, video: Video, source: Path) -> Path:
        if path := self._existing(video, source):  # without waiting while another video is copied
            return path
        with self._making:
            return self._existing(video, source) or self._make(video, source)

    def close(self) -> None:
        self._closed.set()
        for content_hash in list(self._copies):
            self._delete(content_hash)

    def _existing(self, video: Video, source: Path) -> Path | None:
        copy = self._copies.get(video.content_hash)
        # The source may have grown since, and `forget` deletes the copy from any process.
        is_usable = copy and copy.source_bytes == source.stat().st_size and copy.path.exists()
        return copy.path if copy and is_usable else None

    def _make(self, video: Video, source: Path) -> Path:
        from emdb.media.playback import repack

        self._delete(video.content_hash)
        for content_hash in list(reversed(self._copies))[PLAYABLE_COPIES_KEPT - 1 :]:
            self._delete(content_hash)
        source_bytes = source.stat().st_size
        with ExitStack() as cleanup:
            path = cleanup.enter_context(scratch_folder(self._db.path, video.content_hash)) / "copy.mp4"
            repack(source, path, self._closed)
            self._db.video(video.video_id)  # raises if the video was forgotten in the meantime
            self._copies[video.content_hash] = _Copy(path, source_bytes, cleanup.pop_all())
        return path

    def _delete(self, content_hash: str) -> None:
        if copy := self._copies.pop(content_hash, None):
            copy.cleanup.close()
