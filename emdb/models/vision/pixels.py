"""Turns frames into model input."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from emdb.models.runtime import hardware, hub
from emdb.schemas.footage import Pixels

Size = tuple[int, int]  # height, width


@dataclass(frozen=True)
class Preprocessor:
    """What a library's image processor does, for a whole batch of one size at once."""

    mean: Sequence[float]
    std: Sequence[float]
    mode: str = "bilinear"
    device: str = field(default_factory=lambda: hardware.device())

    @classmethod
    def of(cls, name: str) -> Preprocessor:
        saved = image_settings(name)
        mode = "bicubic" if saved.get("resample") == Image.Resampling.BICUBIC else "bilinear"
        return cls(saved["image_mean"], saved["image_std"], mode)

    def __call__(self, images: Sequence[Pixels], size: Size, crop: Size | None = None) -> Any:
        """Channels first, in float32: an array, or on an NVIDIA GPU a tensor that is there already."""
        values: Any
        if self.device == "cuda":
            from emdb.models.vision.device_pixels import resized

            values = resized(images, size, self.mode)
        else:
            method = Image.Resampling[self.mode.upper()]
            small = [np.asarray(Image.fromarray(image).resize(size[::-1], method)) for image in images]
            values = np.ascontiguousarray(np.stack(small).transpose(0, 3, 1, 2), np.float32)
        for channel, (mean, std) in enumerate(zip(self.mean, self.std, strict=True)):
            values[:, channel] -= 255 * mean
            values[:, channel] /= 255 * std
        height, width = crop or size
        top, left = (size[0] - height) // 2, (size[1] - width) // 2
        return values[:, :, top : top + height, left : left + width]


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
