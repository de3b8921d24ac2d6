"""The process that runs a user's SQL.

DuckDB neither counts nor interrupts the work inside one function call: `len(range(1e8))` takes
gigabytes and many seconds whatever its settings. Only a process can be stopped at a limit.

Messages are pickles on stdin and stdout. In: (query, seconds, bytes). Out: ("fetch", table name), which
is answered with its rows, until ("rows", the result) or ("error", one line).
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import psutil
import pyarrow as pa

from emdb.errors import InputError
from emdb.store.sql import VIEWS, connect
from emdb.store.sql_client import OUT_OF_MEMORY, OUT_OF_TIME, send

_WATCH_EVERY_S = 0.02


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever DuckDB prints stays out of the replies

    def fetch(name: str) -> pa.Table:
        send(replies, ("fetch", name))
        return pickle.load(sys.stdin.buffer)

    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        query, max_s, max_bytes = pickle.load(sys.stdin.buffer)
        try:
            with connect(fetch) as connection, _limited(max_s, max_bytes):
                connection.execute(f"SET memory_limit = '{max_bytes}B'; SET lock_configuration = true")
                send(replies, ("rows", _select(connection, query)))
        except (duckdb.OutOfMemoryException, MemoryError):
            os._exit(OUT_OF_MEMORY)
        except (duckdb.Error, pa.ArrowException, InputError) as error:
            send(replies, ("error", _one_line(error)))


def _select(connection: duckdb.DuckDBPyConnection, query: str) -> pa.Table:
    statements = connection.extract_statements(query)
    if len(statements) != 1:
        raise InputError(f"give one SELECT statement, not {len(statements)}")
    if statements[0].type != duckdb.StatementType.SELECT:
        raise InputError("SQL is read-only here; give a SELECT, SHOW TABLES, DESCRIBE or SUMMARIZE")
    return connection.sql(statements[0]).to_arrow_table()


def _one_line(error: Exception) -> str:
    cause = " ".join(str(error).partition("\n\nLINE ")[0].split())
    if isinstance(error, duckdb.CatalogException) and "Table with name" in cause:
        return f"{cause.partition('!')[0]}; the views are {', '.join(VIEWS)}"
    if isinstance(error, duckdb.PermissionException):
        return (
            "SQL cannot open files or addresses here; run `emdb export` and query the Parquet files instead"
        )
    return cause[:500]


@contextmanager
def _limited(max_s: float, max_bytes: int) -> Iterator[None]:
    """Ends the process once the block passes either limit, or the caller has died."""
    process, done = psutil.Process(), threading.Event()
    deadline, ceiling, caller = time.monotonic() + max_s, process.memory_info().rss + max_bytes, os.getppid()

    def watch() -> None:
        while not done.wait(_WATCH_EVERY_S):
            if process.memory_info().rss > ceiling:
                os._exit(OUT_OF_MEMORY)
            if time.monotonic() > deadline or os.getppid() != caller:
                os._exit(OUT_OF_TIME)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


if __name__ == "__main__":
    main()
