"""A model's settings and tensors, read one at a time and without torch."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - teaches NumPy bfloat16, in which many weights are stored
import numpy as np
from safetensors import safe_open

from emdb.errors import ModelError
from emdb.models.runtime import hub
from emdb.models.runtime.checkpoints import read_checkpoint
from emdb.models.runtime.model_files import weights_files
from emdb.schemas.footage import Floats

Affine = tuple[Floats, Floats]  # a weight, whose first axis is the outputs, and a bias


class Weights:
    def __init__(self, name: str) -> None:
        self.name, self.folder = name, hub.fetch(name)
        self._readers: dict[str, Callable[[], np.ndarray]] = {}
        for file in weights_files([path.name for path in self.folder.iterdir()], self.folder):
            readers = (_mapped if file.endswith(".safetensors") else _unpickled)(self.folder / file)
            self._readers |= {_usual_key(key): read for key, read in readers.items()}

    @cached_property
    def config(self) -> Any:
        """With the defaults that config.json leaves out."""
        hub.quieten_transformers()
        from transformers import AutoConfig

        return AutoConfig.from_pretrained(self.folder, trust_remote_code=False)

    def __contains__(self, key: str) -> bool:
        return key in self._readers

    def __getitem__(self, key: str) -> Floats:
        return self.as_stored(key).astype(np.float32, copy=False)

    def as_stored(self, key: str) -> np.ndarray:
        if key not in self:
            raise ModelError(
                f"{self.name} lacks weights that this role needs, such as {key}. Choose another."
            )
        return self._readers[key]()

    def affine(self, layer: str) -> Affine:
        weight = self[f"{layer}.weight"]
        return weight, self[f"{layer}.bias"] if f"{layer}.bias" in self else np.zeros(len(weight), np.float32)


def _usual_key(key: str) -> str:
    """A model with a head has a prefix on its body, and early BERTs name their norms otherwise."""
    key = re.sub(r"^(bert|roberta|dinov2)\.", "", key)
    return key.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def _mapped(file: Path) -> dict[str, Callable[[], np.ndarray]]:
    def read(key: str) -> np.ndarray:
        with safe_open(file, "np") as tensors:  # closed each time, to give its pages back
            return tensors.get_tensor(key)

    with safe_open(file, "np") as tensors:
        return {key: partial(read, key) for key in tensors.keys()}  # noqa: SIM118 - it is no mapping


def _unpickled(file: Path) -> dict[str, Callable[[], np.ndarray]]:
    with file.open("rb") as content:
        return {key: array.view for key, array in read_checkpoint(content).items()}
