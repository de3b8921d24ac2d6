"""Overlaps decoding with inference."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def prefetch(items: Iterator[Item], depth: int) -> Generator[Item, None, None]:
    """The same items, made by another thread that keeps at most `depth` ahead."""
    thread = ThreadPoolExecutor(1, "emdb-decode")

    def take() -> Item | None:
        return next(items, None)

    try:
        ahead = deque(thread.submit(take) for _ in range(depth))
        while (item := ahead.popleft().result()) is not None:
            ahead.append(thread.submit(take))
            yield item
    finally:
        thread.shutdown(cancel_futures=True)
