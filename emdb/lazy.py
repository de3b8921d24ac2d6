"""Parts of an object that are built on first use, once, whichever thread comes first."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

Part = TypeVar("Part")

_BUILDING = threading.RLock()  # reentrant, as one part is built from another


class BuiltOnce(Generic[Part]):
    """Like `cached_property`, which since Python 3.12 lets racing threads each build their own."""

    def __init__(self, build: Callable[[Any], Part]) -> None:
        self._build = build

    def __get__(self, owner: object, _kind: object = None) -> Part:
        if owner is None:
            return cast(Part, self)
        built, name = vars(owner), self._build.__name__
        with _BUILDING:
            if name not in built:
                built[name] = self._build(owner)
        return built[name]


def is_built(owner: object, name: str) -> bool:
    return name in vars(owner)


def drop_built(owner: object) -> None:
    """Each part is built anew when it is next used."""
    with _BUILDING:
        for name in [name for name in vars(owner) if isinstance(getattr(type(owner), name, None), BuiltOnce)]:
            del vars(owner)[name]
