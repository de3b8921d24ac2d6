"""Optical flow by torchvision's RAFT."""

from __future__ import annotations

import sys
import threading
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import torch
from torchvision.models import get_model, get_model_weights

from emdb.config.models import FLOW_BATCH, RAFT_SIZE_PX
from emdb.models.runtime import hub, tensors
from emdb.models.runtime.batches import Batcher, for_device, to_rows
from emdb.models.vision.pixels import Preprocessor
from emdb.schemas.footage import Floats, Pixels

Pair = tuple[Pixels, Pixels]


def is_downloaded(name: str) -> bool:
    file = get_model_weights(name).DEFAULT.url.rpartition("/")[2]
    return Path(torch.hub.get_dir(), "checkpoints", file).exists()


class RaftFlow:
    def __init__(self, model: torch.nn.Module) -> None:
        self._model = model.to(tensors.device()).eval().requires_grad_(False)
        self._preprocess = Preprocessor(mean=[0.5] * 3, std=[0.5] * 3)
        self._batches = Batcher(for_device(FLOW_BATCH))
        self._lock = threading.Lock()  # the model holds state during a call

    @classmethod
    def pretrained(cls, name: str) -> RaftFlow:
        weights = get_model_weights(name).DEFAULT
        if not is_downloaded(name):
            hub.announce_download(name, weights.meta["_file_size"] * 2**20)
        with redirect_stdout(sys.stderr):  # torch.hub reports on stdout, which is for results
            return cls(get_model(name, weights=weights))

    @property
    def batch_size(self) -> int:
        return self._batches.size

    def measure(self, pairs: Sequence[Pair]) -> Floats:
        motions = self._batches.map(self._measure, pairs, lambda pair: (pair[0].shape, pair[1].shape))
        return to_rows(motions).reshape(-1)

    def _measure(self, pairs: Sequence[Pair]) -> torch.Tensor:
        before, after = (
            torch.as_tensor(self._preprocess(side, RAFT_SIZE_PX), device=tensors.device())
            for side in zip(*pairs, strict=True)
        )
        with self._lock, tensors.mixed_precision():
            flow = self._model(before, after)[-1].float()
        height, width = RAFT_SIZE_PX
        aspect = pairs[0][0].shape[0] / pairs[0][0].shape[1]
        return torch.hypot(flow[:, 0] / width, flow[:, 1] / height * aspect).mean((1, 2))
