"""Tokens in and tokens out, from any threads.

The model runs in a child process, because the runtime holds the GIL for the seconds that a pass takes, which
would freeze the web server and ignore Ctrl-C.
"""

from __future__ import annotations

import itertools
import os
import pickle
import queue
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from emdb.errors import ModelError
from emdb.schemas.footage import Floats

PICTURED = -1


@dataclass(frozen=True)
class Setup:
    folder: Path
    stops: frozenset[int]
    threads: int
    cache_tokens: int
    may_use_gpu: bool
    is_precise: bool  # slower, for a model so small that rounding moves its odds


@dataclass(frozen=True)
class Request:
    tokens: Sequence[int]
    max_tokens: int
    schema: Mapping[str, Any] | None = None  # the reply is JSON that fits this
    pattern: str | None = None  # or text that fits this
    pictured: Floats | None = None  # the embedding of each token that is PICTURED


@dataclass
class Reply:
    tokens: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)  # the model's own, whatever the reply was held to
    is_done: bool = False


class Engine:
    def __init__(self, setup: Setup) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "emdb.models.language.compact.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._keys = itertools.count()
        self._inboxes: dict[int, queue.SimpleQueue] = {}
        self._sending = threading.Lock()
        threading.Thread(target=_deliver, args=(self._process, self._inboxes), daemon=True).start()
        weakref.finalize(self, self._process.kill)
        self._send(setup)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(
        self, requests: Sequence[Request], on_tokens: Callable[[Reply], None] | None = None
    ) -> list[Reply]:
        """Greedy replies. `on_tokens` gets a reply whenever it has grown."""
        inbox: queue.SimpleQueue = queue.SimpleQueue()
        replies = {next(self._keys): Reply() for _ in requests}
        self._inboxes.update(dict.fromkeys(replies, inbox))
        try:
            if not self.is_alive:
                raise _stopped("")
            self._send(*zip(replies, requests, strict=True))
            while not all(reply.is_done for reply in replies.values()):
                key, piece = inbox.get()
                if key is None:
                    raise _stopped(piece)
                reply = replies[key]
                reply.tokens += piece.tokens
                reply.log_probs += piece.log_probs
                reply.is_done = piece.is_done
                if on_tokens:
                    on_tokens(reply)
        finally:
            self._send(*((key, None) for key, reply in replies.items() if not reply.is_done))
            for key in replies:
                del self._inboxes[key]
        return list(replies.values())

    def _send(self, *messages: object) -> None:
        pipe: IO[bytes] = self._process.stdin  # type: ignore[assignment]
        with self._sending, suppress(OSError):  # `_deliver` reports a process that has ended
            pipe.write(b"".join(map(pickle.dumps, messages)))
            pipe.flush()


def _deliver(process: subprocess.Popen, inboxes: Mapping[int, queue.SimpleQueue]) -> None:
    cause = ""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            key, piece = pickle.load(process.stdout)  # type: ignore[arg-type]
            if key is None:
                cause = piece
            elif inbox := inboxes.get(key):
                inbox.put((key, piece))
    process.wait()
    for inbox in list(inboxes.values()):
        inbox.put((None, cause))


def _stopped(cause: str) -> ModelError:
    return ModelError(f"The language model stopped: {cause.rstrip('.') or 'it may have run out of memory'}.")
