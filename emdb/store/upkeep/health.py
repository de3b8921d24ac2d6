"""Whether the files of a table can be read. Each check reopens them, because LanceDB caches."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from emdb.config import store as config
from emdb.schemas.tables import SCHEMAS
from emdb.store.disk.faults import DISK_FAULTS, explained, is_damage
from emdb.store.tables import Tables


def require_whole(folder: Path) -> None:
    for name in SCHEMAS:
        require_whole_table(folder, name)


def require_whole_table(folder: Path, name: str, *, with_pictures: bool = False) -> None:
    """Raises a DamageError unless every version is listed and the newest is read to its end."""

    def read(table: Any) -> None:
        table.list_versions()
        schema = table.schema
        scan(table, [field.name for field in schema if with_pictures or field.type != pa.large_binary()])

    Tables(folder).reading(name, read, None)


def scan(table: Any, columns: list[str] | None = None) -> None:
    query = table.search().select(columns or table.schema.names)
    for _ in query.to_batches(config.SCANNED_ROWS):
        pass


def has_damaged_index(folder: Path, name: str) -> bool:
    """Needs the folder's write lock, or a compaction could pass for damage."""
    with explained(folder, "read", name):
        table = Tables(folder).open(name)
        try:
            for index in [] if table is None else table.list_indices():
                table.prewarm_index(index.name)
        except DISK_FAULTS as fault:
            if not is_damage(fault):
                raise
            return True
    return False
