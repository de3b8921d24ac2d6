"""Runs the journal's jobs in the background, and resumes those that an earlier server left."""

import logging
import os
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from emdb.config.serve import JOBS_FOLDER, MAX_JOB_CRASHES, STOP_CHECK_S
from emdb.database import Database
from emdb.errors import EmdbError, InputError, MediaError
from emdb.schemas.results import Ingested, Progress, Video
from emdb.serve.jobs.journal import Job, Journal
from emdb.serve.jobs.uploads import delete_if_unused, unclaimed_uploads
from emdb.text.files import real_path
from emdb.text.serialise import plain

# Each lane runs one job at a time, so a summary need not wait for a night's ingest.
_LANES = {"ingest": "reading", "summary": "writing", "remember": "writing", "extract": "extracting"}

log = logging.getLogger(__name__)


class _Stopped(BaseException):
    """Aborts a job. Like KeyboardInterrupt it is not an `Exception`, so no error handler catches it."""


class Jobs:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._journal = Journal(db.path / JOBS_FOLDER)
        self._workers = {lane: ThreadPoolExecutor(1, f"emdb-{lane}") for lane in set(_LANES.values())}
        self._progress: dict[int, Progress] = {}
        self._stops: dict[int, threading.Event] = {}  # of the jobs that run in this process
        self._abandoned: set[int] = set()  # jobs on a forgotten video; each is removed when it ends
        self.closed = threading.Event()

    def add(self, *paths: Path, source: str = "path") -> Job:
        """Queue files or a folder to be read."""
        name = str(paths[0]) if len(paths) == 1 else os.path.commonpath(paths)
        # Absolute, as the next server may start in another folder.
        return self._queue(Job(0, name, source=source), [absolute(path) for path in paths])

    def add_for(self, video: Video, kind: str, *, has_changed: bool = False) -> Job:
        """Queue work on a video of the library, or resume an existing job for the same work.

        With `has_changed`, a running job is not reused, since it would miss the change to the files.
        """
        fitting = ("queued",) if has_changed else ("queued", "running")
        for job in self.all():
            is_alike = job.kind == kind and self._is_about(job, video)
            if is_alike and (job.is_resumable if job.status == "finished" else job.status in fitting):
                return self.resume(job.job_id)
        return self._queue(Job(0, video.path, kind, video_id=video.video_id), [real_path(video.path)])

    def add_extraction(self, fields: str, request: dict[str, Any]) -> Job:
        """Queue a call of `Database.extract`, or the same one again. Its videos are a list, `video`."""
        for job in self.all():
            if job.kind == "extract" and self._journal.request(job.job_id) == request:
                return self.resume(job.job_id)
        video_ids = request.get("video", [])
        job = Job(0, fields, "extract", video_id=video_ids[0] if len(video_ids) == 1 else None)
        return self._queue(job, [], request)

    def request(self, job_id: int) -> dict[str, Any]:
        if (request := self._journal.request(job_id)) is None:
            raise InputError(f"there is no extraction {job_id}; it may have been dismissed")
        return request

    def all(self) -> list[Job]:
        return [replace(job, progress=self._progress.get(job.job_id)) for job in self._journal.jobs()]

    def get(self, job_id: int) -> Job:
        for job in self._journal.jobs(job_id):
            return replace(job, progress=self._progress.get(job_id))
        raise InputError(f"there is no job {job_id}; it may have been dismissed")

    def with_results(self, job: Job) -> Job:
        results = self._journal.results(job.job_id)
        if job.error and job.kind == "ingest":
            results += (plain(Ingested(job.path, "failed", error=job.error)),)
        return replace(job, results=results)

    def stop(self, job_id: int) -> Job:
        self._journal.stop(job_id)
        if stop := self._stops.get(job_id):
            stop.set()
        return self.get(job_id)

    def resume(self, job_id: int) -> Job:
        self._journal.requeue(job_id, "finished")
        job = self.get(job_id)
        self._wake(_LANES[job.kind])
        return job

    def dismiss(self, job_id: int) -> Job:
        """Take a finished job off the list, with its upload if no video came of it."""
        job = self.get(job_id)
        if job.status != "finished":
            raise InputError(f"job {job_id} has not finished; stop it first")
        self._drop_upload(job)
        self._journal.remove(job_id)
        self._progress.pop(job_id, None)
        return job

    def abandon(self, video: Video) -> None:
        """End the jobs on a video that is to be forgotten, or they would bring it back."""
        for job in self.all():
            if self._is_about(job, video):
                self._abandoned.add(job.job_id)
                with suppress(InputError):  # it has just ended, and left the list
                    if self.stop(job.job_id).status == "finished":
                        self._journal.remove(job.job_id)

    def recover(self) -> None:
        """Resume unfinished jobs. An upload without a job gets a stopped job, to resume or discard."""
        try:
            jobs = self.all()
            for upload in unclaimed_uploads(self._db, [Path(job.path) for job in jobs]):
                self._journal.add(
                    Job(0, str(upload), source="upload", status="finished", stopped=True), [upload]
                )
        except EmdbError as error:  # search and questions work without jobs
            log.error("%s", error)
            return
        for lane in {_LANES[job.kind] for job in jobs if job.status != "finished"}:
            self._wake(lane)

    def follow(self, batches: Iterable[Sequence[Path]]) -> None:
        """Queue each batch of a watched folder's files, until they end."""
        for batch in batches:
            try:
                self.add(*batch, source="watch")
            except EmdbError as error:
                log.error("%s", error)

    def close(self) -> None:
        """Running jobs go back in the queue, for the next server."""
        self.closed.set()
        for stop in list(self._stops.values()):
            stop.set()
        for worker in self._workers.values():
            worker.shutdown(wait=False, cancel_futures=True)

    def _is_about(self, job: Job, video: Video) -> bool:
        """Several videos can have one path, so a job on that path may be for another."""
        if job.video_id or job.path != video.path:
            return job.video_id == video.video_id
        try:
            self._db.source(video.video_id)
        except MediaError:
            return not os.path.exists(real_path(video.path))  # noqa: PTH110 (never raises)
        return True

    def _queue(self, job: Job, targets: Sequence[Path], request: dict[str, Any] | None = None) -> Job:
        self._journal.trim()
        job = replace(job, job_id=self._journal.add(job, targets, request))
        self._wake(_LANES[job.kind])
        return job

    def _wake(self, lane: str) -> None:
        with suppress(RuntimeError):  # the executor was shut down
            self._workers[lane].submit(self._drain, lane)

    def _drain(self, lane: str) -> None:
        """Run a lane's jobs under its lock. A job already marked as running was left by a dead server."""
        lock = FileLock(self._journal.folder / f"{lane}.lock")
        try:
            while not self.closed.is_set():
                with suppress(Timeout), lock.acquire(timeout=STOP_CHECK_S):
                    due = [job for job in self.all() if job.status != "finished" and _LANES[job.kind] == lane]
                    if not due:
                        return
                    self._run(due[0])
        except Exception as error:
            log.error("the jobs cannot go on: %s", error, exc_info=not isinstance(error, EmdbError))

    def _run(self, job: Job) -> None:
        stop = self._stops[job.job_id] = threading.Event()
        self._progress.pop(job.job_id, None)
        try:
            if self.closed.is_set() or not (started := self._journal.start(job.job_id)):
                return
            paths, crashes = started
            if job.stopped:
                raise _Stopped
            if crashes >= MAX_JOB_CRASHES:
                raise EmdbError(f"the server died {crashes} times during this job; it may be short of memory")
            self._work(job, paths, stop, has_crashed=crashes > 0)
        except _Stopped:
            if self.closed.is_set() and not self.get(job.job_id).stopped:
                self._journal.requeue(job.job_id, "running")
            else:
                self._journal.finish(job.job_id, stopped=True, error=None)
        except Exception as error:
            if not isinstance(error, EmdbError):
                log.exception("a job failed")
            self._journal.finish(job.job_id, stopped=False, error=str(error) or type(error).__name__)
        else:
            self._finish(self.get(job.job_id))
        finally:
            del self._stops[job.job_id]
            if job.job_id in self._abandoned:
                self._journal.remove(job.job_id)

    def _work(self, job: Job, paths: Sequence[Path], stop: threading.Event, has_crashed: bool) -> None:
        checked_s = time.monotonic()

        def on_progress(progress: Progress) -> None:
            nonlocal checked_s
            self._progress[job.job_id] = progress
            if time.monotonic() > checked_s + STOP_CHECK_S:  # another server may have been told to stop it
                checked_s = time.monotonic()
                if self.get(job.job_id).stopped:
                    stop.set()
            if stop.is_set() and job.kind != "ingest":
                raise _Stopped

        if job.kind == "extract":
            request = self.request(job.job_id)
            self._db.extract(request.pop("video", None), **request, on_progress=on_progress)
            return
        if job.kind != "ingest":
            build = self._db.summary if job.kind == "summary" else self._db.remember
            build(job.video_id or job.path, on_progress=on_progress)
            return
        earlier = {result["path"]: result["outcome"] for result in self._journal.results(job.job_id)}

        def on_result(result: Ingested) -> None:
            before = earlier.get(result.path)  # in an earlier run of this job
            if result.outcome == "updated" and (has_crashed or before == "stopped") and not job.video_id:
                result = replace(result, outcome="ingested")
            self._journal.record_result(job.job_id, result)

        for result in self._db.ingest(
            paths,
            skip_forgotten=job.source == "watch",
            stop=stop,
            on_progress=on_progress,
            on_result=on_result,
        ):
            if not result.video and not result.error:  # perhaps forgotten since its result was recorded
                on_result(result)
        if stop.is_set():
            raise _Stopped

    def _finish(self, job: Job) -> None:
        try:
            self._drop_upload(job)
        except Exception:  # the job must finish all the same
            log.exception("tidying up after an ingest failed")
        if job.source == "watch" and job.counts.keys() <= {"unchanged"}:
            self._journal.remove(job.job_id)
        else:
            self._journal.finish(job.job_id, stopped=False, error=None)

    def _drop_upload(self, job: Job) -> None:
        if job.source == "upload":
            delete_if_unused(self._db, Path(job.path))


def absolute(path: Path) -> Path:
    with suppress(RuntimeError, ValueError):  # an invalid ~user; ingest reports the path as missing
        path = path.expanduser()
    return path.absolute()
