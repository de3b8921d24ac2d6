"""Runs an ingest: finds what each file still needs, has it read here or on Ray, and commits it."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.config.ingest import QUICK_PASS_FILES
from emdb.errors import InputError
from emdb.ingest.details import fill_in_details
from emdb.ingest.embedders import Embedders
from emdb.ingest.hashed_file import HashedFile
from emdb.ingest.inventory import Arrival, Inventory, with_other_path
from emdb.ingest.outcomes import Outcomes
from emdb.ingest.planner import Planner, Work
from emdb.ingest.reader import Chunk, End, Job, Report, read_here
from emdb.ingest.writer import Writer
from emdb.media.finding.discover import find_recordings
from emdb.schemas.results import Ingested, Progress
from emdb.text.files import printable_name

if TYPE_CHECKING:
    from emdb.ingest.request import Request
    from emdb.models.registry import Models
    from emdb.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hooks:
    """How the caller follows an ingest, and ends it early."""

    on_progress: Callable[[Progress], None] | None
    on_result: Callable[[Ingested], None] | None
    stop: threading.Event


def ingest(
    store: Store,
    models: Models,
    paths: Sequence[Path],
    request: Request,
    ray_address: str | None,
    hooks: Hooks,
) -> list[Ingested]:
    found = find_recordings(paths, with_sound="speech" in request.stages)
    files = found.files
    if found.note:
        log.warning("%s", found.note)
    if not files:
        where = ", ".join(map(str, paths)) or "an empty list of paths"
        raise InputError(
            f"no videos found in {where}; name a video or sound file, or a folder that holds some"
        )
    read: Callable[[Iterator[Job], Models], Generator[tuple[Job, Report], None, None]] = read_here
    if ray_address is not None:
        from emdb.ingest.cluster import read_on_ray

        read = partial(read_on_ray, ray_address)
    with store.ledger.ingest_lock():
        run = _Run(store, models, request, files, hooks)
        with closing(read(run.jobs(in_passes=ray_address is None), models)) as events:
            for job, event in events:
                if isinstance(event, Chunk):
                    run.write(job, event)
                elif isinstance(event, End):
                    run.end(job, event.error)
                else:
                    run.tell(job, event)
                    if hooks.stop.is_set():
                        break
        store.search.refresh_index()
        return run.results()


@dataclass
class _Task:
    """A video that is being read, or waits for a later pass."""

    work: Work
    writer: Writer
    jobs: list[Job]  # left to do, the next one first
    file_number: int
    file: HashedFile
    copies: list[Arrival] = field(default_factory=list)  # other files of this run that hold it


def _file_of(work: Work) -> HashedFile:
    entry = work.entry
    copy_ns = entry.copy_modified_ns if work.path == entry.path else None
    return HashedFile(Path(work.path), entry.record, copy_ns or entry.record.modified_ns)


class _Run:
    """The state of one ingest: a few kilobytes a file."""

    def __init__(
        self, store: Store, models: Models, request: Request, files: Sequence[Path], hooks: Hooks
    ) -> None:
        self._store = store
        self._files = files
        self._may_preview = "frames" in request.stages and len(request.stages) > 1
        self._skip_forgotten = request.skip_forgotten
        self._hooks = hooks
        self._planner = Planner(store, models, request)
        self._embedders = Embedders(store, models, request.redo, files)
        self._outcomes = Outcomes(store, hooks.on_result)
        self._tasks: dict[str, _Task] = {}  # by hash
        self._errors: dict[str, str | None] = {}  # by hash, for each video whose reading has ended

    def jobs(self, in_passes: bool) -> Iterator[Job]:
        """Passes need each job to have ended before the next is asked for."""
        inventory, stop = Inventory(self._store, self._skip_forgotten), self._hooks.stop
        in_passes = (
            in_passes and self._may_preview and inventory.count_unfinished(self._files) >= QUICK_PASS_FILES
        )
        entries = enumerate(inventory.entries(self._files), 1)
        while not stop.is_set() and (numbered := next(entries, None)):
            task = self._admit(*numbered, in_passes)
            if task and (not in_passes or task.jobs[0].is_preview):
                yield from self._next_job(task)
        for task in list(self._tasks.values()) if in_passes else ():
            if not stop.is_set():
                yield from self._next_job(task)

    def _next_job(self, task: _Task) -> Iterator[Job]:
        if error := task.file.fault():
            self.end(task.jobs[0], error)
        else:
            yield task.jobs[0]

    def write(self, job: Job, chunk: Chunk) -> None:
        task = self._tasks[job.video.content_hash]
        if not task.file.fault():
            task.writer.write(job, chunk)

    def tell(self, job: Job, progress: Progress) -> None:
        if self._hooks.on_progress:
            number = self._tasks[job.video.content_hash].file_number
            stages = ("preview",) if job.is_preview else tuple(job.marks_s)
            self._hooks.on_progress(
                replace(progress, file_number=number, file_count=len(self._files), stages=stages)
            )

    def end(self, job: Job, error: str | None) -> None:
        task = self._tasks[job.video.content_hash]
        task.jobs.remove(job)
        if changed := task.file.fault():
            error = changed
        elif job.is_preview:
            return  # if the preview failed, the full pass will either succeed or report the error
        if error is None:
            task.writer.finish(job)
        if error or not task.jobs:
            del self._tasks[job.video.content_hash]
            self._errors[job.video.content_hash] = error
            self._outcomes.read(task.work.entry, error)
            for copy in task.copies:
                self._report_unread(copy, error)

    def results(self) -> list[Ingested]:
        for task in self._tasks.values():
            for entry in (task.work.entry, *task.copies):
                self._outcomes.stopped(entry)
        return self._outcomes.in_order_of(self._files)

    def _report_unread(self, entry: Arrival, error: str | None = None) -> None:
        """A copy is remembered, to stand in if the video's own file is overwritten."""
        if entry.is_copy:
            self._store.ledger.amend(
                entry.record.video.content_hash, partial(with_other_path, path=entry.path)
            )
        self._outcomes.unchanged(entry, error)

    def _admit(self, file_number: int, entry: Arrival | Ingested, in_passes: bool) -> _Task | None:
        """The file's task; or None, after reporting its outcome, if there is nothing to read."""
        if isinstance(entry, Ingested):
            self._outcomes.refused(entry.path, str(entry.error))
            return None
        if entry.is_earlier_copy:
            self._outcomes.unchanged(entry)
            return None
        digest = entry.record.video.content_hash
        if digest in self._tasks or digest in self._errors:
            if digest in self._tasks:
                self._tasks[digest].copies.append(entry)
            else:
                self._report_unread(entry, self._errors[digest])
            return None
        work = self._planner.work_for(entry)
        if work.marks_s:
            self._embedders.check(work.marks_s)
            writer = Writer(self._store, work, self._embedders.claim)
            self._tasks[digest] = _Task(work, writer, work.jobs(in_passes), file_number, _file_of(work))
            return self._tasks[digest]
        if entry.record.marks_s:
            fill_in_details(self._store, digest)
            self._report_unread(entry)
        else:
            name = printable_name(Path(entry.path))
            self._outcomes.refused(entry.path, f"{name} holds sound only; ingest it with the speech stage")
        return None
