"""The API takes one name or path, or any iterable of them, wherever it takes several."""

import os
from collections.abc import Iterable
from pathlib import Path

from emdb.text.addresses import not_a_url

PathLike = str | os.PathLike[str]
Videos = PathLike | Iterable[PathLike]


def flattened(groups: Iterable[Videos]) -> list[PathLike]:
    return [name for group in groups for name in ([group] if isinstance(group, str | os.PathLike) else group)]


def paths_of(groups: Iterable[Videos]) -> list[Path]:
    return [Path(not_a_url(path)).expanduser() for path in flattened(groups)]
