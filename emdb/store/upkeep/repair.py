"""`emdb doctor --repair`: makes every table readable, then makes the records match the remaining rows."""

import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path

from emdb.config.store import MARKER, SET_ASIDE_FOLDER
from emdb.schemas.footage import VideoRecord
from emdb.schemas.results import Check
from emdb.schemas.tables import SCHEMAS
from emdb.store.catalog import TABLE_STAGES
from emdb.store.disk.faults import DamageError, explained
from emdb.store.disk.files import flushing
from emdb.store.disk.folder import Folder
from emdb.store.ledger import ROW_TABLES
from emdb.store.migration import migrate, read_records, upgraded_record
from emdb.store.store import Store
from emdb.store.tables import TEXT_COLUMNS, Tables, as_rows, manifests, of_video, table_path
from emdb.store.upkeep.agreement import Disagreement, by_video, disagreements
from emdb.store.upkeep.checks import listed
from emdb.store.upkeep.health import has_damaged_index, require_whole_table
from emdb.store.upkeep.salvage import Salvage, salvage
from emdb.structure.episodes import build_tree
from emdb.text.timecodes import format_time

HasSource = Callable[[VideoRecord], bool]  # whether ingest could read the video again now
Recounted = set[tuple[str, str]]  # content hash and table, where the rows were counted only after the damage

# What the loss of rows that no stage writes means to a user.
_COSTS = {
    "videos": "an ingest that this cut short resumes when it is run again",
    "memories": "the lost memories are made again when they are needed, or by `emdb remember`",
    "features": "it is only a cache",
    "extractions": "saved views may lack rows until `emdb extract --save` is run again",
    "answers": "the lost answers are gone",
    "outlines": "`emdb remember` makes the lost summaries again",
    "tracks": "the next ingest or `emdb remember` makes the lost tracks again",
    "chapter_marks": "the next ingest reads the lost marks again",
    "turns": "`emdb ingest --redo speech` tells the lost voices apart again",
    "speakers": "give the lost names again with `emdb speakers --rename`",
}


