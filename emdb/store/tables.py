"""The LanceDB tables, row for row: nothing here knows which rows are committed.

A table that never existed reads as empty. Methods that change one need the folder's write lock, and
return once the change is on the disk.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from emdb.config import store as config
from emdb.schemas.footage import FINISHED
from emdb.schemas.tables import SCHEMAS
from emdb.store.disk.faults import DISK_FAULTS, damage, explained
from emdb.store.disk.files import flushing
from emdb.store.disk.metadata_backup import MetadataBackup
from emdb.store.disk.table_copy import TableCopy
from emdb.store.lance import Expr, col, lancedb
from emdb.text.files import storable

if TYPE_CHECKING:
    from lancedb.query import MatchQuery

TEXT_COLUMNS = {"speech": "text", "screen_text": "text", "memories": "narrative"}  # searchable by word
_UNCOPIED_COLUMNS = {"jpeg", "vector", "voiceprint", "features"}
_FOR_EVER = timedelta(days=10_000)

T = TypeVar("T")


def of_video(content_hash: str) -> Expr:
    return col("content_hash") == content_hash


def of_videos(content_hashes: Iterable[str]) -> Expr:
    return col("content_hash").isin(content_hashes)


def ingested_before(content_hash: str, mark_s: float) -> Expr:
    """A video's rows that ingest wrote before a mark. Those that questions add have a negative `chunk_s`."""
    ingested = of_video(content_hash) & (col("chunk_s") >= 0)
    return ingested if mark_s == FINISHED else ingested & (col("chunk_s") < mark_s)


