"""The child process that holds copies of index files on the GPU, and searches them.

FAISS aborts its process when a call to CUDA fails, and its GPU objects are not for several threads.
"""

import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from emdb.config import index as config
from emdb.schemas.footage import Floats
from emdb.store.index import gpu_wheel
from emdb.store.index.exact import Ids
from emdb.store.index.faiss_process import serve


class GpuCopies:
    def __init__(self) -> None:
        self._resources: Any = None
        self._copies: dict[Path, Any] = {}

    def load(self, path: Path) -> None:
        """Replaces any earlier copy of the file."""
        if self._resources is None:
            self._resources = _resources()
        import faiss

        from emdb.store.index.clustered import mapped_index

        self._copies.pop(path, None)  # first, to make room
        self._copies[path] = faiss.index_cpu_to_gpu(self._resources, 0, mapped_index(path))

    def search(self, path: Path, query: Floats, k: int, share: float) -> tuple[Floats, Ids] | None:
        """Like ClusteredIndex.search. None if that is more lists than a GPU can take."""
        import faiss

        copy, settings = self._copies[path], faiss.SearchParametersIVF()
        settings.nprobe = math.ceil(copy.nlist * min(1.0, share))
        if settings.nprobe > config.GPU_MAX_SELECTED:
            return None
        scores, ids = copy.search(np.ascontiguousarray(query, np.float32).reshape(1, -1), k, params=settings)
        return scores[ids >= 0], ids[ids >= 0]


def _resources() -> Any:
    sys.path.insert(0, str(gpu_wheel.unpacked()))
    import faiss

    if not faiss.get_num_gpus():
        raise RuntimeError("FAISS finds no GPU")
    resources = faiss.StandardGpuResources()
    resources.setTempMemory(config.GPU_SCRATCH_BYTES)
    resources.setPinnedMemory(0)  # it serves only large batches of queries
    return resources


if __name__ == "__main__":
    serve(GpuCopies)
