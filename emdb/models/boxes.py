"""Turns a detector's queries into detections."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import torch

from emdb.schemas.footage import Floats
from emdb.schemas.results import Detection


def candidates(scores: torch.Tensor, boxes: torch.Tensor) -> torch.Tensor:
    """For each query of each image: its best label's index, that score, and its corners."""
    best, label = scores.max(-1, keepdim=True)
    centre, size = boxes.float().split(2, dim=-1)
    corners = torch.cat([centre - size / 2, centre + size / 2], dim=-1).clamp(0, 1)
    return torch.cat([label.float(), best, corners], dim=-1)


def detections(rows: Floats, names: Mapping[int, str] | Sequence[str], min_score: float) -> list[Detection]:
    """One image's candidates that reach `min_score`, best first."""
    found = [Detection(names[int(label)], *rest) for label, *rest in rows[rows[:, 1] >= min_score].tolist()]
    return sorted(found, key=lambda detection: -detection.score)
