"""The store as the rest of emdb sees it. Threads may share one; reads show committed rows only."""

from pathlib import Path

from emdb.store.derived_cache import DerivedCache
from emdb.store.disk.folder import Folder
from emdb.store.ledger import Ledger
from emdb.store.reads import VideoReads
from emdb.store.search import LibrarySearch
from emdb.store.tables import Tables


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = Folder(Path(folder).absolute())
        self.tables = Tables(self.folder.path)
        self.ledger = Ledger(self.folder, self.tables)
        self.reads = VideoReads(self.ledger)
        self.derived = DerivedCache(self.ledger, self.reads)
        self.search = LibrarySearch(self.ledger, self.reads)
