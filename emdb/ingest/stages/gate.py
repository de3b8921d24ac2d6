"""Decides from thumbnails which frames are worth a model's time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from emdb.config import ingest as config
from emdb.config.tracks import BLACK_LEVEL, VISIT_CELLS
from emdb.schemas.footage import Floats, Frame, Pixels
from emdb.structure.views import changed_cells


@dataclass(frozen=True)
class Thumbnail:
    fine: NDArray[np.int16]
    coarse: Floats

    @classmethod
    def of(cls, pixels: Pixels) -> Thumbnail:
        width, height = config.THUMBNAIL_PX
        while pixels.shape[0] >= 2 * height and pixels.shape[1] >= 2 * width:  # halving is far quicker
            pixels = _averaged(pixels, pixels.shape[1] // 2, pixels.shape[0] // 2)
        fine = _averaged(pixels, width, height)
        coarse = _averaged(fine, width // config.COARSE_FACTOR, height // config.COARSE_FACTOR)
        return cls(fine.astype(np.int16), coarse.astype(np.float32))

    def distance(self, other: Thumbnail) -> float:
        """How far the layout as a whole differs, as an RMS of levels."""
        return float(np.sqrt(np.mean((self.coarse - other.coarse) ** 2)))

    def differs(self, other: Thumbnail) -> bool:
        """Whether anything has changed, even one word."""
        return (
            self.moved(other) >= config.SMALL_CHANGE_PIXELS or self.distance(other) > config.SMALL_CHANGE_RMS
        )

    def moved(self, other: Thumbnail) -> int:
        """How many pixels have changed."""
        red, green, blue = (np.abs(self.fine - other.fine) > config.SMALL_CHANGE_LEVELS).transpose(2, 0, 1)
        return int(np.count_nonzero(red | green | blue))  # ten times as quick as reducing the short axis

    def adds_little(self, other: Thumbnail) -> bool:
        """Whether only a few thin strokes differ, among many: a word on a full page, or a pointer."""
        if not self.is_page:  # when filmed, as little may be someone far away
            return False
        drawn = np.count_nonzero(np.abs(np.diff(other.fine[..., 1])) > config.SMALL_CHANGE_LEVELS)
        return (
            self.moved(other) < min(config.SLIGHT_PIXELS, config.SLIGHT_SHARE * drawn)
            and self.distance(other) <= config.SMALL_CHANGE_RMS
            and self.differs_only_in_strokes(other)
        )

    def differs_only_in_strokes(self, other: Thumbnail) -> bool:
        """Whether no patch has changed throughout, as an object would make it."""
        return bool(changed_cells(self.fine, other.fine).sum() < VISIT_CELLS)

    @property
    def is_page(self) -> bool:
        """Whether most of it is exactly one colour, which nothing filmed is, unless it is black."""
        levels = np.bincount(self.fine[..., 1].ravel())
        return bool(levels[BLACK_LEVEL:].max(initial=0) > config.PAGE_SHARE * levels.sum())


def _averaged(pixels: Pixels, width: int, height: int) -> Pixels:
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


@dataclass(frozen=True)
class Sample:
    """A frame, and whether the gate kept it."""

    time_s: float
    pixels: Pixels
    thumbnail: Thumbnail
    still: bool  # it repeats the second before
    keyframe: bool
    changed: bool  # a keyframe that differs from the last, and is not just due
    larger: Callable[[], Pixels] | None = None  # as in its Frame

    @property
    def is_glimpse(self) -> bool:
        return self.time_s % 1 > 0

    def at_source_size(self) -> Pixels:
        return self.larger() if self.larger else self.pixels


def gate(frames: Iterable[Frame]) -> Iterator[Sample]:
    """Judge each frame. A chunk opens with a keyframe, judged by the second before it and nothing older."""
    kept = previous = None
    for frame in frames:
        thumbnail = Thumbnail.of(frame.pixels)
        still = previous is not None and not thumbnail.differs(previous.thumbnail)
        if kept is None or previous is None or frame.time_s % config.CHUNK_S == 0:
            keyframe, changed = True, not still
        else:
            held_s = frame.time_s - kept.time_s
            # A small change counts at once at the start or end of a still period, otherwise at intervals.
            due = still or (previous.still and previous is not kept) or held_s >= config.SMALL_CHANGE_GAP_S
            large = thumbnail.distance(kept.thumbnail) * held_s > config.LARGE_CHANGE_RMS
            changed = (large or due) and thumbnail.differs(kept.thumbnail)
            keyframe = changed or held_s >= config.MAX_HOLD_S
        previous = Sample(frame.time_s, frame.pixels, thumbnail, still, keyframe, changed, frame.larger)
        if keyframe:
            kept = previous
        yield previous
