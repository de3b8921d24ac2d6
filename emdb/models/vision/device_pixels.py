"""Resizes and normalises frames on an NVIDIA GPU, so that it does not wait for the CPU."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import interpolate

from emdb.schemas.footage import Pixels


def resized(images: Sequence[Pixels], size: tuple[int, int], mode: str) -> torch.Tensor:
    """As floats from 0 to 255, channels first."""
    # From pinned memory the copy runs while the CPU goes on to the next batch.
    staged = torch.empty((len(images), *images[0].shape), dtype=torch.uint8, pin_memory=True)
    np.stack(images, out=staged.numpy())
    batch = staged.to("cuda", non_blocking=True).permute(0, 3, 1, 2)
    if batch.shape[2:] != size:
        batch = interpolate(batch.half(), size, mode=mode, antialias=True)
    return batch.float().clamp_(0, 255)
