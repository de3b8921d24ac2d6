"""Hands a user's SQL to a worker process (see worker.py), and feeds it tables and search results."""

from __future__ import annotations

import atexit
from collections.abc import Callable, Generator, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from emdb.config import limits
from emdb.errors import InputError
from emdb.store.child import Child, exchange, start_child, stop_child

if TYPE_CHECKING:
    import pyarrow as pa

OUT_OF_TIME, OUT_OF_MEMORY = 3, 4  # a worker's exit codes

_idle: list[Child] = []  # starting a worker takes longer than most queries


def start_worker() -> None:
    """Have a worker ready for the next query."""
    _idle.append(_take_worker())


def run(
    query: str, saved_schemas: Mapping[str, pa.Schema], **answers: Callable[[Any], Any]
) -> Generator[pa.RecordBatch, None, None]:
    """At least one batch. The worker makes each only when it is asked for, and stops if this is closed.

    `answers` has a function for each kind of request that the worker makes.
    """
    worker = _take_worker()
    try:
        kind, content = _exchange(
            worker, (query, saved_schemas, limits.MAX_SQL_S, limits.MAX_SQL_MEMORY_BYTES)
        )
        while kind not in ("done", "error"):
            if kind == "rows":
                yield content
                kind, content = _exchange(worker, None)
            else:
                kind, content = _exchange(worker, answers[kind](content))
    except BaseException:
        stop_child(worker)
        raise
    if _idle:
        stop_child(worker)
    else:
        _idle.append(worker)
    if kind == "error":
        raise InputError(content)


def gathered(batches: Generator[pa.RecordBatch, None, None]) -> pa.Table:
    """The batches as one table. Raises past the memory limit."""
    import pyarrow as pa

    kept, size_bytes = [], 0
    with closing(batches):
        for batch in batches:
            kept.append(batch)
            size_bytes += batch.get_total_buffer_size()
            if size_bytes > limits.MAX_SQL_MEMORY_BYTES:
                raise InputError(_why_ended(OUT_OF_MEMORY))
    return pa.Table.from_batches(kept)


def _exchange(worker: Child, message: Any) -> tuple[str, Any]:
    try:
        return exchange(worker, message)
    except ChildProcessError:
        raise InputError(_why_ended(worker.returncode)) from None


def _why_ended(exit_code: int) -> str:
    advice = "narrow it with WHERE or LIMIT, or run `emdb export` and query the Parquet files"
    if exit_code == OUT_OF_TIME:
        return f"the query ran for more than {limits.MAX_SQL_S:g} s; {advice}"
    if exit_code == OUT_OF_MEMORY:
        return f"the query needs more than {limits.MAX_SQL_MEMORY_BYTES / 2**30:g} GiB of memory; {advice}"
    return f"the query ended DuckDB's process (exit code {exit_code}); {advice}"


def _take_worker() -> Child:
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            stop_child(worker)
        return worker
    return start_child("emdb.store.sql.worker")


@atexit.register
def _stop_idle() -> None:
    while _idle:
        stop_child(_idle.pop())
