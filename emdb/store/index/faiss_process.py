"""Keeps FAISS in a process of its own: on macOS, and for the GPU.

On macOS FAISS and torch each bring an OpenMP runtime, and a process that starts both aborts. Any
process that searches may also load torch. Calls and results are pickles on the child's stdin and stdout.
"""

from __future__ import annotations

import pickle
import sys
import weakref
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from emdb.store.child import exchange, send, start_child, stop_child, take_stdout

if TYPE_CHECKING:
    from emdb.store.index.clustered import ClusteredIndex

IS_APART = sys.platform == "darwin"


def new_index() -> ClusteredIndex:
    if IS_APART:
        return cast("ClusteredIndex", Proxy(__name__))
    from emdb.store.index.clustered import ClusteredIndex

    return ClusteredIndex()


class Proxy:
    """Calls the methods of the object that a module serves in a child process."""

    def __init__(self, module: str) -> None:
        self._child = start_child(module)
        self.stop = weakref.finalize(self, stop_child, self._child)

    def __getattr__(self, method: str) -> Any:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            result = exchange(self._child, (method, arguments))
        except BaseException:
            stop_child(self._child)  # or the next call would get this call's reply
            raise
        if isinstance(result, Exception):
            raise result
        return result


def serve(build: Callable[[], object]) -> None:
    replies = take_stdout()
    served = build()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = getattr(served, method)(*arguments)
        except Exception as error:
            result = error
        send(replies, result)


if __name__ == "__main__":
    from emdb.store.index import clustered

    serve(clustered.ClusteredIndex)
