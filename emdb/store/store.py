"""The store as the rest of emdb sees it. Threads may share one; reads show committed rows only."""

from functools import partial
from pathlib import Path

from emdb.store.derived_cache import DerivedCache
from emdb.store.disk.folder import Folder
from emdb.store.ledger import Ledger
from emdb.store.migration import migrate_if_older
from emdb.store.reads import VideoReads
from emdb.store.search import LibrarySearch
from emdb.store.tables import Tables


class Store:
    def __init__(self, folder: Path, *, migrates: bool = True) -> None:
        """An older database is migrated at its first write, unless `migrates` is false, as for a repair."""
        path = Path(folder).absolute()
        self.tables = Tables(path)
        self.folder = Folder(path, partial(migrate_if_older, tables=self.tables) if migrates else None)
        self.ledger = Ledger(self.folder, self.tables)
        self.reads = VideoReads(self.ledger)
        self.derived = DerivedCache(self.ledger, self.reads)
        self.search = LibrarySearch(self.ledger, self.reads)
