"""Turns a text's token states into one vector, as a sentence-transformers model's files prescribe.

That library would do the same, but it needs torch, which takes longer to import than a search does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from emdb.errors import ModelError
from emdb.models.runtime import hub
from emdb.models.runtime.batches import unit
from emdb.schemas.footage import Floats

Layer = Callable[[Floats], Floats]


def _weighted_mean(states: Floats) -> Floats:
    return np.average(states, axis=0, weights=np.arange(1, len(states) + 1, dtype=np.float32))


_MODES: dict[str, Layer] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": _weighted_mean,
    "lasttoken": lambda states: states[-1],
}
# Before version 5.4, each mode had a flag of its own. Their results are joined in this order.
_MODE_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ACTIVATIONS: dict[str, Layer] = {"Identity": lambda rows: rows, "Tanh": np.tanh}


class Pooling:
    """A model with no such files gets the mean. One with a step that is not known here is refused."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._layers: list[Layer] = []
        pooling_folder = "1_Pooling"
        modules: Any = hub.settings(name, "modules.json")
        for module in modules:
            kind = module["type"].rpartition(".")[2]
            if kind == "Pooling":
                pooling_folder = module["path"]
            elif kind == "Dense":
                self._layers.append(self._dense(module["path"]))
            elif kind == "Normalize":
                self._layers.append(unit)
            elif kind not in ("Transformer", "Dropout"):
                raise self._refusal(f"a {kind} module")
        self._modes = self._read_modes(hub.settings(name, f"{pooling_folder}/config.json"))

    def __call__(self, states: Floats, attention_mask: np.ndarray) -> Floats:
        texts = [text[mask > 0] for text, mask in zip(states, attention_mask, strict=True)]
        # A tokenizer that adds no special tokens gives an empty text no tokens.
        texts = [text if len(text) else np.zeros((1, states.shape[2]), np.float32) for text in texts]
        rows = np.stack([np.concatenate([mode(text) for mode in self._modes]) for text in texts])
        for layer in self._layers:
            rows = layer(rows)
        return rows

    def _read_modes(self, settings: dict[str, Any]) -> list[Layer]:
        flagged = [mode for flag, mode in _MODE_FLAGS.items() if settings.get(flag)]
        modes = settings.get("pooling_mode") or flagged or "mean"
        modes = [modes] if isinstance(modes, str) else modes
        if unknown := [mode for mode in modes if mode not in _MODES]:
            raise self._refusal(f"{unknown[0]} pooling")
        return [_MODES[mode] for mode in modes]

    def _dense(self, folder: str) -> Layer:
        settings = hub.settings(self._name, f"{folder}/config.json")
        activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
        file = hub.fetch(self._name) / folder / "model.safetensors"
        if activation not in _ACTIVATIONS:
            raise self._refusal(f"a Dense layer with {activation}")
        if settings.get("use_residual"):
            raise self._refusal("a residual Dense layer")
        if settings.get("module_input_name", "sentence_embedding") != "sentence_embedding":
            raise self._refusal("a Dense layer over tokens")
        if not file.exists():
            raise self._refusal("a Dense layer that is not in safetensors format")
        tensors = {key: tensor.astype(np.float32) for key, tensor in load_file(file).items()}
        weights, bias = tensors["linear.weight"].T, tensors.get("linear.bias", 0)
        return lambda rows: _ACTIVATIONS[activation](rows @ weights + bias)

    def _refusal(self, step: str) -> ModelError:
        return ModelError(
            f"{self._name} cannot be the text_embedder: emdb cannot run {step}. Choose another."
        )
