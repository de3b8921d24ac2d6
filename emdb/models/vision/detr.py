"""DETR, a detector with a fixed set of labels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from emdb.config.models import DETECT_BATCH, DETECT_MIN_SCORE
from emdb.errors import ModelError
from emdb.models.runtime import hardware, hub, network
from emdb.models.runtime.batches import Batcher, for_device
from emdb.models.runtime.part import Part
from emdb.models.vision.boxes import candidates, detections, detector_size
from emdb.models.vision.pixels import Preprocessor, shape_of
from emdb.schemas.footage import Pixels
from emdb.schemas.results import Detection


def _predictions(model: Any, pixels: Any) -> list[Any]:
    output = model(pixel_values=pixels)
    return [output.logits.float().softmax(-1), output.pred_boxes]


_PART = Part("detector", "AutoModelForObjectDetection", _predictions)


class Detr:
    def __init__(self, name: str) -> None:
        if hub.settings(name).get("model_type") != "detr":  # the others read their logits differently
            raise ModelError(f"{name} cannot be the detector. Choose a DETR or Grounding DINO model.")
        self._labels = {int(index): label for index, label in hub.settings(name)["id2label"].items()}
        self._preprocess = Preprocessor.of(name)
        self._name = name
        self._batches = Batcher(for_device(DETECT_BATCH))

    @property
    def labels(self) -> list[str]:
        return list(self._labels.values())

    @cached_property
    def _network(self) -> network.Network:
        return network.load(self._name, _PART, hardware.device())

    def detect(self, images: Sequence[Pixels], labels: Sequence[str] = ()) -> list[list[Detection]]:
        found = candidates(self._batches.map(self._detect, images, shape_of))
        return [detections(rows, self._labels, DETECT_MIN_SCORE) for rows in found]

    def _detect(self, images: Sequence[Pixels]) -> Sequence[Any]:
        scores, boxes = self._network(self._preprocess(images, detector_size(images[0])))
        return scores[..., :-1], boxes  # the last class is "no object"