class _SetAside:
    """Keeps files as they were found. It uses hard links, so it takes no space."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.is_used = False

    @cached_property
    def path(self) -> Path:
        now = time.strftime("%Y-%m-%d-%H%M%S")
        names = (f"{now}-{number}" if number > 1 else now for number in count(1))
        return next(path for name in names if not (path := self._folder / SET_ASIDE_FOLDER / name).exists())

    def keep(self, found: Path) -> None:
        kept = self.path / found.name
        if found.exists() and not kept.exists():
            with flushing(self.path.parent):
                self.path.mkdir(parents=True, exist_ok=True)
                if found.is_dir():
                    shutil.copytree(found, kept, copy_function=os.link)
                else:
                    os.link(found, kept)
            self.is_used = True

    def keep_table(self, name: str) -> None:
        self.keep(table_path(self._folder, name))


def repair_store(path: Path, has_source: HasSource) -> list[Check]:
    """A line for each thing that was done or lost; none for a sound database."""
    aside = _SetAside(path)
    with explained(path, "repair"):
        done = list(_restore_marker(path, aside))
        store = Store(path, migrates=False)  # damaged tables cannot be migrated
        folder = store.folder
        if folder.marker() is None:
            return []
        # Under one hold of the lock, so that no writer sees a record whose rows are gone.
        with folder.ingesting(), folder.writing():
            salvages: dict[str, Salvage] = {}
            done += _salvage_tables(folder, aside, salvages)
            done += _restore_records(store, "videos" in salvages)
            recounted = migrate(folder, store.tables)  # a table may have gone back to an older format
            done += _reconcile(store, aside, salvages, recounted, has_source)
            folder.backup.keep_only(read_records(store.tables))
    if aside.is_used:
        done.append(f"the files as they were found are in {aside.path}; delete it once all is well")
    return [Check("repair", True, line) for line in done]


def _restore_marker(path: Path, aside: _SetAside) -> Iterator[str]:
    try:
        Folder(path)
    except DamageError as error:
        aside.keep(path / MARKER)
        models = Folder.restore_marker(path)
        note = "" if models else "; it no longer names the embedding models, so keep to those you used"
        yield f"{error.finding}, and is written again{note}"


def _salvage_tables(folder: Folder, aside: _SetAside, salvages: dict[str, Salvage]) -> Iterator[str]:
    path, reached = folder.path, folder.backup.versions()
    for name in SCHEMAS:
        try:
            require_whole_table(path, name, with_pictures=True)
        except DamageError:
            aside.keep_table(name)
            if result := salvage(path, name, reached.get(name, 0)):
                salvages[name] = result
                yield "; ".join(filter(None, [f"{name}.lance {result.outcome}", _COSTS.get(name)]))
            else:
                yield f"an old version of {name}.lance was damaged; nothing is lost"
    if "videos" in salvages:  # keep rows that lost their record, which `compact` would erase
        for name in ROW_TABLES:
            aside.keep_table(name)
    folder.backup.keep_versions({name: max(found) for name in SCHEMAS if (found := manifests(path, name))})
    for name in SCHEMAS:
        if has_damaged_index(path, name):
            aside.keep_table(name)
            Tables(path).rebuild_indexes(name)
            yield f"the index of {name}.lance was damaged, and is rebuilt; nothing is lost"
        elif name in salvages and name in TEXT_COLUMNS:  # a rebuilt table has no index
            Tables(path).rebuild_indexes(name)


def _restore_records(store: Store, is_salvaged: bool) -> Iterator[str]:
    """A backup is written just after its record, so it is as new as any that a damaged table has left."""
    stored = {row["content_hash"]: row for row in read_records(store.tables)}
    lost = [
        row
        for row in as_rows("videos", map(upgraded_record, store.folder.backup.records())).to_pylist()
        if row["content_hash"] not in stored or (is_salvaged and row != stored[row["content_hash"]])
    ]
    if lost:
        store.tables.add_missing_columns("videos")
        store.tables.upsert("videos", as_rows("videos", lost), ["content_hash"])
        yield f"{listed([row['video_id'] for row in lost])}: the record is restored from its backup"
    if is_salvaged:
        columns = (store.tables.read(name, ["content_hash"])["content_hash"] for name in ROW_TABLES)
        named = {content_hash for column in columns for content_hash in column.unique().to_pylist()}
        if unknown := named - store.ledger.catalog().entries.keys():
            yield f"videos that have rows and no record: {len(unknown)}; ingest their files again"


def _reconcile(
    store: Store,
    aside: _SetAside,
    salvages: Mapping[str, Salvage],
    recounted: Recounted,
    has_source: HasSource,
) -> Iterator[str]:
    ledger = store.ledger
    ids: dict[str, list[str]] = defaultdict(list)  # by what was done

    for found in [*disagreements(ledger), *_suspected_losses(store, salvages, recounted)]:
        if found.table in TABLE_STAGES:
            aside.keep_table(found.table)
            if has_source(found.entry.record):
                yield _rewind(store, found, salvages.get(found.table))
            else:
                yield _keep_survivors(store, found)
    for found in list(disagreements(ledger)):  # only what is derived is left
        aside.keep_table(found.table)
        video = found.entry.record.video
        store.tables.delete(found.table, of_video(video.content_hash))
        if found.table == "episodes" and len((timeline := store.reads.timeline(video.content_hash)).times_s):
            ledger.put_episodes(video.content_hash, build_tree(timeline))
            ids["episodes are rebuilt"].append(video.video_id)
        else:
            _undescribe(store, found.table, video.content_hash)
            ids[f"{found.finding}, so they are dropped and made again on demand"].append(video.video_id)
    for name in salvages.keys() & {"tracks", "chapter_marks"}:
        for entry, rows in by_video(ledger, ledger.catalog(), name, ["content_hash"]):
            if not len(rows):
                _undescribe(store, name, entry.record.video.content_hash)
    yield from (f"{listed(names)}: {what}" for what, names in ids.items())


def _rewind(store: Store, found: Disagreement, result: Salvage | None) -> str:
    video, stage = found.entry.record.video, TABLE_STAGES[found.table]
    mark_s, intact = _resume_s(store, found, result), _intact_rows(store, found)
    store.ledger.rewind(video.content_hash, stage, mark_s)
    dropped = intact - store.ledger.count_ingested(found.table, video.content_hash, mark_s)
    also = f" (intact rows dropped with it: {dropped:,})" if dropped else ""
    return (
        f"{video.video_id} lost its {stage} stage from {format_time(mark_s)} on{also}; "
        f"ingest {video.path} again to read it from there to the end"
    )


def _keep_survivors(store: Store, found: Disagreement) -> str:
    video, stage = found.entry.record.video, TABLE_STAGES[found.table]
    store.ledger.accept_gaps(video.content_hash, stage)
    intact, due = _intact_rows(store, found), found.entry.row_count(found.table)
    share = f"{intact:,} rows" if due in (None, intact) else f"{intact:,} of the {due:,} rows"
    if video.is_stream:
        return f"{video.video_id} keeps {share} of its {stage} stage, since a stream is not read again"
    return (
        f"{video.video_id} keeps {share} of its {stage} stage, since {video.path} is gone or has changed; "
        "if you find the file, ingest it to read that stage again"
    )


def _intact_rows(store: Store, found: Disagreement) -> int:
    content_hash = found.entry.record.video.content_hash
    return store.ledger.count_ingested(found.table, content_hash, found.entry.mark_s(found.table))


def _suspected_losses(
    store: Store, salvages: Mapping[str, Salvage], recounted: Recounted
) -> Iterator[Disagreement]:
    """A count taken after the damage proves nothing, so a video beside a loss, or with no row, is suspect."""
    for name in ("sightings", "speech", "screen_text"):
        if result := salvages.get(name):
            for entry, rows in by_video(store.ledger, store.ledger.catalog(), name, ["chunk_s"]):
                content_hash = entry.record.video.content_hash
                if (content_hash, name) in recounted and (not len(rows) or content_hash in result.bordering):
                    yield Disagreement(entry, name)


def _resume_s(store: Store, found: Disagreement, result: Salvage | None) -> float:
    if found.sound_until_s is not None:
        return found.sound_until_s
    had_gaps = TABLE_STAGES[found.table] in found.entry.record.video.stages_with_gaps
    if had_gaps or result is None or not result.lost_only_last:
        return 0.0
    rows = store.ledger.committed(found.table, [], of_video(found.entry.record.video.content_hash))
    return max([0.0, *rows["chunk_s"].to_pylist()])  # where its last chunk ends is not kept


def _undescribe(store: Store, table: str, content_hash: str) -> None:
    if table in ("tracks", "chapter_marks"):
        store.ledger.amend(content_hash, lambda record: replace(record, described=False))
