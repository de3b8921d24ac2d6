"""Ingest in the background, one job at a time, so that it outlives the request and the page."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from emdb.config.serve import FINISHED_JOBS_KEPT
from emdb.database import Database
from emdb.errors import EmdbError
from emdb.schemas.results import Ingested, Progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """One file or folder handed to ingest."""

    job_id: int
    path: str
    status: str = "queued"  # then "running", then "finished"
    progress: Progress | None = None
    results: tuple[Ingested, ...] = ()


class _Closed(BaseException):
    """Unwinds ingest as Ctrl-C would; adding the file again resumes it."""


class IngestQueue:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._worker = ThreadPoolExecutor(1, "emdb-ingest")
        self._jobs: dict[int, Job] = {}
        self._ids = count(1)
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def add(self, path: Path, on_end: Callable[[], None] | None = None) -> Job:
        """Queue a path. `on_end` runs however the job ends, even if it never starts."""
        with self._lock:
            finished = [job.job_id for job in self._jobs.values() if job.status == "finished"]
            for job_id in finished[:-FINISHED_JOBS_KEPT]:
                del self._jobs[job_id]
            job = Job(next(self._ids), str(path))
            self._jobs[job.job_id] = job
        self._worker.submit(self._run, job, on_end)
        return job

    def jobs(self) -> list[Job]:
        with self._lock:
            return list(self._jobs.values())

    def close(self) -> None:
        self._closed.set()
        self._worker.shutdown(wait=False)

    def _run(self, job: Job, on_end: Callable[[], None] | None) -> None:
        try:
            results = self._ingest(job)
        finally:
            try:
                if on_end:
                    on_end()
            except Exception:  # the job must finish all the same
                log.exception("tidying up after an ingest failed")
        self._update(job, status="finished", results=tuple(results))

    def _ingest(self, job: Job) -> list[Ingested]:
        self._update(job, status="running")
        try:
            return self._db.ingest(job.path, on_progress=lambda now: self._update(job, progress=now))
        except Exception as error:
            if not isinstance(error, EmdbError):
                log.exception("ingest failed")
            return [Ingested(job.path, "failed", error=str(error))]

    def _update(self, job: Job, **changes: Any) -> None:
        if self._closed.is_set():
            raise _Closed
        with self._lock:
            self._jobs[job.job_id] = replace(self._jobs[job.job_id], **changes)
