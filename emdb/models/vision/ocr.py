"""RapidOCR, run on the parts of a frame that are new."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import cv2
import numpy as np

from emdb.config import text as config
from emdb.models.roles import Writing
from emdb.models.vision import text_regions
from emdb.models.vision.ocr_engine import load_engine
from emdb.models.vision.other_scripts import GREEK, Tesseract, is_print, may_be_words, share_read
from emdb.models.vision.text_regions import ChangeTracker, Grid, Tiles
from emdb.schemas.footage import Box, Greys, Pixels

_DETECTOR_STEP_PX = 32  # its input's sides are multiples of this


@dataclass(frozen=True, eq=False)
class _Line:
    box: Box
    greys: Greys  # what the box held when it was read
    reading: str
    score: float
    is_doubtful: bool = False  # print that may be in another script, and that Tesseract has yet to see
    is_unread: bool = False  # print of which little or nothing was read
    misses: int = 0  # readings in a row at this place that stayed unsure

    @property
    def text(self) -> str:
        """Empty for an illegible line, which is remembered so that it is not read again."""
        return self.reading if _is_legible(self.reading, self.score) else ""

    @property
    def is_writing(self) -> bool:
        return bool(self.text) or self.is_unread or self.score >= config.FOREIGN_SCORE

    @property
    def is_settled(self) -> bool:
        """Whether reading it at full size would add nothing."""
        return self.is_doubtful or self.is_unread or (bool(self.text) and self.score >= config.SURE_SCORE)

    def is_unchanged(self, grey: Greys) -> bool:
        limit = np.clip(int(np.ptp(self.greys)) // 2, config.CHANGE_LEVELS, config.MOVED_LEVELS)
        return bool(cv2.absdiff(self.box.crop(grey), self.greys).max() <= limit)


@dataclass(frozen=True)
class _Frame:
    """One frame, as it is being read."""

    bgr: Pixels
    grey: Greys
    grid: Grid
    steady: Tiles
    earlier: Sequence[_Line]  # what the last frame held


class RapidOcr:
    def __init__(self) -> None:
        self._engine: Any = load_engine()
        self._tesseract = Tesseract()

    def read(
        self, image: Pixels, seen: list[Any] | None = None, motions: Sequence[Greys] = ()
    ) -> list[Writing]:
        grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)
        tracker, known = (
            seen if seen and seen[0].grid.frame[:1:-1] == grey.shape else (ChangeTracker(grey), [])
        )
        grid = tracker.grid
        still = [~grid.any(motion > config.MOVED_LEVELS) for motion in motions]
        steady = np.any(still, axis=0) if still else np.ones(grid.shape, bool)
        frame = _Frame(image[..., ::-1], grey, grid, steady, known)
        lines = self._with_other_scripts(self._update(frame, tracker, known))
        if seen is not None:
            seen[:] = tracker, lines
        found = [(line.text, line.box) for line in lines if line.text]
        found += [("", line.box) for line in lines if line.is_unread]
        return [Writing(text, box, _is_static(box, grid, motions)) for text, box in found]

    def _update(self, frame: _Frame, tracker: ChangeTracker, known: list[_Line]) -> list[_Line]:
        grid, grey = frame.grid, frame.grey
        changed = tracker.changed(grey)
        lines = [line for line in known if line.is_unchanged(grey)]
        altered = [line.box for line in known if line.is_writing and line not in lines]
        tracker.unsearched |= grid.under(altered)
        settled = tracker.unsearched & frame.steady
        wanted = (settled & text_regions.lettering(grey, grid)) | grid.under(altered)
        for_coarse_pass = (changed | settled) & text_regions.edges(grey, grid) & ~wanted
        coarse_boxes = [
            box
            for region in grid.regions(for_coarse_pass, reach=2)
            for box, _ in self._detect(frame, region, config.GLANCE_SIDE_PX / max(grey.shape))
        ]
        # Without a margin around large letters, the detector finds only parts of them.
        coarse_boxes = [grid.within(box.grown(box.height, box.height // 2)) for box in coarse_boxes]
        wanted |= grid.under(coarse_boxes) & (changed | settled)
        whole = [*altered, *coarse_boxes, *(line.box for line in lines if line.is_writing)]
        for region in grid.regions(wanted, whole):
            lines = self._search(frame, region, grid.scale, lines, is_full_size=False)
        if grid.scale < 1 and (fresh := settled | grid.under(altered)).any():
            sure = [line.box for line in lines if line.is_settled or _is_large(line.box, grid)]
            rows = [
                row
                for row in text_regions.small_print(grey, grid)
                if fresh[grid.under([row])].any() and not any(row.overlap(box) for box in sure)
            ]
            for region in text_regions.merged(
                grid.within(row.grown(4 * row.height, 2 * row.height)) for row in rows
            ):
                lines = self._search(frame, region, 1.0, lines, is_full_size=True)
        tracker.unsearched &= ~settled
        return lines

    def _search(
        self, frame: _Frame, region: Box, scale: float, lines: list[_Line], is_full_size: bool
    ) -> list[_Line]:
        """Adds the lines in a region to `lines`. One that has not changed is not read again."""
        whole, found = frame.grid.frame, self._detect(frame, region, scale)
        # The margin catches parts of the lines around, which are known and need no wider look.
        known = [line.box for line in lines if line.is_writing]
        cut = [box for box, _ in found if any(_cut_sides(box, region, whole))]
        if unknown := [box for box in cut if not any(_lies_in(box, line) for line in known)]:
            widened = (_widened(box, _cut_sides(box, region, whole)) for box in unknown)
            region = frame.grid.within(reduce(Box.joined, widened, region))
            found = self._detect(frame, region, scale)
        found = [
            (box, quad)
            for box, quad in found
            if not any(_cut_sides(box, region, whole)) or any(map(box.overlap, unknown))
        ]
        for box, corners in found:
            overlapping = [line for line in lines if box.shares_a_place(line.box)]
            if any(_covers(line, box, is_full_size) for line in overlapping):
                continue
            line = self._line(frame, box, corners)
            if line.text or not any(other.text for other in overlapping):
                lines = [*(other for other in lines if other not in overlapping), line]
        return lines

    def _detect(self, frame: _Frame, region: Box, scale: float) -> list[tuple[Box, np.ndarray]]:
        shown = text_regions.scaled(region.crop(frame.bgr), scale, _DETECTOR_STEP_PX)
        found = self._engine.text_det(shown).boxes
        if found is None:
            return []
        stretch = np.array([region.width, region.height]) / shown.shape[1::-1]
        quads = (found * stretch + region[:2]).round().astype(np.float32)
        boxes = [
            frame.grid.within(Box(*map(int, quad.min(axis=0)), *map(int, quad.max(axis=0)))) for quad in quads
        ]
        return [(box, quad) for box, quad in zip(boxes, quads, strict=True) if min(box.width, box.height) > 2]

    def _line(self, frame: _Frame, box: Box, corners: np.ndarray) -> _Line:
        around = frame.grid.within(box.grown(2, 2))
        shifted = (corners - around[:2]).astype(np.float32)
        crop = self._engine.crop_text_regions(np.ascontiguousarray(around.crop(frame.bgr)), shifted[None])[0]
        score, text = self._recognise(crop)
        misses = max((line.misses for line in frame.earlier if box.shares_a_place(line.box)), default=0)
        if config.HOPELESS_SCORE <= score < config.SURE_SCORE and misses < config.MAX_MISSES:
            score, text = max([(score, text), *self._retry_readings(crop, text)])
        misses = misses + 1 if config.HOPELESS_SCORE <= score < config.SURE_SCORE else 0
        legible = _is_legible(text, score)
        greys = box.crop(frame.grey).copy()
        share, is_greek = share_read(text, greys), bool(GREEK.search(text))
        is_doubtful = (not legible or share < config.DOUBTFUL_SHARE or is_greek) and is_print(greys)
        # Handwriting also scores low, but not as low as an unknown script.
        is_foreign = score < config.FOREIGN_SCORE or share < config.UNREAD_SHARE or is_greek
        is_unread = is_doubtful and is_foreign and may_be_words(text, greys)
        return _Line(box, greys, text, score, is_doubtful, is_unread, misses)

    def _with_other_scripts(self, lines: list[_Line]) -> list[_Line]:
        doubtful = [line for line in lines if line.is_doubtful]
        texts = dict(
            zip(
                doubtful, self._tesseract.read([(line.greys, line.reading) for line in doubtful]), strict=True
            )
        )
        return [
            _Line(line.box, line.greys, texts[line], 1.0)
            if texts.get(line)
            else replace(line, is_doubtful=False)
            for line in lines
        ]

    def _retry_readings(self, crop: Pixels, first: str) -> Iterator[tuple[float, str]]:
        """Titles defeat the recogniser in two ways: narrow letters, and two lines that share a box."""
        if sum(char.isalnum() or char == " " for char in first) < max(config.WORDS_SHARE * len(first), 2):
            return  # a formula or a shape
        height, width = crop.shape[:2]
        is_short = width < config.TWO_LINES_ASPECT * height
        if is_short or share_read(first, crop) >= 1:
            yield self._recognise(np.repeat(crop, 2, axis=1))
        if is_short:
            half = height * 11 // 20  # the halves overlap a little, for descenders
            score, text = self._recognise(crop[:half], crop[-half:])
            if score >= config.TWO_LINES_SCORE and len(text) > 2 * config.MIN_LETTERS + 1:
                yield score, text

    def _recognise(self, *crops: Pixels) -> tuple[float, str]:
        result = self._engine.recognize_txt(list(crops))
        return min(result.scores), " ".join(" ".join(result.txts).split())


def _is_legible(text: str, score: float) -> bool:
    return score >= config.MIN_SCORE and sum(map(str.isalnum, text)) >= config.MIN_LETTERS


def _is_large(box: Box, grid: Grid) -> bool:
    return min(box.height, box.width) * grid.scale > config.LARGE_LINE_PX


def _cut_sides(box: Box, region: Box, frame: Box) -> list[bool]:
    """For each side, whether the box touches the region's there, which is not also the frame's."""
    return [
        abs(edge - limit) <= box.height / 8 + 1 and limit != end
        for edge, limit, end in zip(box, region, frame, strict=True)
    ]


def _widened(box: Box, cut_sides: Sequence[bool]) -> Box:
    """With room for the rest of the line. One that is cut lengthwise may be seen only in part."""
    far, near = box.grown(box.width + 8 * box.height, box.height), box.grown(2 * box.height, box.height // 2)
    return Box(
        *(wide if is_cut else narrow for wide, narrow, is_cut in zip(far, near, cut_sides, strict=True))
    )


def _lies_in(box: Box, line: Box) -> bool:
    around = line.grown(line.height // 3, line.height // 3)
    return around.joined(box) == around


def _covers(line: _Line, box: Box, is_full_size: bool) -> bool:
    """Whether a known line covers the box. A search at full size replaces lines that are unsure."""
    covers = _lies_in(box, line.box)
    if is_full_size:
        return covers and line.is_settled
    return covers and (bool(line.text) or 2 * box.area > line.box.area)


def _is_static(box: Box, grid: Grid, motions: Sequence[Greys]) -> bool:
    def most(motion: Greys) -> int:
        scale = motion.shape[1] / grid.frame.right
        return int(Box(*(round(edge * scale) for edge in box)).crop(motion).max(initial=0))

    return min(map(most, motions), default=0) <= config.MOVED_LEVELS
