"""The text stage: what is written on screen, a row for each screenful and the span it shows for."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise
from statistics import mode
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from emdb.config import ingest as config
from emdb.ingest.gate import Sample, Thumbnail
from emdb.ingest.stage import Row, cue_rows
from emdb.schemas.footage import Cue

if TYPE_CHECKING:
    from emdb.models.registry import Models

Reading = tuple[float, list[str]]  # since when these lines show


class TextStage:
    roles: ClassVar[tuple[str, ...]] = ("text_reader", "text_embedder")

    def __init__(self, models: Models, before: Sample | None) -> None:
        self._reader = models.text_reader
        self._embedder = models.text_embedder
        self._last: Sample | None = None
        self._seen: list[Any] = []
        self._readings: list[Reading] = []

    def feed(self, sample: Sample) -> None:
        last = self._last
        if last and (
            sample.time_s - last.time_s < config.TEXT_GAP_S or not sample.thumbnail.differs(last.thumbnail)
        ):
            return
        lines = self._reader.read(sample.pixels, self._seen) if _has_edges(sample.thumbnail) else []
        self._readings.append((sample.time_s - 1 if last and sample.still else sample.time_s, lines))
        self._last = sample

    def flush(self, end_s: float) -> list[Row]:
        return cue_rows(merge_readings(self._readings, end_s), self._embedder)


def merge_readings(readings: Sequence[Reading], end_s: float) -> list[Cue]:
    """Join readings of one screenful into a span. A line that is new starts another."""
    starts_s: list[float] = []
    screens: list[list[list[str]]] = []  # each screenful's readings
    for start_s, lines in readings:
        if not screens or not _same_screen(screens[-1][0], lines):
            starts_s.append(start_s)
            screens.append([])
        screens[-1].append(lines)
    spans_s = pairwise([*starts_s, end_s])
    return [Cue(*span, _commonest(read)) for span, read in zip(spans_s, screens, strict=True) if read[0]]


def _commonest(readings: list[list[str]]) -> str:
    """Slips differ from frame to frame, so the whole reading that recurs most is likeliest right."""
    return mode("\n".join(lines) for lines in readings if len(lines) >= len(readings[0]))


def _same_screen(first: list[str], later: list[str]) -> bool:
    known, shown = [_letters(line) for line in first], [_letters(line) for line in later]
    enough = sum(map(len, shown)) >= config.SAME_SCREEN_SHARE * sum(map(len, known))
    return enough and all(_among(line, known) for line in shown)


def _among(line: str, known: list[str]) -> bool:
    # A slip in a word is noise, but another figure is news.
    same_figures = [other for other in known if _digits(other) == _digits(line)]
    return bool(get_close_matches(line, same_figures, 1, config.SAME_LINE_RATIO))


def _letters(line: str) -> str:
    return "".join(filter(str.isalnum, line.casefold()))


def _digits(line: str) -> str:
    return "".join(filter(str.isdigit, line))


def _has_edges(thumbnail: Thumbnail) -> bool:
    return bool(np.abs(np.diff(thumbnail.fine, axis=0)).max() >= config.TEXT_CONTRAST_LEVELS)
