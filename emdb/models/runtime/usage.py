"""Counts one caller's language-model requests and tokens, even while other threads use the same models."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Usage:
    requests: int = 0  # a server's replies, or a local model's prompts
    tokens: int = 0  # read and written


_METERS: ContextVar[tuple[Usage, ...]] = ContextVar("meters", default=())
_LOCK = threading.Lock()


@contextmanager
def metered() -> Iterator[Usage]:
    """A running count. Meters nest. A thread is counted only if it runs in a copy of this context."""
    usage = Usage()
    outer = _METERS.set((*_METERS.get(), usage))
    try:
        yield usage
    finally:
        _METERS.reset(outer)


def record(*, requests: int, tokens: int) -> None:
    with _LOCK:
        for usage in _METERS.get():
            usage.requests += requests
            usage.tokens += tokens
