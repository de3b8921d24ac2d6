"""Raises the rank of what lies near the place that a conversation is about."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from emdb.config import search as config
from emdb.query.findings import Span
from emdb.query.footage import Footage
from emdb.schemas.footage import Floats


@dataclass(frozen=True)
class Focus:
    """The moment that the last answer cited, or the playhead."""

    footage: Footage
    span: Span

    def boosts(self, footage: Footage, starts_s: ArrayLike, ends_s: ArrayLike) -> Floats:
        gaps_s = np.maximum(
            np.subtract(starts_s, self.span.end_s), np.subtract(self.span.start_s, ends_s)
        ).clip(0)
        return (
            (footage.video == self.footage.video)
            * config.FOCUS_BOOST
            * 0.5 ** (gaps_s / config.FOCUS_HALF_LIFE_S)
        )
