"""The objects stage: detections on a representative keyframe of each view, and of each short visit."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from emdb.config import ingest as config
from emdb.config.media import JPEG_SIDE_PX
from emdb.ingest.stages.gate import Sample
from emdb.ingest.stages.stage import PictureStage, Row
from emdb.media.pictures.images import shrink
from emdb.schemas.footage import Pixels
from emdb.structure.views import Thumbnail, unseen_visits

if TYPE_CHECKING:
    from emdb.models.registry import Models


class ObjectsStage(PictureStage):
    roles = ("detector",)

    def __init__(self, models: Models, before: Sample | None) -> None:
        self._detector = models.detector
        self._model = models.name("detector")
        self._thumbnails: list[Thumbnail] = []  # a second each
        self._keyframes: dict[int, tuple[float, Pixels]] = {}  # by second; at most 83 MB a chunk of 16:9
        self._regular: list[int] = []
        self._last_regular: Sample | None = None

    def feed(self, sample: Sample) -> None:
        second = len(self._thumbnails)
        self._thumbnails.append(sample.thumbnail.fine)
        if sample.keyframe:
            self._keyframes[second] = sample.time_s, shrink(sample.pixels, JPEG_SIDE_PX)
            if self._last_regular is None or _shows_more(sample, self._last_regular):
                self._regular.append(second)
                self._last_regular = sample

    def flush(self, end_s: float) -> list[Row]:
        further = unseen_visits(self._thumbnails, list(self._keyframes), self._regular)
        chosen = [self._keyframes[second] for second in sorted([*self._regular, *further])]
        found = self._detector.detect([pixels for _, pixels in chosen])
        return [
            {
                "time_s": time_s,
                "model": self._model,
                "labels": [],
                "detections": list(map(asdict, boxes)),
            }
            for (time_s, _), boxes in zip(chosen, found, strict=True)
        ]


def _shows_more(sample: Sample, last: Sample) -> bool:
    gap_s, now, before = sample.time_s - last.time_s, sample.thumbnail, last.thumbnail
    if now.is_page and before.is_page and now.differs_only_in_strokes(before):
        return False  # only writing has changed
    if gap_s >= config.MAX_DETECTION_GAP_S:
        return now.differs(before)
    return gap_s >= config.MIN_DETECTION_GAP_S and now.distance(before) > config.NEW_VIEW_RMS
