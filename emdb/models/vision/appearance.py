"""DINOv2's description of a frame."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from emdb.config.models import APPEARANCE_SIDE_PX, EMBED_BATCH
from emdb.models.runtime import hardware, hub, network
from emdb.models.runtime.batches import Batcher, for_device, to_rows
from emdb.models.runtime.part import Part
from emdb.models.vision.pixels import Preprocessor, fit, shape_of
from emdb.schemas.footage import Floats, Pixels

_PART = Part(
    "appearance",
    "AutoModel",
    # A view would keep every patch in memory.
    lambda model, pixels: [model(pixel_values=pixels).last_hidden_state[:, 0].clone()],
)


class Dino:
    def __init__(self, name: str) -> None:
        self._patch_px = hub.settings(name)["patch_size"]
        self._preprocess = Preprocessor.of(name)
        self._network = network.load(name, _PART, hardware.device())
        self._batches = Batcher(for_device(EMBED_BATCH))

    def describe(self, images: Sequence[Pixels]) -> Floats:
        return to_rows(self._batches.map(self._describe, images, shape_of))

    def _describe(self, images: Sequence[Pixels]) -> Any:
        size = fit(images[0], APPEARANCE_SIDE_PX, self._patch_px)
        return self._network(self._preprocess(images, size))[0]
