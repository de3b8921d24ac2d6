"""SigLIP, SigLIP2 and CLIP."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from emdb.config.models import CLIP_EVEN_COSINE, EMBED_BATCH, TEXT_BATCH
from emdb.errors import ModelError
from emdb.models.runtime import hardware, hub, network
from emdb.models.runtime.batches import Batcher, for_device, to_rows, unit
from emdb.models.runtime.converted import converted
from emdb.models.runtime.part import Part
from emdb.models.text.tokens import padded_ids
from emdb.models.vision.pixels import Preprocessor, cover, shape_of
from emdb.schemas.footage import Floats, Pixels


@dataclass(frozen=True)
class _Family:
    image_class: str
    image_field: str  # of the tower's output, that holds the embedding
    text_class: str
    text_field: str
    text_tokens: int  # where the model's settings leave it out


_FAMILIES = {
    "siglip": _Family("SiglipVisionModel", "pooler_output", "SiglipTextModel", "pooler_output", 64),
    "clip": _Family(
        "CLIPVisionModelWithProjection", "image_embeds", "CLIPTextModelWithProjection", "text_embeds", 77
    ),
}
_USUAL_SIDE_PX = 224
_SCALARS_FILE = "scalars.json"


class TowerEmbedder:
    """Loads each tower on first use: ingest needs only one, and a search by words only the other.

    The text tower always runs on the CPU, where a query takes less time than starting a GPU does.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._config = hub.settings(name)
        if self._config.get("model_type") not in _FAMILIES:
            raise ModelError(f"{name} cannot be the embedder. Choose a SigLIP, CLIP or open_clip model.")
        self._family = _FAMILIES[self._config["model_type"]]
        # CLIP's towers keep a default width that the whole model's setting overrides.
        self._overrides = {key: self._config[key] for key in ("projection_dim",) if key in self._config}

    @property
    def batch_size(self) -> int:
        return self._image_batches.size

    def embed_images(self, images: Sequence[Pixels]) -> Floats:
        tower, preprocess = self._image_tower, self._preprocess
        side = self._config.get("vision_config", {}).get("image_size", _USUAL_SIDE_PX)

        def embed(batch: Sequence[Pixels]) -> Any:
            size = cover(batch[0], side) if self._config["model_type"] == "clip" else (side, side)
            return tower(preprocess(batch, size, crop=(side, side)))[0]

        return unit(to_rows(self._image_batches.map(embed, images, shape_of)))

    def embed_texts(self, texts: Sequence[str]) -> Floats:
        tower, tokens = self._text_tower, self._tokens

        def embed(batch: Sequence[str]) -> Any:
            # SigLIP was trained on lower case, padded to full length, with no mask.
            return tower(tokens([text.lower() for text in batch]))[0]

        return unit(to_rows(Batcher(TEXT_BATCH[0]).map(embed, texts)))

    @cached_property
    def logit_scale(self) -> float:
        return math.exp(self._scalars["logit_scale"])

    @cached_property
    def logit_bias(self) -> float:
        return self._scalars.get("logit_bias") or -self.logit_scale * CLIP_EVEN_COSINE

    @cached_property
    def _scalars(self) -> dict[str, float]:
        def save_scalars(folder: Path) -> None:
            """Kept apart, since weights in torch's format can only be read whole."""
            from emdb.models.runtime.weights import Weights

            weights = Weights(self._name)
            scalars = {key: weights[key].item() for key in ("logit_scale", "logit_bias") if key in weights}
            (folder / _SCALARS_FILE).write_text(json.dumps(scalars))

        with hub.loading(self._name):
            return json.loads((converted(self._name, "scale", save_scalars) / _SCALARS_FILE).read_bytes())

    @cached_property
    def _image_batches(self) -> Batcher:
        return Batcher(for_device(EMBED_BATCH))

    @cached_property
    def _preprocess(self) -> Preprocessor:
        with hub.loading(self._name):
            return Preprocessor.of(self._name)

    @cached_property
    def _image_tower(self) -> network.Network:
        part = Part(
            "image-tower",
            self._family.image_class,
            lambda model, pixels: [model(pixel_values=pixels)[self._family.image_field]],
            overrides=self._overrides,
        )
        return network.load(self._name, part, hardware.device())

    @cached_property
    def _text_tower(self) -> network.Network:
        part = Part(
            "text-tower",
            self._family.text_class,
            lambda model, ids: [model(input_ids=ids)[self._family.text_field]],
            overrides=self._overrides,
        )
        return network.load(self._name, part, "cpu")

    @cached_property
    def _tokens(self) -> Callable[[Sequence[str]], np.ndarray]:
        length = self._config.get("text_config", {}).get("max_position_embeddings", self._family.text_tokens)
        with hub.loading(self._name):
            return padded_ids(self._name, length)
