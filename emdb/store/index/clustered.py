"""A FAISS IVF index on the CPU, and its sketch."""

import math
import mmap
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from emdb.schemas.footage import Floats
from emdb.store.index.exact import Ids, Mask
from emdb.store.index.sketch import can_sketch, write_sketch


def mapped_index(path: Path) -> Any:
    """A search of it reads only the lists that it scans, and nothing can be added."""
    try:
        return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
    except TypeError:  # FAISS takes no path that is not UTF-8
        with path.open("rb") as file:
            return _read(file)


class ClusteredIndex:
    """Vectors under ids of the caller's choosing. Not for several threads at once."""

    _index: Any
    _sketch: Any = None
    _unread_sketch: mmap.mmap | None = None  # keeps hold of the file, which a writer may replace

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
            self._index = _read(file)

    def map(self, path: Path, sketch_at: int | None) -> None:
        """Like `read`, but only to search. `sketch_at` is what `write` returned."""
        self._index = mapped_index(path)
        if sketch_at:
            with path.open("rb") as file:
                self._unread_sketch = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._unread_sketch.seek(sketch_at)

    def write(self, path: Path) -> int | None:
        """Returns the byte at which the sketch starts, if there is one."""
        with path.open("wb") as file:
            writer = faiss.PyCallbackIOWriter(file.write)  # type: ignore[attr-defined]
            faiss.write_index(self._index, writer)
            if not self.can_sketch():
                return None
            sketch_at = file.tell()
            write_sketch(self._index, writer)
        return sketch_at

    def can_sketch(self) -> bool:
        return can_sketch(self._index)

    def read_sketch(self) -> None:
        """Takes as long as ten searches without it."""
        if self._unread_sketch is not None:
            with self._unread_sketch as file:
                self._unread_sketch = None
                self._sketch = _read(file)

    def add(self, vectors: Floats, first_id: int) -> None:
        self._index.add_with_ids(vectors, np.arange(first_id, first_id + len(vectors)))

    def remove(self, ids: Ids) -> None:
        self._index.remove_ids(ids)

    def search(
        self, query: Floats, k: int, share: float, allowed: Mask | None, shortlisted: int
    ) -> tuple[Floats, Ids]:
        """Up to `k` scores and ids, best first, from the nearest `share` of the lists.

        Once the sketch is read, only the `shortlisted` rows that it rates best are scored.
        """
        lists = math.ceil(self._index.nlist * min(1.0, share))
        # A search of every list is promised to be exact, and a long shortlist saves nothing.
        if self._sketch is not None and share < 1 and 2 * shortlisted < share * self._index.ntotal:
            _, ids = _nearest(self._sketch, query, shortlisted, lists, allowed)
            allowed = np.zeros(ids.max(initial=0) + 1, bool)
            allowed[ids] = True
        self._index.parallel_mode = 1  # threads share one query's lists
        return _nearest(self._index, query, k, lists, allowed)


def _read(file: Any) -> Any:
    return faiss.read_index(faiss.PyCallbackIOReader(file.read))  # type: ignore[attr-defined]


def _nearest(index: Any, query: Floats, k: int, lists: int, allowed: Mask | None) -> tuple[Floats, Ids]:
    """An id beyond the end of `allowed` is not allowed."""
    settings = faiss.SearchParametersIVF()
    settings.nprobe = lists
    if allowed is not None:
        bits = np.packbits(allowed, bitorder="little")
        settings.sel = selector = faiss.IDSelectorBitmap(bits)  # type: ignore[call-arg, arg-type]  # noqa: F841
    scores, ids = index.search(np.ascontiguousarray(query, np.float32).reshape(1, -1), k, params=settings)
    return scores[ids >= 0], ids[ids >= 0]
