"""`emdb compact`."""

import logging

import pyarrow.compute as pc

from emdb.config.store import SET_ASIDE_FOLDER
from emdb.schemas.tables import SCHEMAS
from emdb.store.catalog import TABLE_STAGES
from emdb.store.disk.files import size_bytes
from emdb.store.disk.pieces import delete_forgotten
from emdb.store.migration import read_records
from emdb.store.search import VECTOR_TABLES
from emdb.store.store import Store
from emdb.store.tables import of_videos
from emdb.store.upkeep.health import require_whole

log = logging.getLogger(__name__)


def compact(store: Store) -> int:
    """Erase every row that does not count, and merge small files. Returns the bytes freed."""
    path = store.folder.path
    if store.folder.marker() is None:
        return 0
    before = size_bytes(path)
    with store.folder.writing():
        require_whole(path)  # a repair needs the old versions and the rows that this would erase
        store.folder.backup.keep_only(read_records(store.tables))
        store.folder.backup.keep_marker(store.folder.marker() or {})
        delete_forgotten(path, store.ledger.catalog().entries.keys())
    for table in SCHEMAS:
        with store.folder.writing():  # a table at a time, so that other writers get their turn
            _delete_strays(store, table)
            store.tables.erase(table)
    for table in VECTOR_TABLES:
        store.search.index(table).refresh(thorough=True)
    if (path / SET_ASIDE_FOLDER).exists():
        log.warning(
            "what a repair set aside in %s is not erased; delete that folder once you have no use for it",
            path / SET_ASIDE_FOLDER,
        )
    return max(0, before - size_bytes(path))


def _delete_strays(store: Store, table: str) -> None:
    # Commits hold the write lock from first row to record, so these rows belong to no live writer.
    catalog = store.ledger.catalog()
    stored = pc.unique(store.tables.read(table, ["content_hash"])["content_hash"]).to_pylist()
    if forgotten := set(stored) - catalog.entries.keys():
        store.tables.delete(table, of_videos(forgotten))
    if table in TABLE_STAGES:
        for content_hash in catalog.entries.keys() & stored:
            store.ledger.delete_past_mark(table, catalog.entries[content_hash])
