"""Where the tables disagree with what the records of the videos claim."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emdb.schemas.footage import FINISHED, PREVIEWED
from emdb.schemas.stages import STAGES
from emdb.store.catalog import TABLE_STAGES, Catalog, CatalogEntry
from emdb.store.ledger import Ledger

_TIME_COLUMNS = {"keyframes": ("time_s", "end_s"), "changes": ("time_s",)}  # of tables that allow no gaps
# By table: the columns that are read of it, and what its rows are called.
_EXAMINED = {
    **{stage.table: ([*_TIME_COLUMNS.get(stage.table, ()), "chunk_s"], stage.row_name) for stage in STAGES},
    "episodes": (["episode_id", "parent_id"], "episodes"),
    "memories": (["key"], "memories"),
    "outlines": (["content_hash"], "outlines"),
    "tracks": (["track_id"], "tracks"),
    "chapter_marks": (["position"], "chapter marks"),
}


@dataclass(frozen=True)
class Disagreement:
    entry: CatalogEntry
    table: str
    sound_until_s: float | None = None  # how far the stage's rows are intact, if that is known

    @property
    def finding(self) -> str:
        is_due = self.table in TABLE_STAGES or self.table == "episodes"
        return f"{_EXAMINED[self.table][1]} are {'missing or repeated' if is_due else 'repeated'}"


def disagreements(ledger: Ledger) -> Iterator[Disagreement]:
    catalog = ledger.catalog()
    for table, (columns, _) in _EXAMINED.items():
        for entry, rows in by_video(ledger, catalog, table, columns):
            if _runs_end_to_end(entry, table):
                if (sound_until_s := _first_gap_s(entry, table, rows)) is not None:
                    yield Disagreement(entry, table, sound_until_s)
            elif not _is_sound(entry, table, rows):
                yield Disagreement(entry, table)


def by_video(
    ledger: Ledger, catalog: Catalog, table: str, columns: list[str]
) -> Iterator[tuple[CatalogEntry, pa.Table]]:
    """Each video's rows, sorted by the first of `columns`; of a stage's table, those that ingest wrote."""
    rows = ledger.committed(table, columns, catalog=catalog)
    if table in TABLE_STAGES:
        rows = rows.filter(pc.greater_equal(rows["chunk_s"], 0))
    rows = rows.select(columns).append_column("video", catalog.positions(rows))
    rows = rows.sort_by([("video", "ascending"), (columns[0], "ascending")])
    edges = np.searchsorted(rows["video"].to_numpy(), np.arange(len(catalog.entries) + 1))
    for place, entry in enumerate(catalog.entries.values()):
        yield entry, rows[edges[place] : edges[place + 1]]


def _runs_end_to_end(entry: CatalogEntry, table: str) -> bool:
    return (
        table in _TIME_COLUMNS
        and not entry.record.video.is_stream  # it has gaps
        and entry.mark_s(table) != PREVIEWED
        and TABLE_STAGES[table] not in entry.record.video.stages_with_gaps
    )


def _first_gap_s(entry: CatalogEntry, table: str, rows: pa.Table) -> float | None:
    """For rows that should cover the video end to end: the start of the first chunk that may not."""
    video = entry.record.video
    starts_s = rows["time_s"].to_numpy()
    edges_s = np.append(0.0, rows["end_s"].to_numpy() if table == "keyframes" else starts_s + 1)
    due_s = min(entry.mark_s(table), video.duration_s) if video.has_picture else 0.0
    misplaced = np.flatnonzero(starts_s != edges_s[:-1])
    if not len(misplaced) and edges_s[-1] >= due_s - 1:
        return None
    sound = int(misplaced[0]) if len(misplaced) else len(rows)
    return rows["chunk_s"][sound - 1].as_py() if sound else 0.0


def _is_sound(entry: CatalogEntry, table: str, rows: pa.Table) -> bool:
    if table in TABLE_STAGES:
        return entry.row_count(table) in (None, len(rows))
    keys = set(rows.column(0).to_pylist())
    if table == "episodes":
        is_due = entry.mark_s("keyframes") == FINISHED and entry.record.video.has_picture
        if set(rows["parent_id"].to_pylist()) - {None} - keys or (is_due and not keys):
            return False
    return len(keys) == len(rows)
