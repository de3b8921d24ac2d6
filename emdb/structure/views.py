"""What thumbnails tell of a fixed camera: where it goes on across a cut, and when something comes by."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from emdb.config import tracks as config
from emdb.config.ingest import SMALL_CHANGE_LEVELS
from emdb.schemas.footage import Pixels

Thumbnail = NDArray[np.int16]  # height x width x RGB
Cells = NDArray[np.bool_]


def is_same_camera(before: Pixels, after: Pixels) -> bool:
    """Whether most of the picture stays as it was. Black is left out, since any two night shots share it."""
    first, second = (
        np.asarray(Image.fromarray(pixels).resize(config.CAMERA_PX, Image.Resampling.BOX), np.int16)
        for pixels in (before, after)
    )
    is_lit = np.maximum(first, second).max(axis=2) > config.BLACK_LEVEL
    is_kept = np.abs(first - second).max(axis=2) <= config.SAME_CAMERA_LEVELS
    return bool((is_kept & is_lit).sum() > config.SAME_CAMERA_SHARE * is_lit.sum())


def unseen_visits(
    thumbnails: Sequence[Thumbnail], keyframes: Sequence[int], detected: Sequence[int]
) -> list[int]:
    """The keyframes to detect as well, as a patch of each is like neither detected frame beside it.

    There is a thumbnail a second, and the others are indexes of them. The first keyframe is detected.
    """
    changes = [
        changed_cells(thumbnails[second - 1], thumbnails[second]) for second in range(1, len(thumbnails))
    ]

    @cache
    def new_cells(frame: int, other: int) -> int | None:
        """None if the view is another."""
        changed = changed_cells(thumbnails[frame], thumbnails[other])
        nearby = changes[max(frame - config.BUSY_REACH_S, 0) : frame + config.BUSY_REACH_S]
        is_calm = np.sum(nearby, axis=0) <= config.CALM_CHANGES
        return int((changed & is_calm).sum()) if changed.mean() < 1 - config.SAME_CAMERA_SHARE else None

    def doubt(frame: int) -> float:
        place = bisect_left(chosen, frame)
        beside = chosen[max(place - 1, 0) : place + 1]
        gap_s = (chosen[place] if place < len(chosen) else len(thumbnails)) - beside[0]
        cells = min((count for other in beside if (count := new_cells(frame, other)) is not None), default=0)
        return math.sqrt(cells) * gap_s if cells >= config.VISIT_CELLS and gap_s > config.VISIT_S else 0.0

    chosen = sorted(detected)
    for _ in range(max(math.ceil(len(thumbnails) / config.VISIT_EVERY_S), config.LEAST_VISIT_DETECTIONS)):
        best = max(sorted(set(keyframes) - set(chosen)), key=doubt, default=None)
        if best is None or not doubt(best):
            break
        insort(chosen, best)
    return sorted(set(chosen) - set(detected))


def changed_cells(first: Thumbnail, second: Thumbnail) -> Cells:
    """The cells that differ nearly throughout, as an object makes them and writing does not."""
    red, green, blue = (np.abs(first - second) > SMALL_CHANGE_LEVELS).transpose(2, 0, 1)
    side_px, (height, width) = config.CELL_PX, red.shape
    cells = (red | green | blue).reshape(height // side_px, side_px, width // side_px, side_px)
    return cells.sum(axis=(1, 3)) >= config.CHANGED_CELL_SHARE * side_px**2
