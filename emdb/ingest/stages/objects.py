"""The objects stage: detections on a representative keyframe of each view."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from emdb.config import ingest as config
from emdb.ingest.stages.frames import stored_size
from emdb.ingest.stages.gate import Sample
from emdb.ingest.stages.stage import PictureStage, Row

if TYPE_CHECKING:
    from emdb.models.registry import Models


class ObjectsStage(PictureStage):
    roles = ("detector",)

    def __init__(self, models: Models, before: Sample | None) -> None:
        self._detector = models.detector
        self._model = models.name("detector")
        self._chosen: list[Sample] = []  # few enough to hold for a chunk

    def feed(self, sample: Sample) -> None:
        if sample.keyframe and (not self._chosen or _shows_more(sample, self._chosen[-1])):
            self._chosen.append(sample)

    def flush(self, end_s: float) -> list[Row]:
        found = self._detector.detect(stored_size(self._chosen))
        return [
            {
                "time_s": sample.time_s,
                "model": self._model,
                "labels": [],
                "detections": list(map(asdict, boxes)),
            }
            for sample, boxes in zip(self._chosen, found, strict=True)
        ]


def _shows_more(sample: Sample, last: Sample) -> bool:
    gap_s = sample.time_s - last.time_s
    if gap_s >= config.MAX_DETECTION_GAP_S:
        return sample.thumbnail.differs(last.thumbnail)
    return (
        gap_s >= config.MIN_DETECTION_GAP_S
        and sample.thumbnail.distance(last.thumbnail) > config.NEW_VIEW_RMS
    )
