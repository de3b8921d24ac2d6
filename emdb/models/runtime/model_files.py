"""Picks a model's files from all those in its repository, which often holds several formats."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

_SETTINGS_SUFFIXES = (".json", ".txt", ".model", ".jinja")
# Each format's file names and its index, best first.
_FORMATS = (
    (r"open_clip_[^./]*\.safetensors", None),
    (r"open_clip_[^./]*\.bin", None),
    (r"(pytorch_)?model[^./]*\.safetensors", "model.safetensors.index.json"),  # not model.fp32.safetensors
    (r"(pytorch_)?model[^./]*\.bin", "pytorch_model.bin.index.json"),
)
_MODULE_FILE = re.compile(r"\d+_\w+/(config\.json|model\.safetensors)")  # of sentence-transformers


def settings_files(listed: Sequence[str]) -> list[str]:
    return [file for file in listed if "/" not in file and file.endswith(_SETTINGS_SUFFIXES)]


def module_files(listed: Sequence[str]) -> list[str]:
    return list(filter(_MODULE_FILE.fullmatch, listed))


def index_files(listed: Sequence[str]) -> list[str]:
    """These must be in the folder before `weights_files` can name the shards."""
    return [index for _, index in _FORMATS if index and index in listed]


def weights_files(listed: Sequence[str], folder: Path) -> list[str]:
    """One copy of the weights. Shards may have any names, so those come from their index."""
    for pattern, index in _FORMATS:
        if index and index in listed:
            shards = set(json.loads((folder / index).read_bytes())["weight_map"].values())
            if shards <= set(listed):  # or it was left behind when the shards were merged
                return sorted(shards)
        if found := [file for file in listed if re.fullmatch(pattern, file)]:
            return found
    return []
