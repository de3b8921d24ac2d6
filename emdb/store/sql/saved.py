"""The views that `extract --save` makes.

Their rows are stored with their videos, so that `forget` takes them. A file in the database's folder holds
each view's columns and the key of its rows, and replacing that file is the commit.
"""

from __future__ import annotations

import json
import re
import secrets
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from emdb.config.extract import MAX_NAME_CHARS, SAVED_VIEWS_FILE
from emdb.errors import InputError, StoreError
from emdb.schemas.extracted import Extracted
from emdb.store.catalog import Catalog
from emdb.store.disk.faults import explained
from emdb.store.disk.files import replacing
from emdb.store.lance import col
from emdb.store.sql.views import VIEWS
from emdb.store.tables import as_rows

if TYPE_CHECKING:
    from emdb.store.store import Store

_NAME = re.compile(rf"[^\W\d]\w{{0,{MAX_NAME_CHARS - 1}}}")


@dataclass(frozen=True)
class SavedView:
    key: str
    columns: dict[str, str]  # by name, an Arrow type's alias

    @property
    def schema(self) -> pa.Schema:
        return pa.schema({name: pa.type_for_alias(kind) for name, kind in self.columns.items()})


def checked_name(name: str) -> str:
    """One that SQL takes without quotation marks, in lower case."""
    import duckdb

    if not isinstance(name, str) or not _NAME.fullmatch(name.lower()):
        raise InputError(
            f"{name!r:.70} cannot name a view; give up to {MAX_NAME_CHARS} letters, digits and underscores, "
            "such as action_items"
        )
    name = name.lower()
    with duckdb.connect() as connection:
        reserved = "FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        is_keyword = connection.execute(f"{reserved} AND keyword_name = ?", [name]).fetchall()
    if is_keyword or name in VIEWS or name == "search":
        raise InputError(f"{name} means something in SQL already; give the view another name")
    return name


def saved_views(store: Store) -> dict[str, SavedView]:
    path = store.folder.path / SAVED_VIEWS_FILE
    with explained(store.folder.path, "read"):
        saved = path.read_bytes() if path.exists() else b"{}"
    try:
        views = {name: SavedView(**view) for name, view in json.loads(saved).items()}
        if all(_NAME.fullmatch(name) and view.schema for name, view in views.items()):
            return {name: view for name, view in views.items() if name not in VIEWS}
    except (ValueError, TypeError, AttributeError):
        pass
    raise StoreError(f"{path} is damaged; delete it, and run each `emdb extract --save` again")


def view_rows(store: Store, view: SavedView, catalog: Catalog) -> pa.Table:
    stored = store.ledger.committed("extractions", ["content"], col("key") == view.key, catalog).to_pylist()
    ids = {content_hash: entry.record.video.video_id for content_hash, entry in catalog.entries.items()}
    rows = [{**json.loads(row["content"]), "video_id": ids[row["content_hash"]]} for row in stored]
    return pa.Table.from_pylist(rows, view.schema).sort_by(
        [("video_id", "ascending"), ("start_s", "ascending")]
    )


def save_view(store: Store, name: str, rows: pa.Table) -> None:
    """In place of any of that name."""
    view = SavedView(f"view:{secrets.token_hex(16)}", {field.name: str(field.type) for field in rows.schema})
    with store.folder.writing():
        views = saved_views(store)
        hashes = {record.video.video_id: record.video.content_hash for record in store.ledger.records()}
        stored = (
            Extracted(content_hash, view.key, row["start_s"], row["end_s"], json.dumps(row))
            for row in rows.to_pylist()
            if (content_hash := hashes.get(row.pop("video_id")))
        )
        store.tables.append("extractions", as_rows("extractions", map(asdict, stored)))
        _commit(store, {**views, name: view}, views.get(name))


def drop_view(store: Store, name: str) -> None:
    if name.lower() not in (views := saved_views(store)):
        raise InputError(f"there is no saved view {name!r:.70}; there are: {', '.join(views) or 'none'}")
    with store.folder.writing():
        views = saved_views(store)
        dropped = views.pop(name.lower(), None)
        _commit(store, views, dropped)


def _commit(store: Store, views: dict[str, SavedView], replaced: SavedView | None) -> None:
    with replacing(store.folder.path / SAVED_VIEWS_FILE) as file:
        file.write(json.dumps({name: asdict(view) for name, view in views.items()}, indent=2).encode())
    if replaced:
        store.tables.delete("extractions", col("key") == replaced.key)
