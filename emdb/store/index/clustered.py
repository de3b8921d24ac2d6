"""A FAISS IVF index. This is the only module that imports FAISS, and it needs only NumPy besides.

It runs on the CPU. FAISS ends the whole process when a call to CUDA fails, and would take memory from the
models to save a few milliseconds.
"""

import math
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from emdb.schemas.footage import Floats
from emdb.store.index.exact import Ids, Mask


class ClusteredIndex:
    """Vectors under ids of the caller's choosing. Not for several threads at once."""

    _index: Any

    def train(self, sample: Floats, lists: int) -> None:
        """Start empty. It keeps float16, as the tables do, so the scores that it finds are exact."""
        dimensions = sample.shape[1]
        self._index = faiss.IndexIVFScalarQuantizer(
            faiss.IndexFlatIP(dimensions),
            dimensions,
            min(lists, len(sample)),
            faiss.ScalarQuantizer.QT_fp16,
            faiss.METRIC_INNER_PRODUCT,
            False,  # whole vectors, not residuals
        )
        self._index.cp.min_points_per_centroid = 1  # silences the warning about a small sample
        self._index.train(sample)

    def read(self, path: Path) -> None:
        with path.open("rb") as file:
            self._index = faiss.read_index(faiss.PyCallbackIOReader(file.read))  # type: ignore[attr-defined]

    def map(self, path: Path) -> None:
        """Like `read`, but a search reads only the lists that it scans, and nothing can be added."""
        try:
            self._index = faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
        except TypeError:  # FAISS takes no path that is not UTF-8
            self.read(path)

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            faiss.write_index(self._index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]

    def add(self, vectors: Floats, first_id: int) -> None:
        self._index.add_with_ids(vectors, np.arange(first_id, first_id + len(vectors)))

    def remove(self, ids: Ids) -> None:
        self._index.remove_ids(ids)

    def search(self, query: Floats, k: int, share: float, allowed: Mask | None) -> tuple[Floats, Ids]:
        """Up to `k` scores and ids, best first, from the nearest `share` of the lists."""
        settings = faiss.SearchParametersIVF()
        settings.nprobe = math.ceil(self._index.nlist * min(1.0, share))
        if allowed is not None:
            bits = np.packbits(allowed, bitorder="little")
            settings.sel = selector = faiss.IDSelectorBitmap(bits)  # type: ignore[call-arg, arg-type]  # noqa: F841
        self._index.parallel_mode = 1  # threads share one query's lists
        batch = np.ascontiguousarray(query, np.float32).reshape(1, -1)
        scores, ids = self._index.search(batch, k, params=settings)
        found = ids[0] >= 0
        return scores[0][found], ids[0][found]
