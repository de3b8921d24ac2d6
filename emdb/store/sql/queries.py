"""SQL and Parquet export, over committed rows."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from emdb.config.limits import MAX_SQL_CHARS, MAX_SQL_SEARCHES
from emdb.errors import InputError
from emdb.schemas.results import Moment, Video
from emdb.store.catalog import Catalog
from emdb.store.disk.files import replacing
from emdb.store.sql import client
from emdb.store.sql.saved import saved_views, view_rows
from emdb.store.sql.views import MOMENT_COLUMNS, SOURCES, VIEWS, Fetch, connect
from emdb.text.files import storable

if TYPE_CHECKING:
    from emdb.store.store import Store


Searcher = Callable[[str, int], Sequence[Moment]]


def select(store: Store, query: str, search: Searcher | None = None) -> pa.Table:
    return client.gathered(stream(store, query, search))


def stream(store: Store, query: str, search: Searcher | None = None) -> Generator[pa.RecordBatch, None, None]:
    """`search` is given the text and `k` of each different `search(...)` in the query."""
    if len(query) > MAX_SQL_CHARS:
        raise InputError(f"the query has {len(query):,} characters; the limit is {MAX_SQL_CHARS:,}")
    searches = count(1)

    def moments(text: str, k: int) -> list[dict[str, Any]]:
        if search is None:
            raise InputError("search() is not available in this query")
        if next(searches) > MAX_SQL_SEARCHES:
            raise InputError(f"a query may make up to {MAX_SQL_SEARCHES} different searches; split it")
        return [{name: getattr(moment, name) for name in MOMENT_COLUMNS} for moment in search(text, k)]

    catalog, saved = store.ledger.catalog(), saved_views(store)
    yield from client.run(
        storable(query),
        {name: view.schema for name, view in saved.items()},
        fetch=_fetcher(store, catalog),
        saved=lambda name: view_rows(store, saved[name], catalog),
        search=lambda asked: moments(*asked),
    )


def export(store: Store, folder: Path) -> list[Path]:
    import pyarrow.parquet as pq

    catalog, saved = store.ledger.catalog(), saved_views(store)
    paths = [folder / f"{view}.parquet" for view in (*VIEWS, *saved)]
    with connect(_prefetched(_fetcher(store, catalog))) as connection:
        for name, view in saved.items():
            connection.from_arrow(view_rows(store, view, catalog)).create_view(name)
        connection.execute("SET TimeZone = 'UTC'")  # the files do not depend on where they were written
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for path in paths:
                with replacing(path) as file:
                    pq.write_table(connection.sql(f"FROM {path.stem}").to_arrow_table(), file)
        except OSError as fault:
            cause = "it is a file" if folder.is_file() else fault.strerror or fault
            raise InputError(f"cannot export to the folder {folder}: {cause}") from fault
    return paths


def select_within(store: Store, video: Video, queries: Mapping[str, str]) -> dict[str, pa.Table]:
    """Run emdb's own queries, without limits, over views that hold one video's rows."""
    with connect(_prefetched(_fetcher(store, store.ledger.catalog(), [video.content_hash]))) as connection:
        return {name: connection.sql(query).to_arrow_table() for name, query in queries.items()}


def _fetcher(store: Store, catalog: Catalog, content_hashes: Sequence[str] | None = None) -> Fetch:
    """Every table is read against one catalog, so that a query sees one set of commits."""

    def fetch(table: str) -> pa.Table:
        schema = SOURCES[table]
        if table == "videos":
            videos = [
                {**entry.to_row(), "video": place, "recorded_at": entry.record.video.recorded_at}
                for place, entry in enumerate(catalog.entries.values())
            ]
            return pa.Table.from_pylist(videos, schema)
        rows = store.ledger.committed_of(table, schema.names[1:], content_hashes, catalog)
        return rows.append_column("video", catalog.positions(rows)).select(schema.names).cast(schema)

    return fetch


def _prefetched(fetch: Fetch) -> Fetch:
    # An error raised within a scan would come back as DuckDB's.
    return {table: fetch(table) for table in SOURCES}.__getitem__
