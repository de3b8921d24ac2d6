"""Searches index files on an NVIDIA GPU when it can. Whenever it cannot, the caller searches on the CPU."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from emdb.config import index as config
from emdb.schemas.footage import Floats
from emdb.store.index.exact import Ids, Mask
from emdb.store.index.faiss_process import Proxy

log = logging.getLogger(__name__)

_PROCESS = "emdb.store.index.gpu_process"


class FileVersion(NamedTuple):
    path: Path
    inode: int
    modified_ns: int
    size_bytes: int

    @classmethod
    def of(cls, path: Path) -> FileVersion | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return cls(path, status.st_ino, status.st_mtime_ns, status.st_size)


class GpuSearch:
    """Threads may share one. An index that is searched often is copied over in the background."""

    def __init__(self) -> None:
        self.room_bytes: Callable[[], float] = lambda: 0.0  # on the GPU, for all indexes; it may be slow
        self.answered = 0  # searches
        self._busy = threading.Lock()  # guards all that follows
        self._process: Any = None
        self._held: dict[Path, FileVersion] = {}
        self._searches: dict[Path, tuple[FileVersion, int]] = {}
        self._next_try_s = 0.0
        self._last_failure = ""

    def search(
        self, file: FileVersion, query: Floats, k: int, share: float, allowed: Mask | None
    ) -> tuple[Floats, Ids] | None:
        """Like ClusteredIndex.search, or None. It never waits for the GPU to be free."""
        if k > config.GPU_MAX_SELECTED or not self._busy.acquire(blocking=False):
            return None
        try:
            if self._held.get(file.path) == file:
                return self._search(file, query, k, share, allowed)
            if self._is_due(file):
                threading.Thread(target=self.load, args=[file], name="emdb-gpu-index", daemon=True).start()
        except Exception as error:
            self._fail(error)
        except BaseException:
            self._drop()
            raise
        finally:
            self._busy.release()
        return None

    def load(self, file: FileVersion) -> bool:
        """Copies the file to the GPU if there is room, and says whether it is there."""
        with self._busy:
            try:
                if self._held.get(file.path) != file:
                    self._load(file)
            except Exception as error:
                self._fail(error)
            return self._held.get(file.path) == file

    def _load(self, file: FileVersion) -> None:
        from emdb.store.index import gpu_wheel

        had_older = self._held.pop(file.path, None)
        needed_bytes = config.GPU_PROCESS_BYTES + sum(
            each.size_bytes for each in (file, *self._held.values())
        )
        if gpu_wheel.can_run() and needed_bytes <= self.room_bytes():
            self._process = self._process or Proxy(_PROCESS)
            self._process.load(file.path)
            if FileVersion.of(file.path) == file:  # or the copy may be of a newer file, with other ids
                self._held[file.path] = file
        elif had_older:
            self._drop()

    def _is_due(self, file: FileVersion) -> bool:
        counted, searches = self._searches.get(file.path, (file, 0))
        searches = searches + 1 if counted == file else 1
        is_due = searches >= config.GPU_AFTER_SEARCHES and time.monotonic() >= self._next_try_s
        self._searches[file.path] = file, 0 if is_due else searches
        return is_due

    def _search(
        self, file: FileVersion, query: Floats, k: int, share: float, allowed: Mask | None
    ) -> tuple[Floats, Ids] | None:
        # On a GPU, FAISS ignores a selector without a word. So more is fetched, and sifted here.
        fetched = k if allowed is None else config.GPU_MAX_SELECTED
        if (found := self._process.search(file.path, query, fetched, share)) is None:
            return None
        scores, ids = found
        if allowed is not None:
            kept = allowed[ids]
            if kept.sum() < k and len(ids) == fetched:  # more may lie beyond those
                return None
            scores, ids = scores[kept][:k], ids[kept][:k]
        self.answered += 1
        return scores, ids

    def _fail(self, error: Exception) -> None:
        self._drop()
        self._next_try_s = time.monotonic() + config.GPU_RETRY_S
        cause = "the card is full" if "out of memory" in str(error) else " ".join(str(error).split())[:200]
        if cause != self._last_failure and threading.main_thread().is_alive():  # an exit ends the child too
            log.warning("the library is searched on the CPU, not the GPU: %s", cause)
        self._last_failure = cause

    def _drop(self) -> None:
        """Ending the process frees all of its memory on the card, and any error that CUDA keeps."""
        if self._process is not None:
            self._process.stop()
        self._process = None
        self._held.clear()
