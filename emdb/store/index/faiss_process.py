"""Keeps FAISS in a process of its own on macOS.

There FAISS and torch each bring an OpenMP runtime, and a process that starts both aborts. Any process
that searches may also load torch. Calls and their results are pickles on the child's stdin and stdout.
"""

from __future__ import annotations

import pickle
import sys
import weakref
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from emdb.store.child import exchange, send, start_child, stop_child, take_stdout

if TYPE_CHECKING:
    from emdb.store.index.clustered import ClusteredIndex

IS_APART = sys.platform == "darwin"


def new_index() -> ClusteredIndex:
    if IS_APART:
        return cast("ClusteredIndex", _Proxy())
    from emdb.store.index.clustered import ClusteredIndex

    return ClusteredIndex()


class _Proxy:
    def __init__(self) -> None:
        self._child = start_child(__name__)
        weakref.finalize(self, stop_child, self._child)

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


def _serve() -> None:
    replies = take_stdout()
    from emdb.store.index.clustered import ClusteredIndex

    index = ClusteredIndex()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = getattr(index, method)(*arguments)
        except Exception as error:
            result = error
        send(replies, result)


if __name__ == "__main__":
    _serve()
