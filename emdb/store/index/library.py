"""Keeps an index of one table's vectors in sync with the committed rows of the whole library.

A small table is searched exactly, from memory. A large one has a file, which may lag: a reader maps
it, drops the videos that were forgotten since, and adds the rows that were committed since.
"""

import logging
import math
import operator
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emdb.config import store as config
from emdb.config.index import SHORTLIST_ROWS, SHORTLIST_ROWS_EACH
from emdb.errors import StoreError
from emdb.schemas.footage import Floats
from emdb.schemas.results import Video
from emdb.store.catalog import Catalog
from emdb.store.disk.faults import explained
from emdb.store.index.exact import Ids, Mask, nearest_exactly
from emdb.store.index.faiss_process import new_index
from emdb.store.index.gpu import FileVersion, GpuSearch
from emdb.store.index.state import UNREADABLE, Coverage, IndexState
from emdb.store.lance import Expr, col
from emdb.store.ledger import Ledger
from emdb.store.reads import VIDEO_COLUMNS, vectors_of
from emdb.store.tables import of_videos

log = logging.getLogger(__name__)


class _Stretch(NamedTuple):
    """The chunks of a video that start within a span."""

    video: Video
    start_s: float
    end_s: float


def search_rows(rows: pa.Table, query: Floats, k: int) -> pa.Table | None:
    """Like LibraryIndex.search, but exact and over `rows` only."""
    rows = _embedded(rows)
    if not len(rows):
        return None
    scores, ids = nearest_exactly(vectors_of(rows), query, k)
    return rows.take(ids).append_column("score", pa.array(scores))


