"""Spreads short jobs that release the GIL over the cores, so that a GPU is not kept waiting."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKERS = min(os.cpu_count() or 1, 32)
_POOL = ThreadPoolExecutor(_WORKERS, "emdb-pictures")


def share_out(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """A parallel `map` that starts at once. Each thread gets one slice, since dispatching takes the GIL."""
    step = -(-len(items) // _WORKERS) or 1

    def run(start: int) -> list[Result]:
        return [work(item) for item in items[start : start + step]]

    return chain.from_iterable(_POOL.map(run, range(0, len(items), step)))
