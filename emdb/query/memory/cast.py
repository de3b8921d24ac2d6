"""One name for each animal of a video. A small narrator calls one rabbit a cat, and then a cow."""

from __future__ import annotations

import re

import numpy as np

from emdb.config import memory as config
from emdb.config.names import GROUPS
from emdb.query.footage import Footage
from emdb.query.library import Library

_ANIMALS = GROUPS["animal"]
_NAMED = re.compile(rf"\b(?:(an?) )?({'|'.join(_ANIMALS)})\b", re.IGNORECASE)


def with_usual_name(library: Library, footage: Footage, frame: int, caption: str) -> str:
    """The first animal that is named becomes a far commoner one of the video, if that fits the frame too."""
    if not (named := _NAMED.search(caption)):
        return caption
    fits = np.array([library.match(footage, f"{_article(name)} {name}") for name in _ANIMALS])
    frames_won = np.bincount(fits.argmax(axis=0)[fits.max(axis=0) >= config.CAST_MATCH], minlength=len(fits))
    own = _ANIMALS.index(named[2].lower())
    is_rival = (fits[:, frame] >= fits[own, frame] - config.CAST_MARGIN) & (
        frames_won > config.CAST_RATIO * (frames_won[own] + 1)
    )
    if not is_rival.any():
        return caption
    name = _ANIMALS[int((frames_won * is_rival).argmax())]
    article = f"{named[1][0]}{_article(name)[1:]} " if named[1] else ""
    return f"{caption[: named.start()]}{article}{name}{caption[named.end() :]}"


def _article(name: str) -> str:
    return "an" if name[0] in "aeiou" else "a"
