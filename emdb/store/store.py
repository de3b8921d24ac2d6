"""The store as the rest of emdb sees it. Threads may share one; reads show committed rows only."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.errors import StoreError
from emdb.lazy import BuiltOnce
from emdb.schemas.tables import SCHEMAS
from emdb.store.derived_cache import DerivedCache
from emdb.store.disk.folder import Folder
from emdb.store.ledger import Ledger
from emdb.store.migration import migrate_if_older
from emdb.store.reads import VideoReads
from emdb.store.tables import Tables

if TYPE_CHECKING:
    from emdb.store.search import LibrarySearch

_UNCOPIED_TABLES = ("features", "extractions")  # caches, which are read by key


class Store:
    def __init__(self, folder: Path, *, migrates: bool = True) -> None:
        """An older database is migrated at its first write, unless `migrates` is false, as for a repair."""
        path = Path(folder).absolute()
        self.tables = Tables(path)
        self.folder = Folder(path, partial(migrate_if_older, tables=self.tables) if migrates else None)
        self.ledger = Ledger(self.folder, self.tables)
        self.reads = VideoReads(self.ledger)
        self.derived = DerivedCache(self.ledger, self.reads)

    @BuiltOnce
    def search(self) -> LibrarySearch:
        from emdb.store.search import LibrarySearch

        return LibrarySearch(self.ledger, self.reads)

    def refresh_copies(self) -> None:
        """Copies only save time, so this neither waits for a writer nor raises. It migrates nothing."""
        if not self.tables.has_opened_any:
            return
        # During an ingest, the next commit would wait for the copies and then delete them.
        at_once = partial(self.folder.locked_at_once, refusal="another process is writing")
        with suppress(StoreError), at_once("ingest"), at_once("write"):
            for name in SCHEMAS:
                if name not in _UNCOPIED_TABLES:
                    self.tables.refresh_copy(name)
