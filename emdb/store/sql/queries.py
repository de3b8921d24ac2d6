"""SQL, Parquet export and summaries, over committed rows."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from emdb.config.limits import MAX_SQL_CHARS, MAX_SQL_SEARCHES
from emdb.errors import InputError
from emdb.schemas.results import Evidence, Moment, Summary, Video
from emdb.store.catalog import Catalog
from emdb.store.disk.files import replacing
from emdb.store.disk.pieces import PieceFolder
from emdb.store.lance import Expr
from emdb.store.sql import client
from emdb.store.sql.saved import saved_views, view_rows
from emdb.store.sql.views import MOMENT_COLUMNS, SOURCES, VIEWS, Fetch, connect
from emdb.store.tables import of_video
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
    with connect(
        _prefetched(_fetcher(store, store.ledger.catalog(), of_video(video.content_hash)))
    ) as connection:
        return {name: connection.sql(query).to_arrow_table() for name, query in queries.items()}


def summarise(store: Store, video: Video) -> Summary:
    counts = ", ".join(f"(SELECT count(*) FROM {view}) AS {view}" for view in VIEWS if view != "videos")
    columns = "video_id, start_s, end_s, narrative, object_counts, relations, speech, screen_text"
    queries = {"counts": f"SELECT {counts}", "memories": f"SELECT {columns} FROM memories"}
    found = select_within(store, video, queries)
    [row_counts] = found["counts"].to_pylist()
    memories = tuple(Evidence(**row) for row in found["memories"].to_pylist())
    episodes = tuple(
        episode for episode in store.reads.episodes(video.content_hash) if episode.parent_id is None
    )
    stored = store.derived.outline(video.content_hash)
    chapters = stored[1].chapters if stored and stored[1].summary else ()
    gaps = tuple(PieceFolder(store.folder.path, video.content_hash).gaps())
    return Summary(video, row_counts, episodes, memories, chapters, gaps)


def _fetcher(store: Store, catalog: Catalog, where: Expr | None = None) -> Fetch:
    """Every table is read against one catalog, so that a query sees one set of commits."""

    def fetch(table: str) -> pa.Table:
        schema = SOURCES[table]
        if table == "videos":
            videos = [
                {**entry.to_row(), "video": place, "recorded_at": entry.record.video.recorded_at}
                for place, entry in enumerate(catalog.entries.values())
            ]
            return pa.Table.from_pylist(videos, schema)
        rows = store.ledger.committed(table, schema.names[1:], where, catalog)
        return rows.append_column("video", catalog.positions(rows)).select(schema.names).cast(schema)

    return fetch


def _prefetched(fetch: Fetch) -> Fetch:
    # An error raised within a scan would come back as DuckDB's.
    return {table: fetch(table) for table in SOURCES}.__getitem__
