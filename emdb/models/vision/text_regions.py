"""Where in a video's frame the text detector needs to look. Nothing here runs a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from emdb.config import text as config
from emdb.schemas.footage import Box, Greys

Tiles = NDArray[np.bool_]


class Grid:
    """Tiles over a frame."""

    def __init__(self, height: int, width: int) -> None:
        self.frame = Box(0, 0, width, height)
        longest = max(height, width)
        self.scale = float(np.clip(longest, *config.SEARCH_SIDE_PX)) / longest  # to the search size
        self.tile_px = max(1, round(config.TILE_PX / self.scale))
        self.shape = -(-height // self.tile_px), -(-width // self.tile_px)

    def any(self, mask: NDArray[np.bool_]) -> Tiles:
        """The tiles in which any pixel of the mask is set. It covers the frame, at any resolution."""
        for axis, length in enumerate((self.frame.bottom, self.frame.right)):
            starts = np.arange(self.shape[axis]) * self.tile_px * mask.shape[axis] // length
            mask = np.logical_or.reduceat(mask, starts, axis)
        return mask

    def under(self, boxes: Iterable[Box]) -> Tiles:
        tiles, side = np.zeros(self.shape, bool), self.tile_px
        for box in boxes:
            tiles[box.top // side : -(-box.bottom // side), box.left // side : -(-box.right // side)] = True
        return tiles

    def regions(self, tiles: Tiles, lines: Sequence[Box] = (), reach: int = 1) -> list[Box]:
        """Boxes around the tiles, with a margin. They do not overlap, and cut none of `lines`."""
        grown = cv2.dilate(tiles.astype(np.uint8), np.ones((2 * reach + 1, 2 * reach + 3), np.uint8))
        boxes = [self.within(Box(*(edge * self.tile_px for edge in box))) for box in _blobs(grown)]
        return merged(boxes, lines)

    def within(self, box: Box) -> Box:
        return Box(max(box.left, 0), max(box.top, 0), *map(min, box[2:], self.frame[2:]))


class ChangeTracker:
    """Remembers which tiles have changed since they were last searched."""

    def __init__(self, grey: Greys) -> None:
        self.grid = Grid(*grey.shape)
        self.unsearched = np.ones(self.grid.shape, bool)
        self._last: Greys | None = None

    def changed(self, grey: Greys) -> Tiles:
        """A tile is compared with how it was at its last change, so that a slow fade counts too."""
        if self._last is None:
            self._last = grey.copy()
            return self.unsearched.copy()
        tiles = self.grid.any(cv2.absdiff(grey, self._last) > config.CHANGE_LEVELS)
        pixels = tiles.repeat(self.grid.tile_px, 0).repeat(self.grid.tile_px, 1)
        np.copyto(self._last, grey, where=pixels[: grey.shape[0], : grey.shape[1]])
        self.unsearched |= tiles
        return tiles


def merged(boxes: Iterable[Box], lines: Sequence[Box] = ()) -> list[Box]:
    """Joins boxes that overlap, and widens each over the lines that it touches."""
    done: list[Box] = []
    for box in boxes:
        while touched := [
            other
            for other in (*done, *lines)
            if box.overlap(other) and (other in done or box.joined(other) != box)
        ]:
            done = [other for other in done if other not in touched]
            for other in touched:
                box = box.joined(other)
        done.append(box)
    return done


def edges(grey: Greys, grid: Grid) -> Tiles:
    small = scaled(grey, config.GLANCE_SIDE_PX / max(grey.shape))
    return grid.any(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, _block(3, 3)) >= config.STROKE_LEVELS)


def lettering(grey: Greys, grid: Grid) -> Tiles:
    return grid.any(_stroke_rows(scaled(grey, grid.scale), config.STROKE_LEVELS) > 0)


def small_print(grey: Greys, grid: Grid) -> list[Box]:
    """Likely rows of text that are too small for the detector at its usual scale."""
    rows = _blobs(_stroke_rows(grey, config.SMALL_PRINT_LEVELS))
    return [
        row
        for row in rows
        if row.height * grid.scale < config.SMALL_PRINT_PX
        and row.width >= config.SMALL_PRINT_ASPECT * row.height
    ]


def scaled(image: Greys, scale: float, multiple_px: int = 1) -> Greys:
    width, height = (max(1, round(side * scale / multiple_px)) * multiple_px for side in image.shape[1::-1])
    method = cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, (width, height), interpolation=method), np.uint8)


def _stroke_rows(grey: Greys, levels: int) -> Greys:
    """A mask of what looks like text: thin vertical strokes, light or dark, side by side."""
    stem = _block(1, config.STROKE_PX)
    light, dark = (cv2.morphologyEx(grey, hat, stem) for hat in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    stems = (np.maximum(light, dark) >= levels).astype(np.uint8)
    rows = cv2.morphologyEx(stems, cv2.MORPH_CLOSE, _block(1, config.WORD_PX[1] - 1))
    return np.asarray(cv2.morphologyEx(rows, cv2.MORPH_OPEN, _block(*config.WORD_PX)), np.uint8)


def _blobs(mask: NDArray[np.generic]) -> Iterator[Box]:
    for outline in cv2.findContours(np.asarray(mask, np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[
        0
    ]:
        left, top, width, height = cv2.boundingRect(outline)
        yield Box(left, top, left + width, top + height)


def _block(height: int, width: int) -> Greys:
    return np.ones((height, width), np.uint8)
