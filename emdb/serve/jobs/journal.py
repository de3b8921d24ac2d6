"""The jobs, and what became of each of their files, in an SQLite file that servers may share."""

import json
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emdb.config.serve import FINISHED_JOBS_KEPT, PROBLEM_JOBS_KEPT
from emdb.errors import StoreError
from emdb.schemas.results import Ingested, Progress
from emdb.store.migration import migrate_job_results
from emdb.text.serialise import plain

# Text from outside is kept as ASCII JSON, since a file name need not be UTF-8.
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS jobs (
        job_id INTEGER PRIMARY KEY AUTOINCREMENT, kind, source, path, video_id, status DEFAULT 'queued',
        stopped DEFAULT 0, starts DEFAULT 0, error DEFAULT 'null', targets);
    CREATE TABLE IF NOT EXISTS results (
        job_id REFERENCES jobs ON DELETE CASCADE, path, outcome, result, UNIQUE (job_id, path));
    CREATE TABLE IF NOT EXISTS requests (job_id UNIQUE REFERENCES jobs ON DELETE CASCADE, request);
    PRAGMA foreign_keys = ON;
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@dataclass(frozen=True)
class Job:
    """Files to read, a video to summarise or remember, or a table to extract."""

    job_id: int
    path: str  # or a table's fields
    kind: str = "ingest"  # or "summary", "remember" or "extract"
    source: str = "path"  # or "upload" or "watch"
    video_id: str | None = None  # set if the job was started from a video in the library
    status: str = "queued"  # then "running", then "finished"
    stopped: bool = False  # on a running job, means that a stop was requested
    error: str | None = None  # what ended the whole job
    progress: Progress | None = None
    counts: dict[str, int] = field(default_factory=dict)  # of files, by `Ingested.outcome`
    results: tuple[dict[str, Any], ...] = ()  # an `Ingested` for each file

    @property
    def is_resumable(self) -> bool:
        return self.stopped or self.error is not None


