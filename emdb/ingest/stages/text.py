"""The text stage: what is written on screen, a row for each screenful and the span it shows for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from emdb.config import text as config
from emdb.ingest.stages.gate import Sample
from emdb.ingest.stages.screenfuls import Reading, merge_readings
from emdb.ingest.stages.stage import PictureStage, Row, cue_rows
from emdb.schemas.footage import Greys
from emdb.schemas.results import VideoWarning
from emdb.text.words import coverage

if TYPE_CHECKING:
    from emdb.models.registry import Models
    from emdb.models.roles import Writing

_UNREAD = VideoWarning(
    "text_unreadable",
    "screen text that could not be read is left out: for a script other than Latin, Chinese or Japanese, "
    "install Tesseract with that language and ingest with `--redo text`",
    "text",
)


class TextStage(PictureStage):
    """Lags by one second, because finding the still parts of a frame needs the frames on both sides."""

    roles = ("text_reader", "text_embedder")
    needs_source_size = True
    takes_glimpses = True

    def __init__(self, models: Models, before: Sample | None) -> None:
        self._reader = models.text_reader
        self._embedder = models.text_embedder
        self._before = before
        self._waiting: Sample | None = None
        self._last: Sample | None = None  # the last frame that was read
        self._seen: list[Any] = []
        self._readings: list[Reading] = []
        self._glimpsed: list[Reading] = []

    def feed(self, sample: Sample) -> None:
        if sample.is_glimpse:
            lines = self._reader.read(sample.at_source_size(), [], []) if _has_edges(sample) else []
            self._glimpsed.append((sample.time_s, [line for line in lines if line.text]))
            return
        if self._waiting:
            self._consider(self._waiting, sample)
            self._before = self._waiting
        self._waiting = sample

    def flush(self, end_s: float) -> list[Row]:
        if self._waiting:
            self._consider(self._waiting, None)
        cues = merge_readings(self._readings, end_s)
        for start_s, lines in self._glimpsed:
            until_s = min(math.ceil(start_s), end_s)
            around = " ".join(cue.text for cue in cues if cue.start_s <= until_s and cue.end_s >= start_s)
            if any(coverage(line.text, around) < config.SAME_LINE_RATIO for line in lines):
                cues += merge_readings([(start_s, lines)], until_s)
        return cue_rows(sorted(cues, key=lambda cue: cue.start_s), self._embedder)

    def _consider(self, sample: Sample, after: Sample | None) -> None:
        last = self._last
        if last and sample.time_s - last.time_s < config.GAP_S:
            return
        if last and not _differ(sample, last):
            return
        lines = []
        if _has_edges(sample):
            # Without a frame on both sides, text that has just appeared would not look still.
            motions = (
                [_motion(sample, self._before), _motion(sample, after)] if self._before and after else []
            )
            lines = self._reader.read(sample.at_source_size(), self._seen, motions)
        if _has_unread_words(lines):
            self.warning = _UNREAD
        lines = [line for line in lines if line.text]
        came_earlier = last and self._before and sample.still and _differ(self._before, last)
        self._readings.append((sample.time_s - 1 if came_earlier else sample.time_s, lines))
        self._last = sample


def _has_unread_words(lines: Sequence[Writing]) -> bool:
    unread = [line.box for line in lines if line.is_still and not line.text]
    is_alone = not any(line.text for line in lines)
    count = sum(is_alone or box.width >= config.WARNED_ASPECT * box.height for box in unread)
    return count > config.WARNED_SHARE * len(lines)


def _has_edges(sample: Sample) -> bool:
    rows = sample.pixels
    return len(rows) > 2 and bool(cv2.absdiff(rows[2:], rows[:-2]).max() >= config.CONTRAST_LEVELS)


def _differ(first: Sample, second: Sample) -> bool:
    return first.pixels is not second.pixels and bool(_motion(first, second).max() > config.CHANGE_LEVELS)


def _motion(first: Sample, second: Sample) -> Greys:
    if first.pixels.shape != second.pixels.shape:
        return np.full(first.pixels.shape[:2], 255, np.uint8)
    return np.asarray(cv2.cvtColor(cv2.absdiff(first.pixels, second.pixels), cv2.COLOR_RGB2GRAY), np.uint8)
