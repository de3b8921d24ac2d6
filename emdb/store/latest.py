"""A cache for what is read of videos that may be growing."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class LatestVersions(Generic[Value]):
    """Keeps one version of each key, where a plain cache would fill with the versions of one live stream."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, tuple[object, Value]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, version: object, read: Callable[[], Value]) -> Value:
        known = self._values.get(key)
        value = known[1] if known and known[0] == version else read()
        with self._lock:
            self._values[key] = version, value
            self._values.move_to_end(key)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
        return value
