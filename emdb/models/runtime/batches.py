"""Runs a model a batch at a time, and gathers its results."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from itertools import groupby
from typing import Any, TypeVar

import numpy as np

from emdb.errors import ModelError
from emdb.models.runtime import hardware
from emdb.schemas.footage import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")

# Matched in error messages, since the CUDA libraries and ONNX Runtime have no error class for it.
_OUT_OF_MEMORY = ("out of memory", "_alloc_failed", "defaultcpuallocator", "failed to allocate", "bad_alloc")


def for_device(cpu_and_gpu: tuple[int, int]) -> int:
    return cpu_and_gpu[hardware.device() != "cpu"]


def to_array(values: Any) -> Floats:
    """Converts a tensor on any device. An array is returned as it is."""
    if isinstance(values, np.ndarray):
        return values
    with hardware.exclusive():
        return values.float().cpu().numpy()


def to_rows(batches: Sequence[Any]) -> Floats:
    return np.concatenate(list(map(to_array, batches))) if batches else np.empty((0, 0), np.float32)


def unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-12))


class Batcher:
    """Halves the batch size permanently when memory runs out."""

    def __init__(self, size: int) -> None:
        self.size = size

    def map(
        self,
        run: Callable[[Sequence[Item]], Result],
        items: Sequence[Item],
        alike: Callable[[Item], Hashable] = lambda _: None,
    ) -> list[Result]:
        """One result for each batch, in order. The items of a batch have the same `alike` key.

        Results that stay on the GPU are not waited for, so one batch is prepared while the last computes.
        """
        results = []
        for _, group in groupby(items, alike):
            waiting = list(group)
            while waiting:
                batch = waiting[: self.size]
                try:
                    with hardware.exclusive():
                        results.append(run(batch))
                    del waiting[: len(batch)]
                except Exception as error:
                    if not _is_out_of_memory(error):
                        raise
                    if len(batch) == 1:
                        raise ModelError(
                            f"Out of {hardware.device().upper()} memory on a single item. "
                            "Close other programs, or choose a smaller profile or model."
                        ) from None
                    self.size = len(batch) // 2
        return results


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(words in str(error).lower() for words in _OUT_OF_MEMORY)
