"""The commit protocol: a video's rows are written first, and count once its record says so."""

import logging
import os
import secrets
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import pyarrow as pa

from emdb.config import store as config
from emdb.config.serve import UPLOADS_FOLDER
from emdb.errors import InputError, StoreError
from emdb.library.naming import find_record
from emdb.library.selection import retagged
from emdb.schemas.footage import FINISHED, NOTE_KEY_PREFIX, VideoRecord
from emdb.schemas.results import Episode, Video, VideoWarning
from emdb.schemas.tables import DERIVED_TABLES, EMBEDDED_STAGES, SCHEMAS, STAGE_TABLES
from emdb.store.catalog import TABLE_STAGES, Catalog, CatalogEntry
from emdb.store.current import CurrentVersion
from emdb.store.disk.folder import Folder
from emdb.store.disk.pieces import PieceFolder
from emdb.store.lance import Expr, col
from emdb.store.migration import read_records
from emdb.store.tables import Tables, as_rows, ingested_before, of_video, of_videos

ROW_TABLES = tuple(name for name in SCHEMAS if name != "videos")

log = logging.getLogger(__name__)


def with_keys(table: str, columns: Sequence[str]) -> list[str]:
    """`columns`, and those that decide whether a row counts."""
    keys = ["content_hash", "chunk_s"] if table in TABLE_STAGES else ["content_hash"]
    return list(dict.fromkeys([*keys, *columns]))


