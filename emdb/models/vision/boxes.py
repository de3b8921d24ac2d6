"""What the detectors share: their input size, and turning queries into detections."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from emdb.config.models import DETECT_SIDE_PX, SAME_BOX_SHARE
from emdb.models.runtime.batches import for_device, to_rows
from emdb.models.vision.pixels import Size, fit
from emdb.schemas.footage import Floats, Pixels
from emdb.schemas.results import Detection


def detector_size(image: Pixels) -> Size:
    """The detectors' own rule, 800 px by at most 1333, scaled to the device."""
    longest_px = for_device(DETECT_SIDE_PX)
    by_shortest_px = round(longest_px * 800 / 1333 * max(image.shape[:2]) / min(image.shape[:2]))
    # A thin strip is stretched: it would have fewer feature positions than the detector has queries.
    return fit(image, min(longest_px, by_shortest_px), least_px=longest_px // 4)


def candidates(batches: Sequence[Sequence[Any]]) -> Floats:
    """From batches of scores and boxes, for each image's queries: the best label, its score, the corners."""
    if not batches:
        return np.empty((0, 0, 6), np.float32)
    scores, boxes = map(to_rows, zip(*batches, strict=True))
    centre, size = np.split(boxes, 2, axis=-1)
    corners = np.concatenate([centre - size / 2, centre + size / 2], axis=-1).clip(0, 1)
    best = [scores.argmax(-1, keepdims=True), scores.max(-1, keepdims=True)]
    return np.concatenate([*best, corners], axis=-1, dtype=np.float32)


def distinct_objects(found: Sequence[Detection]) -> list[Detection]:
    """Best first, without second boxes on one object, or boxes around a group of a label's others."""
    kept: list[Detection] = []
    for box in sorted(found, key=lambda box: -box.score):
        if all(min(_share(box, other), _share(other, box)) < SAME_BOX_SHARE for other in kept):
            kept.append(box)

    def members(box: Detection) -> int:
        alike = (other for other in kept if other is not box and other.label == box.label)
        return sum(_share(other, box) >= SAME_BOX_SHARE for other in alike)

    return [box for box in kept if members(box) < 2]


def _share(box: Detection, within: Detection) -> float:
    """How much of a box lies within another."""
    width = max(min(box.x1, within.x1) - max(box.x0, within.x0), 0)
    height = max(min(box.y1, within.y1) - max(box.y0, within.y0), 0)
    return width * height / max((box.x1 - box.x0) * (box.y1 - box.y0), 1e-9)


def detections(rows: Floats, names: Mapping[int, str] | Sequence[str], min_score: float) -> list[Detection]:
    """One image's candidates that reach `min_score`, best first."""
    found = [Detection(names[int(label)], *rest) for label, *rest in rows[rows[:, 1] >= min_score].tolist()]
    return sorted(found, key=lambda detection: -detection.score)
