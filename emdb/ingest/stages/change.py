"""The change stage: Eq. 2's spatial and flow differences, a row a second."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from emdb.config import ingest as config
from emdb.ingest.stages.gate import Sample
from emdb.ingest.stages.stage import PictureStage, Row
from emdb.models.roles import batch_size
from emdb.schemas.footage import Floats

if TYPE_CHECKING:
    from emdb.models.registry import Models


class _Step(NamedTuple):
    kept: Sample  # the keyframe that stands for the second before, whose features are often known
    previous: Sample
    current: Sample


class ChangeStage(PictureStage):
    """Measures only where the gate saw a change. Other seconds repeat their keyframe, and score zero."""

    roles = ("appearance", "flow")

    def __init__(self, models: Models, before: Sample | None) -> None:
        self._appearance = models.appearance
        self._flow = models.flow
        self._batch_size = batch_size(self._flow, config.BATCH_FRAMES)
        self._kept = self._previous = before
        self._batch: list[_Step] = []
        self._features: dict[float, Floats] = {}
        self._rows: dict[float, Row] = {}

    def feed(self, sample: Sample) -> None:
        self._rows[sample.time_s] = {"time_s": sample.time_s, "spatial_diff": 0.0, "flow_diff": 0.0}
        if sample.changed and self._kept and self._previous:
            self._batch.append(_Step(self._kept, self._previous, sample))
        if len(self._batch) == self._batch_size:
            self._measure()
        self._previous = sample
        if sample.keyframe:
            self._kept = sample

    def flush(self, end_s: float) -> list[Row]:
        if self._batch:
            self._measure()
        return list(self._rows.values())

    def _measure(self) -> None:
        needed = (sample for step in self._batch for sample in (step.kept, step.current))
        unknown = {sample.time_s: sample.pixels for sample in needed if sample.time_s not in self._features}
        self._features.update(zip(unknown, self._appearance.describe(list(unknown.values())), strict=True))
        flows = self._flow.measure([(step.previous.pixels, step.current.pixels) for step in self._batch])
        for step, flow in zip(self._batch, flows, strict=True):
            spatial = np.abs(self._features[step.current.time_s] - self._features[step.kept.time_s]).sum()
            self._rows[step.current.time_s].update(spatial_diff=float(spatial), flow_diff=float(flow))
        self._batch = []
