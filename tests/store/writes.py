"""The writes of a run: listing what they left, and making one of them fail.

`python -m tests.store.writes N ARGS` runs the command line on fakes, and is sent SIGKILL during write N.
"""

import os
import signal
import sys
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from lancedb.db import LanceDBConnection
from lancedb.table import LanceTable

from emdb.schemas.tables import SCHEMAS
from emdb.store.store import Store
from tests.fakes import FakeModels

CHUNK_S = 10  # so that a short video takes several commits
_WRITES = [
    (LanceDBConnection, "create_table"),
    *((LanceTable, name) for name in ("add", "delete", "_do_merge", "create_index", "optimize")),
    (Path, "replace"),
]
_DIFFER_BY_RUN = {"serial", "created_at", "asked_at"}


class Write(NamedTuple):
    number: int  # from 0
    kind: str  # a method's name in _WRITES
    table: str | None  # None for a file, or for a table that is yet to be made


@contextmanager
def before_each_write(action):
    """`action` is given each `Write`."""
    numbers = count()

    def preceded(write, kind):
        def run(target, *args, **kwargs):
            action(Write(next(numbers), kind, target.name if isinstance(target, LanceTable) else None))
            return write(target, *args, **kwargs)

        return run

    with ExitStack() as patches:
        for owner, name in _WRITES:
            patches.enter_context(patch.object(owner, name, preceded(getattr(owner, name), name)))
        yield


def stored_rows(folder):
    """Every row of every table, committed or not, as a multiset."""
    tables = Store(folder).tables
    return Counter(
        (name, repr(row))
        for name, schema in SCHEMAS.items()
        for row in tables.read(
            name, [column for column in schema.names if column not in _DIFFER_BY_RUN]
        ).to_pylist()
    )


if __name__ == "__main__":
    from emdb.cli import main

    def kill(write):
        if write.number == int(sys.argv[1]):  # a write takes a few milliseconds
            threading.Timer(0.002, os.kill, [os.getpid(), signal.SIGKILL]).start()
        elif write.number > int(sys.argv[1]):
            signal.pause()

    with (
        patch("emdb.models.registry.Models", FakeModels),
        patch("emdb.config.ingest.CHUNK_S", CHUNK_S),
        before_each_write(kill),
    ):
        main(sys.argv[2:])
