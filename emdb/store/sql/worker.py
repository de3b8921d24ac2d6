"""The process that runs a user's SQL.

DuckDB neither counts nor interrupts the work inside one function call: `len(range(1e8))` takes
gigabytes and many seconds whatever its settings. Only a process can be stopped at a limit.

Messages are pickles on stdin and stdout. In: (query, saved views' schemas, seconds, bytes). Out: ("fetch",
table name), ("saved", view name) and ("search", (text, k)), each answered with its rows, and ("rows", a
batch), answered when the next is wanted; until ("done", None) or ("error", one line).
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import duckdb
import psutil
import pyarrow as pa

from emdb.config.store import SQL_BATCH_ROWS
from emdb.errors import InputError
from emdb.store.child import send, take_stdout
from emdb.store.sql.client import OUT_OF_MEMORY, OUT_OF_TIME
from emdb.store.sql.views import VIEWS, add_search, connect

_WATCH_EVERY_S = 0.02


@dataclass
class _TimeBudget:
    """The time that a query has left. It pauses while the caller searches or consumes a batch."""

    left_s: float
    is_paused: bool = False


class _Caller:
    """The other end of the pipes, during one query."""

    def __init__(self, replies: IO[bytes], time_budget: _TimeBudget) -> None:
        self._replies = replies
        self._time_budget = time_budget
        self._asking = threading.RLock()  # DuckDB's threads share the pipes
        self._found: dict[tuple[str, int], list[dict[str, Any]]] = {}

    def ask(self, kind: str, content: Any) -> Any:
        with self._asking:
            send(self._replies, (kind, content))
            self._time_budget.is_paused = kind in ("search", "rows")
            answer = pickle.load(sys.stdin.buffer)
            self._time_budget.is_paused = False
            return answer

    def search(self, text: str, k: int) -> list[dict[str, Any]]:
        with self._asking:
            if (text, k) not in self._found:
                self._found[text, k] = self.ask("search", (text, k))
            return self._found[text, k]


@dataclass
class _SavedView:
    """An Arrow table whose rows are fetched only when a query scans it."""

    name: str
    schema: pa.Schema
    caller: _Caller

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.caller.ask("saved", self.name).__arrow_c_stream__(requested_schema)


def main() -> None:
    replies = take_stdout()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        query, saved_schemas, max_s, max_bytes = pickle.load(sys.stdin.buffer)
        time_budget = _TimeBudget(max_s)
        caller = _Caller(replies, time_budget)
        try:
            with connect(partial(caller.ask, "fetch")) as connection, ExitStack() as limits:
                add_search(connection, caller.search)
                for name, schema in saved_schemas.items():
                    connection.from_arrow(_SavedView(name, schema, caller)).create_view(name)
                limits.enter_context(_limited(time_budget, max_bytes))
                connection.execute(f"SET memory_limit = '{max_bytes}B'; SET lock_configuration = true")
                for batch in _select(connection, query):
                    caller.ask("rows", batch)
            send(replies, ("done", None))
        except (duckdb.Error, pa.ArrowException, InputError, MemoryError, OSError) as error:
            # An error after the first batch comes through Arrow, which keeps only its text.
            if isinstance(error, MemoryError) or str(error).startswith("Out of Memory Error"):
                os._exit(OUT_OF_MEMORY)
            send(replies, ("error", _one_line(error, [*VIEWS, *saved_schemas])))


def _select(connection: duckdb.DuckDBPyConnection, query: str) -> Iterator[pa.RecordBatch]:
    statements = connection.extract_statements(query)
    if len(statements) != 1:
        raise InputError(f"give one SELECT statement, not {len(statements)}")
    if statements[0].type != duckdb.StatementType.SELECT:
        raise InputError("SQL is read-only here; give a SELECT, SHOW TABLES, DESCRIBE or SUMMARIZE")
    with connection.sql(statements[0]).to_arrow_reader(SQL_BATCH_ROWS) as reader:
        yield next(reader, None) or pa.RecordBatch.from_pylist([], reader.schema)
        yield from reader


def _one_line(error: Exception, views: Iterable[str]) -> str:
    cause = " ".join(str(error).partition("\n\nLINE ")[0].split())
    if isinstance(error, duckdb.CatalogException) and "Table with name" in cause:
        return f"{cause.partition('!')[0]}; the views are {', '.join(views)}"
    if isinstance(error, duckdb.PermissionException):
        return (
            "SQL cannot open files or addresses here; run `emdb export` and query the Parquet files instead"
        )
    return cause[:500]


@contextmanager
def _limited(time_budget: _TimeBudget, max_bytes: int) -> Iterator[None]:
    """Ends the process once the block passes either limit, or the caller has died."""
    process, done = psutil.Process(), threading.Event()
    ceiling, caller = process.memory_info().rss + max_bytes, os.getppid()

    def watch() -> None:
        before_s = time.monotonic()
        while not done.wait(_WATCH_EVERY_S):
            now_s = time.monotonic()
            time_budget.left_s -= 0.0 if time_budget.is_paused else now_s - before_s
            before_s = now_s
            if process.memory_info().rss > ceiling:
                os._exit(OUT_OF_MEMORY)
            if time_budget.left_s < 0 or os.getppid() != caller:
                os._exit(OUT_OF_TIME)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


if __name__ == "__main__":
    main()
