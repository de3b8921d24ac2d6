"""Optical flow by OpenCV's dense inverse search, which needs no weights."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from emdb.config.models import DIS_SIZE_PX
from emdb.schemas.footage import Floats, Pixels


class DisFlow:
    def measure(self, pairs: Sequence[tuple[Pixels, Pixels]]) -> Floats:
        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)  # stateful, so not shared
        height, width = DIS_SIZE_PX
        motions = np.empty(len(pairs), np.float32)
        for index, (before, after) in enumerate(pairs):
            flow = search.calc(_small_grey(before), _small_grey(after), None)  # type: ignore[call-overload]
            aspect = before.shape[0] / before.shape[1]
            motions[index] = np.hypot(flow[..., 0] / width, flow[..., 1] / height * aspect).mean()
        return motions


def _small_grey(image: Pixels) -> np.ndarray:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, DIS_SIZE_PX[::-1], interpolation=cv2.INTER_AREA)