class Ledger:
    def __init__(self, folder: Folder, tables: Tables) -> None:
        self.folder = folder
        self.tables = tables
        self._catalog = Catalog(0, {})
        self._current_version = CurrentVersion(folder.path, tables, "videos")
        self._seen_by_ingest: set[str] | None = None  # hashes, while this store holds the ingest lock

    def catalog(self) -> Catalog:
        """The newest; the same object for as long as the videos table stays the same."""
        catalog = self._catalog
        if catalog.version and catalog.version == self._current_version():
            return catalog  # looking at the folder is much cheaper than asking LanceDB
        if catalog.version != (version := self.tables.version("videos")):
            rows = read_records(self.tables)
            for row in rows:
                row["path"] = self._relocated(row["path"])
            catalog = self._catalog = Catalog(
                version, {row["content_hash"]: CatalogEntry.from_row(row) for row in rows}
            )
        return catalog

    def committed(
        self, table: str, columns: Sequence[str], where: Expr | None = None, catalog: Catalog | None = None
    ) -> pa.Table:
        catalog = catalog or self.catalog()
        return catalog.committed(table, self.tables.read(table, with_keys(table, columns), where))

    def committed_of(
        self,
        table: str,
        columns: Sequence[str],
        content_hashes: Collection[str] | None,
        catalog: Catalog | None = None,
    ) -> pa.Table:
        """Like `committed`, for some videos or with None for all. It can do without LanceDB."""
        catalog = catalog or self.catalog()
        rows = self.tables.read_videos(table, with_keys(table, columns), content_hashes)
        return catalog.committed(table, rows)

    def records(self) -> list[VideoRecord]:
        return list(self.catalog().records)

    def record(self, content_hash: str) -> VideoRecord | None:
        entry = self.catalog().entries.get(content_hash)
        return entry.record if entry else None

    def find(self, name: str) -> VideoRecord:
        return find_record(self.catalog().records, name)

    @contextmanager
    def ingest_lock(self) -> Iterator[None]:
        with self.folder.ingesting():
            self._seen_by_ingest = set(self.catalog().entries)
            try:
                yield
            finally:
                self._seen_by_ingest = None

    def check_model(self, role: str, name: str) -> None:
        """Refuse a model whose vectors cannot be compared with those stored."""
        recorded = self.folder.models().get(role, name)
        if recorded != name and self._holds_work(role):
            raise StoreError(
                f"the database {self.folder.path} was built with the {role} {recorded}, not {name}; "
                "choose that model again, or name another folder with --db"
            )

    def claim_model(self, role: str, name: str) -> None:
        with self.folder.writing():
            self.check_model(role, name)
            models = self.folder.models()
            if models.get(role) != name:
                self.folder.write_marker(models={**models, role: name})

    def put_record(self, record: VideoRecord) -> None:
        """Add a video, or change what is known of one."""
        self.commit(record, {})

    def commit(self, record: VideoRecord, rows: Mapping[str, pa.Table]) -> None:
        """Add rows to the stage tables, then the record whose marks make them count.

        A known video keeps its tags and other paths, which may have changed since `record` was read.
        """
        content_hash = record.video.content_hash
        labelled = {table: _labelled(table, content_hash, part) for table, part in rows.items() if len(part)}
        with self.folder.writing():
            known = self.catalog().entries.get(content_hash)
            if known is None:
                if content_hash in (self._seen_by_ingest or ()):
                    # Its earlier rows are gone, so these marks would claim what is not there.
                    if not rows:
                        log.warning("%s was forgotten during its ingest, and stays so", record.video.video_id)
                    return
                self._delete_rows([content_hash])  # a forget that was cut short leaves some
                self.folder.forgotten.discard(record)
            else:
                video = replace(record.video, tags=known.record.video.tags)
                record = replace(record, video=video, other_paths=known.record.other_paths)
            for table, part in labelled.items():
                self.tables.append(table, part)
            serial = known.serial if known else secrets.randbits(63)
            self.put_entry(CatalogEntry(record, serial, _row_counts(known, labelled)))
            if self._seen_by_ingest is not None:
                self._seen_by_ingest.add(content_hash)

    def amend(self, content_hash: str, change: Callable[[VideoRecord], VideoRecord]) -> VideoRecord | None:
        """Change a record as it stands now, whoever else is writing. None if the video is forgotten."""
        with self.folder.writing():
            known = self.catalog().entries.get(content_hash)
            if known and (changed := change(known.record)) != known.record:
                self.put_entry(replace(known, record=changed))
            return self.record(content_hash)

    def retag(self, video: Video, changes: Sequence[str], remove: bool) -> Video:
        """Add tags to a video, or remove them. Returns the video as it is afterwards."""

        def change(record: VideoRecord) -> VideoRecord:
            tags = retagged(record.video.tags, changes, remove)
            return replace(record, video=replace(record.video, tags=tags))

        if not changes:
            return video
        if changed := self.amend(video.content_hash, change):
            return changed.video
        raise InputError(f"{video.video_id} was forgotten meanwhile")

    def restart(self, content_hash: str, stages: Collection[str]) -> None:
        """Set stages back to the video's start, and drop their rows and warnings.

        What was derived from them goes first, so that no interruption leaves it beside newer rows.
        """
        own = of_video(content_hash)
        with self.folder.writing():
            if (known := self.catalog().entries.get(content_hash)) is None:
                return
            keys = self.tables.read("memories", ["key"], own)["key"].to_pylist()
            if notes := [key for key in keys if key.startswith(NOTE_KEY_PREFIX)]:
                self.tables.delete("memories", own & col("key").isin(notes))
            for table in sorted({table for stage in stages for table in DERIVED_TABLES[stage]}):
                self.tables.delete(table, own)
            if "frames" in stages:  # the detections that questions added
                self.tables.delete("sightings", own & (col("chunk_s") < 0))
            marks_s = {**known.record.marks_s, **dict.fromkeys(stages, 0.0)}
            warnings = (warning for warning in known.record.video.warnings if warning.stage not in stages)
            record = replace(known.record, marks_s=marks_s).with_warnings(warnings)
            self.put_entry(replace(known, record=record, serial=secrets.randbits(63)))
            for stage in stages:
                self.tables.delete(STAGE_TABLES[stage], own)

    def extend(self, grown: VideoRecord) -> None:
        """Take a video's longer file, whose marks are set back to where reading resumes. Memories stay."""
        content_hash = grown.video.content_hash
        with self.folder.writing():
            known = self.catalog().entries.get(content_hash)
            if known is None or known.record.fingerprint == grown.fingerprint:
                return
            self.tables.delete("outlines", of_video(content_hash))
            counts = {
                STAGE_TABLES[stage]: self.count_ingested(STAGE_TABLES[stage], content_hash, mark_s)
                for stage, mark_s in grown.marks_s.items()
            }
            record = replace(grown, video=replace(grown.video, tags=known.record.video.tags))
            self.put_entry(CatalogEntry(record, secrets.randbits(63), counts))
            self.discard_uncommitted(content_hash)

    def discard_uncommitted(self, content_hash: str) -> None:
        """Delete what a commit that was cut short left, before the marks move past it."""
        with self.folder.writing():
            if entry := self.catalog().entries.get(content_hash):
                for table in TABLE_STAGES:
                    self.delete_past_mark(table, entry)

    def rewind(self, content_hash: str, stage: str, mark_s: float) -> None:
        """Set a stage back to the start of one of its chunks, for the next ingest to resume from."""
        table = STAGE_TABLES[stage]
        with self.folder.writing():
            known = self.catalog().entries[content_hash]
            kept = self.count_ingested(table, content_hash, mark_s)
            record = replace(known.record, marks_s={**known.record.marks_s, stage: mark_s})
            entry = CatalogEntry(record, secrets.randbits(63), {**known.row_counts, table: kept})
            self.put_entry(entry)
            self.delete_past_mark(table, entry)

    def accept_gaps(self, content_hash: str, stage: str) -> None:
        """Keep a damaged stage's remaining rows, with a warning, until an ingest reads it again."""
        table = STAGE_TABLES[stage]
        with self.folder.writing():
            known = self.catalog().entries[content_hash]
            message = f"the {stage} stage may have gaps since a repair, until the file is ingested again"
            warnings = [*known.record.video.warnings, VideoWarning("gaps", message, stage)]
            record = known.record.with_warnings(warnings)
            kept = self.count_ingested(table, content_hash, known.mark_s(table))
            if stage == "frames" and not kept:  # or questions would expect frames
                record = replace(record, marks_s={**record.marks_s, stage: 0.0})
            self.put_entry(CatalogEntry(record, secrets.randbits(63), {**known.row_counts, table: kept}))

    def count_ingested(self, table: str, content_hash: str, mark_s: float) -> int:
        return self.tables.count(table, ingested_before(content_hash, mark_s))

    def delete_past_mark(self, table: str, entry: CatalogEntry) -> None:
        """Needs the folder's write lock."""
        if (mark_s := entry.mark_s(table)) != FINISHED:
            self.tables.delete(table, of_video(entry.record.video.content_hash) & (col("chunk_s") >= mark_s))

    def put_episodes(self, content_hash: str, episodes: Iterable[Episode]) -> None:
        rows = as_rows(
            "episodes", ({"content_hash": content_hash, **asdict(episode)} for episode in episodes)
        )
        with self.folder.writing():
            if self.record(content_hash):
                self.tables.replace("episodes", content_hash, rows, ["content_hash", "episode_id"])

    def forget(self, *content_hashes: str) -> None:
        """In one commit to each table."""
        with self.folder.writing():
            entries = dict(self.catalog().entries)
            for content_hash in content_hashes:
                if entry := entries.pop(content_hash, None):
                    self.folder.forgotten.add(entry.record)
                    if upload := self._upload_folder(entry.record.video):
                        shutil.rmtree(upload, ignore_errors=True)
            for content_hash in content_hashes:
                self.folder.backup.drop_record(content_hash)
            self.tables.delete("videos", of_videos(content_hashes))  # from here on none of their rows count
            self._catalog = Catalog(self.tables.version("videos"), entries)
            self._delete_rows(content_hashes)
            for content_hash in content_hashes:
                PieceFolder(self.folder.path, content_hash).delete()

    def forget_in_batches(self, videos: Sequence[Video]) -> Iterator[Video]:
        """Yields each video once it is forgotten.

        An upload's file goes before its record, so it is a batch of its own: an interruption then leaves
        at most one record without its file.
        """
        uploads = [video for video in videos if self._upload_folder(video)]
        others = [video for video in videos if not self._upload_folder(video)]
        size = config.FORGOTTEN_AT_ONCE
        batches = [others[start : start + size] for start in range(0, len(others), size)]
        for batch in (*batches, *([upload] for upload in uploads)):
            self.forget(*(video.content_hash for video in batch))
            yield from batch

    def put_entry(self, entry: CatalogEntry) -> None:
        """Needs the folder's write lock."""
        content_hash, catalog = entry.record.video.content_hash, self.catalog()
        row = as_rows("videos", [entry.to_row()])
        self.tables.replace("videos", content_hash, row, ["content_hash"])
        self.folder.backup.keep_record(row.to_pylist()[0])
        # Reading the table back after each commit would be quadratic in the number of videos.
        entries = {**catalog.entries, content_hash: CatalogEntry.from_row(row.to_pylist()[0])}
        self._catalog = Catalog(self.tables.version("videos"), entries)

    def _upload_folder(self, video: Video) -> Path | None:
        """An uploaded file is the database's own copy. Any other source is left alone."""
        folder = Path(video.path).parent
        return folder if folder.parent.resolve() == (self.folder.path / UPLOADS_FOLDER).resolve() else None

    def _relocated(self, path: str) -> str:
        """An upload moves with the database's folder."""
        if UPLOADS_FOLDER not in path or (tail := Path(path).parts[-3:])[0] != UPLOADS_FOLDER:
            return path
        here = self.folder.path.joinpath(*tail)
        return str(here) if os.path.exists(here) else path  # noqa: PTH110 (never raises)

    def _delete_rows(self, content_hashes: Collection[str]) -> None:
        for table in ROW_TABLES:
            self.tables.delete(table, of_videos(content_hashes))

    def _holds_work(self, role: str) -> bool:
        # A first ingest that failed, say on a misspelt model, must not lock in that model.
        return any(
            record.marks_s.get(stage) for record in self.catalog().records for stage in EMBEDDED_STAGES[role]
        )


def _row_counts(known: CatalogEntry | None, added: Mapping[str, pa.Table]) -> dict[str, int]:
    before = {table: known and known.row_count(table) for table in TABLE_STAGES}
    return {table: (rows or 0) + len(added.get(table, ())) for table, rows in before.items()}


def _labelled(table: str, content_hash: str, rows: pa.Table) -> pa.Table:
    schema = SCHEMAS[table]
    return (
        rows.append_column("content_hash", pa.repeat(content_hash, len(rows)))
        .select(schema.names)
        .cast(schema)
    )
