"""Turns frames into model input, on the device."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch.nn.functional import interpolate

from emdb.config.models import UPLOAD_THREADS
from emdb.models import hub, runtime
from emdb.models.threads import shares
from emdb.schemas.footage import Pixels

Size = tuple[int, int]  # height, width

_PIL_BICUBIC = 3
_COPIERS = ThreadPoolExecutor(UPLOAD_THREADS, "upload")


@dataclass(frozen=True)
class Preprocessor:
    """What a library's image processor does, for a whole batch of one size at once."""

    mean: Sequence[float]
    std: Sequence[float]
    mode: str = "bilinear"

    @classmethod
    def of(cls, name: str) -> Preprocessor:
        saved = image_settings(name)
        mode = "bicubic" if saved.get("resample") == _PIL_BICUBIC else "bilinear"
        return cls(saved["image_mean"], saved["image_std"], mode)

    def __call__(
        self, images: Sequence[Pixels], size: Size, dtype: torch.dtype, crop: Size | None = None
    ) -> torch.Tensor:
        batch = _upload(images).permute(0, 3, 1, 2)
        if batch.shape[2:] != size:
            # The CPU resizes bytes, much faster than floats; CUDA cannot.
            batch = interpolate(
                batch.half() if batch.is_cuda else batch, size, mode=self.mode, antialias=True
            )
        if crop:
            top, left = (size[0] - crop[0]) // 2, (size[1] - crop[1]) // 2
            batch = batch[:, :, top : top + crop[0], left : left + crop[1]]
        if batch.is_cuda:
            gain, offset = self._gain_and_offset
            levels = batch.clamp_(0, 255) if self.mode == "bicubic" else batch  # only bicubic overshoots
            return torch.addcmul(offset, levels, gain, out=torch.empty_like(batch, dtype=dtype))
        values = batch.float().clamp_(0, 255)
        for channel, (mean, std) in enumerate(zip(self.mean, self.std, strict=True)):
            values[:, channel].sub_(255 * mean).div_(255 * std)
        return values.to(dtype)

    @cached_property
    def _gain_and_offset(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Kept on the device, since sending them would wait for the last batch."""
        mean, std = torch.tensor([self.mean, self.std], device=runtime.device())[..., None, None]
        return 1 / (255 * std), -mean / std


def image_settings(name: str) -> dict:
    nested = hub.settings(name, "processor_config.json").get("image_processor")
    return nested or hub.settings(name, "preprocessor_config.json")


def shape_of(image: Pixels) -> tuple[int, ...]:
    return image.shape


def fit(image: Pixels, longest_side_px: int, step_px: int = 1, least_px: int = 1) -> Size:
    """The image's shape, scaled to a longest side and rounded to whole steps."""
    scale = longest_side_px / max(image.shape[:2]) / step_px
    height, width = (max(least_px, step_px, round(side * scale) * step_px) for side in image.shape[:2])
    return height, width


def cover(image: Pixels, shortest_side_px: int) -> Size:
    """The image's shape, scaled to a shortest side."""
    height, width = (side * shortest_side_px // min(image.shape[:2]) for side in image.shape[:2])
    return height, width


def _upload(images: Sequence[Pixels]) -> torch.Tensor:
    batch = torch.empty((len(images), *images[0].shape), dtype=torch.uint8, device=runtime.device())
    if not batch.is_cuda:
        np.stack(images, out=batch.numpy())
        return batch
    # From pinned memory the copy runs while the CPU goes on to the next batch.
    pinned = torch.empty(batch.shape, dtype=torch.uint8, pin_memory=True)
    staged = pinned.numpy()

    def stage(share: slice) -> slice:
        np.stack(images[share], out=staged[share])
        return share

    for share in _COPIERS.map(stage, shares(len(images), UPLOAD_THREADS)):
        batch[share].copy_(pinned[share], non_blocking=True)
    return batch
