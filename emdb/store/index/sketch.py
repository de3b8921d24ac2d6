"""A coarse copy of a clustered index, an eighth of its size, that picks the rows worth scoring exactly.

Scanning is bound by memory, so fewer bytes are the only way to scan as many rows in less time.
"""

from collections.abc import Iterator
from typing import Any

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from emdb.config import index as config
from emdb.schemas.footage import Floats
from emdb.store.index.exact import Ids

# Two bits a dimension. With one, the error is as large as the spread of a text's scores among frames.
_CODE_DIMENSIONS, _CODE_BITS = 2, 4


def can_sketch(index: Any) -> bool:
    return index.ntotal > config.SKETCHED_ROWS and index.d % _CODE_DIMENSIONS == 0


def write_sketch(index: Any, writer: Any) -> None:
    """It has the same lists and ids as the index."""
    codes = index.d // _CODE_DIMENSIONS
    sketch = faiss.IndexIVFPQ(index.quantizer, index.d, index.nlist, codes, _CODE_BITS, index.metric_type)
    step = max(1, index.ntotal // config.SKETCH_TRAINING_ROWS)
    residuals = [vectors - index.quantizer.reconstruct(number) for number, vectors, _ in _lists(index, step)]
    sketch.pq.cp.min_points_per_centroid = 1  # silences the warning about a small sample
    sketch.pq.train(np.concatenate(residuals))
    sketch.is_trained = True
    for number, vectors, ids in _lists(index, 1):
        add_preassigned(sketch, vectors, np.full(len(ids), number), ids)
    faiss.write_index(faiss.IndexIVFPQFastScan(sketch), writer)


def _lists(index: Any, step: int) -> Iterator[tuple[int, Floats, Ids]]:
    """Each list's number, and every `step`th of its vectors and ids."""
    lists = index.invlists
    for number in range(index.nlist):
        if size := lists.list_size(number):
            codes = faiss.rev_swig_ptr(lists.get_codes(number), size * index.code_size).reshape(size, -1)
            ids = faiss.rev_swig_ptr(lists.get_ids(number), size)
            yield number, index.sq.decode(np.ascontiguousarray(codes[::step])), ids[::step]
