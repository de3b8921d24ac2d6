"""Makes one damaged table readable again, keeping as many rows as possible.

Call with the write lock held, once the table has been set aside.
"""

import shutil
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from emdb.config import store as config
from emdb.schemas.tables import SCHEMAS
from emdb.store.disk.faults import DISK_FAULTS, is_damage
from emdb.store.disk.files import flush, flushing
from emdb.store.lance import lancedb
from emdb.store.tables import manifests, table_path
from emdb.store.upkeep.health import scan

T = TypeVar("T")


@dataclass(frozen=True)
class Salvage:
    outcome: str  # in words, to follow the table's name
    lost_only_last: bool = True  # every row that is left was written before every row that is lost
    bordering: frozenset[str] = frozenset()  # the videos whose rows lie next to the lost ones


def salvage(folder: Path, name: str, reached: int) -> Salvage | None:
    """`reached` is the newest version that the table is known to have had. None if no row is lost."""
    found = manifests(folder, name)
    newest = max([reached, *found])
    versions = _readable_versions(folder, name)
    if not versions:
        _remove(folder, name)
        with flushing(table_path(folder, name)):
            lancedb().connect(folder).create_table(name, schema=SCHEMAS[name])
        return Salvage(f"{'had no readable version' if found else 'was missing'}, and starts empty")
    table = _opened(folder, name, versions[0])
    whole = next((version for version in versions if _is_whole(_opened(folder, name, version))), None)
    if whole != versions[0]:
        total = table.count_rows()
        readable = sum(len(rows) for rows in _readable_rows(table) if rows is not None)
        if whole is None or readable > _opened(folder, name, whole).count_rows():
            outcome = f"lost {total - readable:,} of its {total:,} rows"
            return Salvage(outcome, False, _rewrite(folder, name, table))
    assert whole
    if whole == newest:
        return None
    for version, path in manifests(folder, name).items():
        if version > whole:
            path.unlink()
    flush(table_path(folder, name) / "_versions")
    table = _opened(folder, name, whole)
    last = _take(table, table.count_rows() - 1, 1) if table.count_rows() else None
    bordering = frozenset(last["content_hash"].to_pylist() if last else ())
    return Salvage(f"went back from version {newest} to {whole}, its last whole one", True, bordering)


def _readable_versions(folder: Path, name: str) -> list[int]:
    """Newest first. Takes the other manifests out of the table, as one is enough to stop LanceDB."""
    versions = []
    for version, path in sorted(manifests(folder, name).items(), reverse=True):
        if _unless_damaged(partial(_opened, folder, name, version)) is None:
            path.unlink()
        else:
            versions.append(version)
    return versions


def _is_whole(table: Any) -> bool:
    def read() -> bool:
        scan(table, ["content_hash"])  # finds most damage without reading the pictures
        scan(table)
        return True

    return bool(_unless_damaged(read))


def _readable_rows(table: Any) -> Iterator[pa.Table | None]:
    """The rows in their order, some at a time, with None for each run that cannot be read."""
    start, total, count = 0, table.count_rows(), config.SCANNED_ROWS
    while start < total:
        if (rows := _take(table, start, min(count, total - start))) is not None:
            yield rows
            start, count = start + len(rows), min(2 * count, config.SCANNED_ROWS)
        elif count > 1:
            count //= 2
        else:
            yield None
            start = _next_readable(table, start, total)


def _next_readable(table: Any, unreadable: int, total: int) -> int:
    """A file holds up to tens of thousands of rows, too many to try one by one."""

    def is_readable(offset: int) -> bool:
        return offset >= total or _take(table, offset, 1) is not None

    step = 1
    while not is_readable(unreadable + step):
        unreadable, step = unreadable + step, 2 * step
    return unreadable + bisect_left(range(unreadable, unreadable + step), True, key=is_readable)


def _rewrite(folder: Path, name: str, table: Any) -> frozenset[str]:
    """Swap the table for a copy of its readable rows. Returns the videos on either side of each gap."""
    workshop = folder / ".repairing"
    shutil.rmtree(workshop, ignore_errors=True)
    bordering: set[str] = set()
    before: list[str] | None = []  # the video of the last row, or None after a gap
    try:
        with flushing(table_path(workshop, name)):
            copy = lancedb().connect(workshop).create_table(name, schema=table.schema)
            for rows in _readable_rows(table):
                if rows is None:
                    bordering.update(before or ())
                    before = None
                    continue
                hashes = rows["content_hash"].to_pylist()
                bordering.update(hashes[:1] if before is None else ())
                before = hashes[-1:]
                copy.add(rows)
        _remove(folder, name)
        table_path(workshop, name).rename(table_path(folder, name))
        flush(folder)
    finally:
        shutil.rmtree(workshop, ignore_errors=True)
    return frozenset(bordering)


def _remove(folder: Path, name: str) -> None:
    if (path := table_path(folder, name)).is_dir():
        shutil.rmtree(path)


def _take(table: Any, start: int, count: int) -> pa.Table | None:
    return _unless_damaged(lambda: table.take_offsets(list(range(start, start + count))).to_arrow())


def _opened(folder: Path, name: str, version: int) -> Any:
    return lancedb().connect(folder).open_table(name, version=version)


def _unless_damaged(read: Callable[[], T]) -> T | None:
    try:
        return read()
    except DISK_FAULTS as fault:
        if not is_damage(fault):
            raise
        return None