def as_rows(name: str, rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist([_storable_within(row) for row in rows], SCHEMAS[name])


def _storable_within(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _storable_within(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable_within(item) for item in value]
    return storable(value) if isinstance(value, str) else value


def _with_nulls(name: str, rows: pa.Table, columns: Iterable[str]) -> pa.Table:
    for field in map(SCHEMAS[name].field, columns):
        rows = rows.append_column(field, pa.nulls(len(rows), field.type))
    return rows


def table_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.lance"


def manifests(folder: Path, name: str) -> dict[int, Path]:
    """By version."""
    return dict(_newest_first(folder, name))


def _newest_first(folder: Path, name: str) -> Iterator[tuple[int, Path]]:
    """Each version with its manifest. LanceDB numbers those downwards, in names of one length."""
    versions, files = table_path(folder, name) / "_versions", []
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        files = os.listdir(versions)  # noqa: PTH208 - a Path for each is slow
    for file in sorted(files):
        number, _, suffix = file.partition(".")
        if suffix == "manifest" and number.isdecimal():
            yield 2**64 - 1 - int(number), versions / file


class Tables:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._handles: dict[str, Any] = {}
        self._complete: set[str] = set()  # tables seen to have every column
        self._backup = MetadataBackup(folder)

    def version(self, name: str) -> int:
        if copied := self._copied(name):
            return copied[0]
        return self.reading(name, lambda table: table.version, 0)

    def newest(self, name: str) -> int:
        """The version that the table's files show, which may not be readable; 0 if there is none."""
        return next((version for version, _ in _newest_first(self._folder, name)), 0)

    def count(self, name: str, where: Expr | None = None) -> int:
        return self.reading(
            name, lambda table: table.count_rows(None if where is None else where.to_sql()), 0
        )

    def read(self, name: str, columns: Sequence[str], where: Expr | None = None) -> pa.Table:
        return self._select(name, columns, where, None, None)

    def read_videos(
        self, name: str, columns: Sequence[str], content_hashes: Collection[str] | None
    ) -> pa.Table:
        """The rows of some videos, or with None of all. Unlike `read`, it can do without LanceDB."""
        if _UNCOPIED_COLUMNS.isdisjoint(columns) and (copied := self._copied(name)):
            rows = copied[1]
            if content_hashes is not None:
                rows = rows.filter(pc.is_in(rows["content_hash"], pa.array(content_hashes, pa.string())))
            return _with_nulls(name, rows, set(columns) - set(rows.column_names)).select(columns)
        if content_hashes is None or self._opened(name) is None:
            return self.read(name, columns)
        return self.read(name, columns, of_videos(content_hashes))

    def read_all(self, name: str) -> list[dict[str, Any]]:
        """Every row, with the columns that the table has on disk."""
        if _UNCOPIED_COLUMNS.isdisjoint(SCHEMAS[name].names) and (copied := self._copied(name)):
            return copied[1].to_pylist()
        return self.reading(name, lambda table: table.to_arrow().to_pylist(), [])

    @property
    def has_opened_any(self) -> bool:
        return bool(self._handles)

    def refresh_copy(self, name: str) -> None:
        """Needs the folder's write lock."""
        if not (newest := next(_newest_first(self._folder, name), None)):
            return
        copy, (_, manifest) = TableCopy(table_path(self._folder, name)), newest
        if not copy.is_of(manifest) and self.count(name) <= config.MAX_COPIED_ROWS:
            stored: list[str] = self.reading(name, lambda table: table.schema.names, [])
            columns = [column for column in stored if column not in _UNCOPIED_COLUMNS]
            rows = self.reading(name, lambda table: table.search().select(columns).to_arrow(), None)
            with explained(self._folder, "write to"):
                copy.write(manifest, rows)

    def _copied(self, name: str) -> tuple[int, pa.Table] | None:
        """The newest version and its copy. Once LanceDB is loaded, its indexes are the quicker way."""
        if self.has_opened_any or not (newest := next(_newest_first(self._folder, name), None)):
            return None
        version, manifest = newest
        self._require_version(name, self._backup.versions().get(name, 0))
        rows = TableCopy(table_path(self._folder, name)).read(manifest)
        return None if rows is None else (version, rows)

    def add_missing_columns(self, name: str) -> None:
        if (table := self._opened(name)) is not None:
            stored = table.schema.names
            if missing := [field for field in SCHEMAS[name] if field.name not in stored]:
                with self._changing(name):
                    table.add_columns(pa.schema(missing))

    def drop_unknown_columns(self, name: str) -> None:
        if (table := self._opened(name)) is not None:
            known = SCHEMAS[name].names
            if unknown := [column for column in table.schema.names if column not in known]:
                with self._changing(name):
                    table.drop_columns(unknown)

    def match(self, name: str, columns: Sequence[str], where: Expr | None, text: str, k: int) -> pa.Table:
        """The rows that share most words with `text`, best first, each with its `_score`."""
        words = lancedb().query.MatchQuery(storable(text), TEXT_COLUMNS[name])
        return self._select(name, columns, where, words, k)

    def append(self, name: str, rows: pa.Table) -> None:
        if rows.num_rows:
            self._change(name, lambda table: table.add(rows))

    def replace(self, name: str, content_hash: str, rows: pa.Table, keys: list[str]) -> None:
        """Swap all of one video's rows for `rows`, in one commit."""
        if not rows.num_rows:
            self.delete(name, of_video(content_hash))
            return
        self._change(
            name,
            lambda table: (
                table.merge_insert(keys)
                .when_matched_update_all()
                .when_not_matched_insert_all()
                .when_not_matched_by_source_delete(of_video(content_hash).to_sql())
                .use_index(False)
                .execute(rows)
            ),
        )

    def upsert(self, name: str, rows: pa.Table, keys: list[str]) -> None:
        """Add `rows`, each in place of any with the same keys, in one commit."""

        def merge(table: Any) -> Any:
            merging = table.merge_insert(keys).when_matched_update_all().when_not_matched_insert_all()
            return merging.use_index(False).execute(rows)

        self._change(name, merge)

    def delete(self, name: str, where: Expr) -> None:
        if self.count(name, where):
            self._change(name, lambda table: table.delete(where))

    def index_new_text(self) -> None:
        for name, column in TEXT_COLUMNS.items():
            stats = self.reading(name, methodcaller("index_stats", f"{column}_idx"), None)
            if stats and stats.num_unindexed_rows > config.MAX_UNINDEXED_TEXTS:
                self._tidy(name)

    def rebuild_indexes(self, name: str) -> None:
        table = self.open(name)
        with self._changing(name):
            for index in table.list_indices():
                table.drop_index(index.name)
            self._create_indexes(name, table)

    def erase(self, name: str) -> None:
        """Leave on the disk only the table's present rows."""
        if (table := self._opened(name)) is None:
            return
        # An index that is updated keeps the words of deleted rows; one made afresh does not.
        with self._changing(name):
            self._create_indexes(name, table)
        with warnings.catch_warnings(action="ignore"):  # LanceDB warns that readers may fail; ours retry
            self._optimize(name, keep_s=0.0)
        for path in list(table_path(self._folder, name).rglob("*")):
            if path.is_file() and (path.name.startswith(".tmp") or "#" in path.name):  # cut-off writes
                path.unlink()

    def _select(
        self, name: str, columns: Sequence[str], where: Expr | None, words: MatchQuery | None, k: int | None
    ) -> pa.Table:
        scores = [] if words is None else ["_score"]

        def run(table: Any) -> pa.Table:
            missing = self._missing_columns(name, table).intersection(columns)
            stored = [column for column in columns if column not in missing] or ["content_hash"]
            query = table.search(words).select([*stored, *scores]).limit(k)
            rows = (query if where is None else query.where(where)).to_arrow()
            return _with_nulls(name, rows, missing)

        empty = SCHEMAS[name].append(pa.field("_score", pa.float32())).empty_table()
        return self.reading(name, run, empty).select([*columns, *scores])

    def _missing_columns(self, name: str, table: Any) -> set[str]:
        """Those of the schema that the table will lack until it is migrated."""
        if name in self._complete:
            return set()
        if not (missing := set(SCHEMAS[name].names) - set(table.schema.names)):
            self._complete.add(name)
        return missing

    def open(self, name: str) -> Any:
        """LanceDB's table; None if it was never made, or its making was cut short."""
        if (table := self._handles.get(name)) is None:
            reached = self._backup.versions().get(name, 0)
            if name == "videos" and not reached:  # it is made first
                reached = int(any(map(self.newest, SCHEMAS)))
            if self._require_version(name, reached):
                table = self._handles[name] = self._connection.open_table(name)
        return table

    def reading(self, name: str, read: Callable[[Any], T], if_absent: T) -> T:
        def attempt() -> T:
            table = self.open(name)
            return if_absent if table is None else read(table)

        with explained(self._folder, "read", name):
            for _ in range(config.READ_ATTEMPTS - 1):
                try:
                    return attempt()
                except DISK_FAULTS:  # a compaction removed a file; the next attempt sees the new version
                    self._handles.pop(name, None)
            return attempt()

    def _opened(self, name: str) -> Any:
        return self.reading(name, lambda table: table, None)

    def _created(self, name: str) -> Any:
        """The table, which is made if it is not there yet."""
        if (table := self._opened(name)) is None:
            if name != "videos":
                self._created("videos")  # first, so that its absence always means damage
            with self._changing(name):
                table = self._handles[name] = self._connection.create_table(name, schema=SCHEMAS[name])
        return table

    def _change(self, name: str, change: Callable[[Any], Any]) -> None:
        table = self._created(name)
        with self._changing(name):
            if name in TEXT_COLUMNS and not table.list_indices():
                self._create_indexes(name, table)
            version = change(table).version
        if version % config.TIDY_EVERY_WRITES == 0:
            self._tidy(name)

    @contextmanager
    def _changing(self, name: str) -> Iterator[None]:
        """Refuses to build on a table that has lost versions; then flushes and notes what the block wrote."""
        with explained(self._folder, "write to", name):
            reached = self._backup.versions() or {table: self.newest(table) for table in SCHEMAS}
            self._require_version(name, reached.get(name, 0))
            TableCopy(table_path(self._folder, name)).delete()
            with flushing(table_path(self._folder, name)):
                yield
            self._backup.keep_versions({**reached, name: self.newest(name)})

    def _tidy(self, name: str) -> None:
        table = self.open(name)
        with self._changing(name):
            if not table.list_indices():
                self._create_indexes(name, table)
        self._optimize(name, config.KEEP_VERSIONS_S)

    def _create_indexes(self, name: str, table: Any) -> None:
        kinds = lancedb().index
        if name in TEXT_COLUMNS:
            words = kinds.FTS(base_tokenizer="icu", remove_stop_words=False)
            table.create_index(TEXT_COLUMNS[name], config=words)
        if name != "videos":
            table.create_index("content_hash", config=kinds.Bitmap())

    def _optimize(self, name: str, keep_s: float) -> None:
        # Each index has an entry for each video, and merging caches them all, for every version anew.
        # A connection of its own takes that cache with it.
        with explained(self._folder, "write to", name):
            table = self._connect().open_table(name)
        # The merged files must be on the disk before a second pass deletes those that they replace.
        for kept in (_FOR_EVER, timedelta(seconds=keep_s)):
            with self._changing(name):
                table.optimize(
                    cleanup_older_than=kept,
                    delete_unverified=True,  # under the write lock, an unreferenced file is a dead writer's
                    compaction_options={
                        "target_rows_per_fragment": config.FILE_ROWS.get(name, config.DEFAULT_FILE_ROWS),
                        "materialize_deletions_threshold": 0.0,
                    },
                )

    def _require_version(self, name: str, reached: int) -> int:
        """Returns the newest version, or 0 if there is none."""
        if (newest := self.newest(name)) < reached:
            raise damage(
                self._folder, f"{name}.lance {'has lost its last commit' if newest else 'is missing'}"
            )
        return newest

    @cached_property
    def _connection(self) -> Any:
        return self._connect()

    def _connect(self) -> Any:
        session = lancedb().Session(config.INDEX_CACHE_BYTES, config.METADATA_CACHE_BYTES)
        return lancedb().connect(self._folder, read_consistency_interval=timedelta(0), session=session)
