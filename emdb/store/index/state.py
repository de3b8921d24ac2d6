"""The vectors of one table, the rows that they stand for, and the file that holds both.

The file is a FAISS index, which a reader maps into memory, then its sketch, then a zip archive of the rest.
So the parts are replaced together, and a file that is cut short has no archive.
"""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emdb.config import store as config
from emdb.schemas.footage import Floats
from emdb.store.disk.files import drafting
from emdb.store.index.exact import Ids, Mask, best_of, nearest_exactly
from emdb.store.index.faiss_process import new_index

if TYPE_CHECKING:
    from emdb.store.index.clustered import ClusteredIndex

UNREADABLE = (
    OSError,
    RuntimeError,
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    MemoryError,
    zipfile.BadZipFile,
)

# From a query, k, the share of the lists and the allowed ids, to scores and ids or else None.
GpuScan = Callable[[Floats, int, float, Mask | None], tuple[Floats, Ids] | None]


@dataclass
class Coverage:
    marks_s: dict[int, float] = field(default_factory=dict)  # by serial: how far each video has been added
    trained_rows: int = 0  # the table's size when the clusters were learnt; 0 for an exact index

    @classmethod
    def read(cls, path: Path) -> Coverage:
        with zipfile.ZipFile(path) as archive:
            return cls.from_archive(archive)

    @classmethod
    def from_archive(cls, archive: zipfile.ZipFile) -> Coverage:
        saved = json.loads(archive.read("coverage.json"))
        return cls(
            {int(serial): mark_s for serial, mark_s in saved["marks_s"].items()}, saved["trained_rows"]
        )


class IndexState:
    """Ids index `rows`. The first ids are in the clustered index, and the rest searched exactly."""

    def __init__(self, coverage: Coverage | None = None, clustered: ClusteredIndex | None = None) -> None:
        self.coverage = coverage or Coverage()
        self.rows: pa.Table | None = None  # dropped videos stay, so that ids do not shift
        self._clustered = clustered
        self._is_mapped = False
        self._has_sketch = False
        self._was_searched = False
        self._loose: list[Floats] = []  # the vectors that the clustered index lacks
        self._dropped: set[int] = set()  # serials
        self._kept_from_s: Mapping[int, float] = {}  # by serial
        self._alive: Mask | None = None  # by id, once a row is dropped

    def add(self, rows: pa.Table, vectors: Floats) -> None:
        """`rows` has a `serial` column, and whatever a search should return."""
        if self._clustered is None or self._is_mapped:
            self._loose.append(vectors)
        else:
            self._clustered.add(vectors, 0 if self.rows is None else len(self.rows))
        self.rows = rows if self.rows is None else pa.concat_tables([self.rows, rows])
        if self._alive is not None:
            self._alive = np.append(self._alive, np.ones(len(rows), bool))

    @property
    def is_mostly_dropped(self) -> bool:
        return self._alive is not None and self._alive.mean() < 0.5

    @property
    def lacks_sketch(self) -> bool:
        return not self._has_sketch and self._clustered is not None and self._clustered.can_sketch()

    def keep_only(self, serials: set[int], kept_from_s: Mapping[int, float]) -> None:
        """Drop the other videos, and of streams what came before these times."""
        gone = self.coverage.marks_s.keys() - serials
        if self.rows is None or (gone, kept_from_s) == (self._dropped, self._kept_from_s):
            return
        alive = ~_of_serials(self.rows, gone)
        times_s = self.rows["time_s" if "time_s" in self.rows.column_names else "start_s"].to_numpy()
        for serial, start_s in kept_from_s.items():
            alive &= ~_of_serials(self.rows, {serial}) | (times_s >= start_s)
        self._dropped, self._kept_from_s, self._alive = gone, kept_from_s, None if alive.all() else alive
        if self._clustered is not None and not self._is_mapped:
            self._clustered.remove(np.flatnonzero(~alive))

    def search(
        self, query: Floats, k: int, serials: list[int] | None, shortlisted: int, on_gpu: GpuScan
    ) -> pa.Table | None:
        """The nearest rows with a `score` column, best first; None while there are none.

        With `serials`, the search is exact and keeps to those videos.
        """
        if self.rows is None:
            return None
        self.rows = self.rows.combine_chunks()  # taking from many chunks would join them every time
        if len(self._loose) > 1:
            self._loose = [np.concatenate(self._loose)]
        allowed = self._alive
        if serials is not None:
            chosen = _of_serials(self.rows, set(serials))
            allowed = chosen if allowed is None else chosen & allowed
        first_loose = len(self.rows) - sum(map(len, self._loose))
        found = []
        if self._clustered is not None and first_loose:
            share = max(config.PROBED_SHARE, config.EXACT_ROWS / first_loose) if serials is None else 1.0
            scanned = on_gpu(query, k, share, allowed) if self._is_mapped else None
            if scanned is None and self._was_searched:  # one search alone would not repay the reading
                with suppress(*UNREADABLE):  # the search is only slower without it
                    self._clustered.read_sketch()
            self._was_searched = True
            found.append(scanned or self._clustered.search(query, k, share, allowed, shortlisted))
        for vectors in self._loose:
            scores, ids = nearest_exactly(
                vectors, query, k, None if allowed is None else allowed[first_loose:]
            )
            found.append((scores, ids + first_loose))
        scores, ids = map(np.concatenate, zip(*found, strict=True))
        scores, ids = best_of(scores, ids, k)
        return self.rows.take(ids).append_column("score", pa.array(scores))

    def write(self, path: Path) -> None:
        assert not self._loose
        path.parent.mkdir(exist_ok=True)
        with drafting(path) as draft:
            draft.touch()
            sketch_at = None if self._clustered is None else self._clustered.write(draft)
            size_bytes = draft.stat().st_size
            check = {"size_bytes": size_bytes, "crc32": _crc32(draft, size_bytes), "sketch_at": sketch_at}
            with zipfile.ZipFile(draft, "a") as archive:
                archive.writestr("coverage.json", json.dumps(vars(self.coverage)))
                archive.writestr("vectors.json", json.dumps(check))
                if self.rows is not None:
                    with (
                        archive.open("rows.arrow", "w", force_zip64=True) as part,
                        pa.ipc.new_stream(part, self.rows.schema) as writer,
                    ):
                        writer.write_table(self.rows.combine_chunks())

    @classmethod
    def read(cls, path: Path, *, to_search: bool = False) -> IndexState:
        """Raises one of UNREADABLE for a missing or damaged file.

        A state that is only `to_search` cannot be written, and its vectors are neither read nor checked.
        """
        with zipfile.ZipFile(path) as archive:
            coverage = Coverage.from_archive(archive)
            if not coverage.trained_rows:
                return cls(coverage)
            state = cls(coverage, new_index())
            state.rows = pa.ipc.open_stream(archive.read("rows.arrow")).read_all()
            check = json.loads(archive.read("vectors.json"))
        assert state._clustered is not None
        state._has_sketch = bool(check.get("sketch_at"))
        if to_search:
            state._clustered.map(path, check.get("sketch_at"))
            state._is_mapped = True
        elif _crc32(path, check["size_bytes"]) == check["crc32"]:
            state._clustered.read(path)
        else:
            raise ValueError("the vectors have changed")
        return state


def _of_serials(rows: pa.Table, serials: set[int]) -> Mask:
    return pc.is_in(rows["serial"], value_set=pa.array(serials, pa.int64())).to_numpy()


def _crc32(path: Path, size_bytes: int) -> int:
    """Of the start of a file."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(min(2**24, size_bytes - file.tell())):
            crc = zlib.crc32(block, crc)
    return crc
