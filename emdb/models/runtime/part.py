"""Describes the part of a transformers model that an adapter runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Part:
    """A function of a model's weights. Only its callables touch torch, and only once it is loaded."""

    label: str
    model_class: str  # in transformers
    forward: Callable[..., Sequence[Any]]  # (model, *inputs) -> outputs
    # An example of each input, by the model's config, and which of its axes may have any length.
    inputs: Callable[[Any], Sequence[tuple[np.ndarray, Sequence[int]]]]
    eight_bits: bool = True
    attention: Callable[..., Any] | None = None  # in place of the model's own
    overrides: Mapping[str, Any] = field(default_factory=dict)  # of its config