class Journal:
    """Its folder is made with the first job, so that looking at a library writes nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = folder / "journal.sqlite"
        self._lock = threading.Lock()

    def add(self, job: Job, targets: Sequence[Path], request: Mapping[str, Any] | None = None) -> int:
        with self._open(create=True) as sql:
            added = sql.execute(
                "INSERT INTO jobs (kind, source, path, video_id, status, stopped, targets)"
                " VALUES (?, ?, ?, ?, ?, ?, ?)",
                (
                    job.kind,
                    job.source,
                    _text(job.path),
                    job.video_id,
                    job.status,
                    job.stopped,
                    _text(targets),
                ),
            )
            if request is not None:
                sql.execute("INSERT INTO requests VALUES (?, ?)", (added.lastrowid, _text(request)))
            return added.lastrowid or 0

    def request(self, job_id: int) -> dict[str, Any] | None:
        """The arguments of an extraction."""
        with self._open() as sql:
            row = sql.execute("SELECT request FROM requests WHERE job_id = ?", (job_id,)).fetchone()
            return row and json.loads(row[0])

    def jobs(self, job_id: int | None = None) -> list[Job]:
        """Oldest first, without their results."""
        wanted = "WHERE job_id = coalesce(?, job_id)"
        counts: dict[int, dict[str, int]] = defaultdict(dict)
        with self._open() as sql:
            tally = f"SELECT job_id, outcome, count(*) FROM results {wanted} GROUP BY 1, 2"
            for owner, outcome, count in sql.execute(tally, (job_id,)):
                counts[owner][outcome] = count
            columns = "job_id, path, kind, source, video_id, status, stopped, error"
            rows = sql.execute(f"SELECT {columns} FROM jobs {wanted} ORDER BY 1", (job_id,)).fetchall()
        return [
            Job(number, json.loads(path), kind, source, video_id, status, bool(stopped), json.loads(error),
                counts=counts[number])
            for number, path, kind, source, video_id, status, stopped, error in rows
        ]  # fmt: skip

    def results(self, job_id: int) -> tuple[dict[str, Any], ...]:
        with self._open() as sql:
            rows = sql.execute("SELECT result FROM results WHERE job_id = ? ORDER BY path", (job_id,))
            return tuple(json.loads(result) for (result,) in rows)

    def start(self, job_id: int) -> tuple[list[Path], int] | None:
        """Its files, and how many earlier runs crashed; None if it was stopped or dismissed meanwhile."""
        with self._open() as sql:
            started = sql.execute(
                "UPDATE jobs SET status = 'running', starts = starts + 1"
                " WHERE job_id = ? AND status <> 'finished'",
                (job_id,),
            )
            row = sql.execute("SELECT targets, starts FROM jobs WHERE job_id = ?", (job_id,)).fetchone()
            return (list(map(Path, json.loads(row[0]))), row[1] - 1) if started.rowcount else None

    def record_result(self, job_id: int, result: Ingested) -> None:
        """When a resumed job skips a file that it added earlier, the earlier result is kept."""
        with self._open() as sql:
            sql.execute(
                """INSERT INTO results VALUES (?, ?, ?, ?) ON CONFLICT (job_id, path) DO UPDATE
                   SET outcome = excluded.outcome, result = excluded.result
                   WHERE excluded.outcome <> 'unchanged' OR outcome IN ('stopped', 'failed')""",
                (job_id, _text(result.path), result.outcome, _text(result)),
            )

    def finish(self, job_id: int, *, stopped: bool, error: str | None) -> None:
        with self._open() as sql:
            sql.execute(
                "UPDATE jobs SET status = 'finished', stopped = ?, error = ? WHERE job_id = ?",
                (stopped, _text(error), job_id),
            )

    def stop(self, job_id: int) -> None:
        """A waiting job ends at once; a running one is told to."""
        with self._open() as sql:
            sql.execute(
                "UPDATE jobs SET stopped = 1, status = replace(status, 'queued', 'finished')"
                " WHERE job_id = ? AND status <> 'finished'",
                (job_id,),
            )

    def requeue(self, job_id: int, status: str) -> None:
        """Queue the job again, if its status is `status`."""
        with self._open() as sql:
            sql.execute(
                "UPDATE jobs SET status = 'queued', stopped = 0, starts = 0, error = 'null'"
                " WHERE job_id = ? AND status = ?",
                (job_id, status),
            )

    def remove(self, *job_ids: int) -> None:
        with self._open() as sql:
            sql.executemany("DELETE FROM jobs WHERE job_id = ?", [(job_id,) for job_id in job_ids])

    def trim(self) -> None:
        """Drop old finished jobs. Those with problems are kept longer, and those that hold an upload stay."""
        routine: list[int] = []
        problems: list[int] = []
        for job in self.jobs():
            if job.status == "finished" and not (job.is_resumable and job.source == "upload"):
                has_problem = job.is_resumable or "failed" in job.counts
                (problems if has_problem else routine).append(job.job_id)
        self.remove(*routine[:-FINISHED_JOBS_KEPT], *problems[:-PROBLEM_JOBS_KEPT])

    @contextmanager
    def _open(self, create: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            with self._lock:
                if create:
                    self.folder.mkdir(parents=True, exist_ok=True)
                is_kept = create or self._file.exists()
                with closing(sqlite3.connect(self._file if is_kept else ":memory:")) as sql, sql:
                    sql.executescript(_SCHEMA)
                    migrate_job_results(sql)
                    yield sql
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) in _DAMAGE:
                aside = self._file.replace(self._file.with_suffix(".damaged"))
                raise StoreError(f"the list of jobs was damaged, and is set aside as {aside}") from error
            cause = getattr(error, "strerror", error)
            raise StoreError(f"cannot keep the list of jobs in {self.folder}: {cause}") from error


def _text(value: Any) -> str:
    return json.dumps(plain(value))