class LibraryIndex:
    def __init__(self, ledger: Ledger, table: str, gpu: GpuSearch) -> None:
        self._gpu = gpu
        self._ledger = ledger
        self._table = table
        self.path = ledger.folder.path / "index" / f"{table}.ivf"
        self._searching = threading.Lock()
        self._state: IndexState | None = None
        self._level_with: Catalog | None = None
        self._file_stamp: FileVersion | None = None

    def search(self, query: Floats, k: int, serials: list[int] | None = None) -> pa.Table | None:
        """The nearest committed rows with a `score` column, best first; None if there are none.

        With `serials`, the search is exact and keeps to those videos.
        """
        with self._searching, explained(self._ledger.folder.path, "search"):
            # Taken out while it is used, so that a failure half way leaves nothing behind.
            state, self._state = self._state, None
            if state is None or self._stamp() != self._file_stamp:
                del state  # the old index is freed before the new one is read
                self._file_stamp = self._stamp()
                state, self._level_with = self._load(), None
            if self._ledger.catalog() is not self._level_with:
                self._level_with = self._catch_up(state)
            shortlisted = SHORTLIST_ROWS[self._table] + SHORTLIST_ROWS_EACH * k
            found = state.search(query, k, serials, shortlisted, self._on_gpu)
            # A stream's dropped footage would otherwise fill a long-running reader's memory.
            self._state = None if state.is_mostly_dropped and not state.coverage.trained_rows else state
            if found is None:
                return None
            hashes = [self._level_with.hashes_by_serial[serial] for serial in found["serial"].to_pylist()]
            return found.append_column("content_hash", pa.array(hashes, pa.string()))

    def refresh(self, *, thorough: bool = False) -> str | None:
        """Write the file if it is due, and say what was wrong with it.

        `thorough` reads the whole file, and rewrites it if it lags or holds a forgotten video.
        """
        if not self._is_large() and not self.path.parent.exists():
            return None
        with self._ledger.folder.locked("index"), explained(self._ledger.folder.path, "index"):
            for unused in self.path.parent.glob("*"):  # such as a killed writer's drafts
                if unused.suffix != self.path.suffix:
                    unused.unlink()
            if not self._is_large():
                self.path.unlink(missing_ok=True)
                return None
            try:
                fault, state = self._inspect(thorough)
            except UNREADABLE:
                fault, state = "damaged" if self.path.exists() else "missing", None
            if fault:
                state = state or self._train()
                self._catch_up(state)
                state.write(self.path)
            return fault

    def _inspect(self, thorough: bool) -> tuple[str | None, IndexState | None]:
        """What is wrong with the file, and its contents if they are worth adding to."""
        coverage, catalog = Coverage.read(self.path), self._ledger.catalog()
        rows = self._ledger.tables.count(self._table)
        forgotten = coverage.marks_s.keys() - {entry.serial for entry in catalog.entries.values()}
        outgrown = rows > config.RETRAIN_GROWTH * coverage.trained_rows
        if outgrown or (forgotten and (thorough or len(forgotten) == len(coverage.marks_s))):
            return "stale", None
        lagging = self._lagging(coverage, catalog)
        if not thorough and not (
            lagging
            and self._ledger.tables.count(self._table, _rows_of(lagging)) > config.MAX_INDEX_LAG * rows
        ):
            return None, None
        state = IndexState.read(self.path)
        state.keep_only(set(catalog.hashes_by_serial), catalog.kept_from_s)
        if state.is_mostly_dropped:
            return "stale", None
        return "stale" if lagging or state.lacks_sketch else None, state

    def _load(self) -> IndexState:
        if not self._is_large():
            return IndexState()
        with suppress(*UNREADABLE):
            return self._mapped()
        log.warning("building the search index of %s; a large library takes minutes", self._table)
        with suppress(StoreError, *UNREADABLE):
            self.refresh(thorough=True)
            return self._mapped()
        return self._train()  # the file cannot be written, so this process keeps an index of its own

    def _mapped(self) -> IndexState:
        while True:  # the file is opened twice, and a writer may replace it between
            self._file_stamp = self._stamp()
            state = IndexState.read(self.path, to_search=True)
            if self._stamp() == self._file_stamp:
                return state

    def _train(self) -> IndexState:
        rows = self._ledger.tables.count(self._table)
        lists = max(1, min(round(math.sqrt(rows)), rows // config.TRAINING_ROWS_PER_LIST))
        step = max(1, rows // (lists * config.TRAINING_ROWS_PER_LIST))
        parts = self._missing_rows(Coverage(), self._ledger.catalog())
        sample = [vectors_of(part.take(np.arange(0, len(part), step))) for part in parts]
        if not sample:
            return IndexState()
        clustered = new_index()
        clustered.train(np.concatenate(sample), lists)
        return IndexState(Coverage(trained_rows=rows), clustered)

    def _catch_up(self, state: IndexState) -> Catalog:
        catalog = self._ledger.catalog()
        marks_s = {entry.serial: entry.mark_s(self._table) for entry in catalog.entries.values()}
        state.keep_only(set(marks_s), catalog.kept_from_s)
        for part in self._missing_rows(state.coverage, catalog):
            state.add(part.drop_columns(["content_hash", "chunk_s", "vector"]), vectors_of(part))
        state.coverage.marks_s.update(marks_s)
        return catalog

    def _missing_rows(self, coverage: Coverage, catalog: Catalog) -> Iterator[pa.Table]:
        """Committed rows past the covered marks, with their serials, some hours of video at a time."""
        serials = pa.array([entry.serial for entry in catalog.entries.values()], pa.int64())
        for group in _in_groups(self._lagging(coverage, catalog)):
            rows = self._ledger.committed(self._table, VIDEO_COLUMNS[self._table], _rows_of(group), catalog)
            if len(part := _embedded(rows.append_column("serial", serials.take(catalog.positions(rows))))):
                yield part

    def _lagging(self, coverage: Coverage, catalog: Catalog) -> list[_Stretch]:
        """What the index lacks. A long video comes in several stretches."""
        stretches = []
        for entry in catalog.entries.values():
            video, covered_s = entry.record.video, coverage.marks_s.get(entry.serial, 0.0)
            if entry.mark_s(self._table) > covered_s:
                start_s = max(covered_s, video.kept_from_s)
                while (end_s := start_s + config.INDEX_READ_S) < video.duration_s:
                    stretches.append(_Stretch(video, start_s, end_s))
                    start_s = end_s
                stretches.append(_Stretch(video, start_s, math.inf))
        return stretches

    def _is_large(self) -> bool:
        return self._ledger.tables.count(self._table) > config.EXACT_ROWS

    def _stamp(self) -> FileVersion | None:
        return FileVersion.of(self.path)

    def _on_gpu(self, query: Floats, k: int, share: float, allowed: Mask | None) -> tuple[Floats, Ids] | None:
        return self._file_stamp and self._gpu.search(self._file_stamp, query, k, share, allowed)


def _embedded(rows: pa.Table) -> pa.Table:
    # Text has no vector where the profile has no text embedder.
    return rows.filter(pc.greater(pc.list_value_length(rows["vector"]), 0))


def _rows_of(stretches: list[_Stretch]) -> Expr:
    """Most videos lag whole, and one list of those keeps the filter short."""
    hashes: dict[tuple[float, float], list[str]] = defaultdict(list)
    for video, start_s, end_s in stretches:
        hashes[start_s, end_s].append(video.content_hash)
    filters = []
    for (start_s, end_s), own in hashes.items():
        where = of_videos(own) & (col("chunk_s") >= start_s)
        filters.append(where if end_s == math.inf else where & (col("chunk_s") < end_s))
    return reduce(operator.or_, filters)


def _in_groups(stretches: list[_Stretch]) -> Iterator[list[_Stretch]]:
    group: list[_Stretch] = []
    total_s = 0.0
    for stretch in stretches:
        group.append(stretch)
        total_s += max(0.0, min(stretch.end_s, stretch.video.duration_s) - stretch.start_s)
        if total_s >= config.INDEX_READ_S:
            yield group
            group, total_s = [], 0.0
    if group:
        yield group
