"""Describes the part of a transformers model that an adapter runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Part:
    """A function of a model's weights. `models/graphs` has the same function for a CPU, by its label."""

    label: str
    model_class: str  # in transformers
    forward: Callable[..., Sequence[Any]]  # (model, *inputs) -> outputs
    overrides: Mapping[str, Any] = field(default_factory=dict)  # of its config
