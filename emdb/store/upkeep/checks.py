"""The checks behind `emdb doctor`. They change nothing but indexes, which are derived."""

from collections import defaultdict
from importlib.util import find_spec

from emdb.errors import StoreError
from emdb.schemas.results import Check
from emdb.schemas.tables import SCHEMAS
from emdb.store.disk.faults import DamageError, ReadOnlyError
from emdb.store.disk.files import size_bytes
from emdb.store.index import gpu_wheel
from emdb.store.ledger import ROW_TABLES, with_keys
from emdb.store.search import VECTOR_TABLES
from emdb.store.store import Store
from emdb.store.tables import Tables
from emdb.store.upkeep.agreement import disagreements
from emdb.store.upkeep.health import has_damaged_index, require_whole_table

_NAMED_VIDEOS = 5  # listed in one line of the report
_ADVICE = "run `emdb doctor --repair`"


def check_store(store: Store) -> list[Check]:
    """Checks the tables and their agreement, and rebuilds an index that is missing, damaged or stale."""
    path = store.folder.path
    if store.folder.marker() is None:
        return [Check("database", True, f"{path} is empty; `emdb ingest` creates it")]
    checks = []
    for name, check in (("database", _check_videos), ("tables", _check_tables), ("index", _check_indexes)):
        try:
            checks.append(Check(name, *check(store)))
        except StoreError as error:
            checks.append(failed_check(name, error))
    return checks


def failed_check(name: str, error: StoreError) -> Check:
    return Check(name, False, f"{error.finding}; {_ADVICE}" if isinstance(error, DamageError) else str(error))


def check_faiss() -> Check:
    if find_spec("faiss") is None:  # not imported, as it may not share a process with torch
        return Check("faiss", False, "is not installed, and a large library needs it; pip install faiss-cpu")
    also = ", or on a GPU that has room" if gpu_wheel.can_run() else ""
    return Check("faiss", True, f"searches a large library, on the CPU{also}")


def listed(ids: list[str]) -> str:
    more = f" and {len(ids) - _NAMED_VIDEOS} more" if len(ids) > _NAMED_VIDEOS else ""
    return ", ".join(ids[:_NAMED_VIDEOS]) + more


def _check_videos(store: Store) -> tuple[bool, str]:
    videos = [record.video for record in store.ledger.records()]
    hours = sum(video.duration_s - video.kept_from_s for video in videos) / 3600
    path = store.folder.path
    size_mb = size_bytes(path) / 1e6
    version = (store.folder.marker() or {}).get("format")
    detail = f"{path}: format {version}, {size_mb:.1f} MB, videos: {len(videos)} ({hours:.1f} h)"
    if partial := [video.video_id for video in videos if video.status == "partial"]:
        detail += f"; ingest again to finish {listed(partial)}"
    return True, detail


def _check_tables(store: Store) -> tuple[bool, str]:
    if findings := _damaged_tables(store) or _disagreements(store):
        return False, "; ".join([*findings, _ADVICE])
    catalog, strays = store.ledger.catalog(), 0
    for table in ROW_TABLES:
        rows = store.tables.read(table, with_keys(table, []))
        strays += len(rows) - len(catalog.committed(table, rows))
    note = f"; `emdb compact` erases {strays:,} rows that an interrupted run left" if strays else ""
    return True, f"they agree with each other{note}"


def _damaged_tables(store: Store) -> list[str]:
    findings = []
    for name in SCHEMAS:
        try:
            require_whole_table(store.folder.path, name)
        except DamageError as error:
            findings.append(error.finding)
    return findings


def _disagreements(store: Store) -> list[str]:
    ids = defaultdict(list)
    for found in disagreements(store.ledger):
        ids[found.finding].append(found.entry.record.video.video_id)
    return [f"{listed(names)}: {finding}" for finding, names in ids.items()]


def _check_indexes(store: Store) -> tuple[bool, str]:
    path, rebuilt = store.folder.path, []
    for table in SCHEMAS:
        if has_damaged_index(path, table):
            try:
                with store.folder.writing():
                    if has_damaged_index(path, table):  # checked again, in case it was being replaced
                        Tables(path).rebuild_indexes(table)
                        rebuilt.append(f"that within {table}.lance was damaged")
            except ReadOnlyError as error:
                return False, f"that within {table}.lance is damaged; {error}"
    for table in VECTOR_TABLES:
        if fault := store.search.index(table).refresh(thorough=True):
            rebuilt.append(f"that of {table} was {fault}")
    if rebuilt:
        return True, f"rebuilt: {', '.join(rebuilt)}"
    if any(store.search.index(table).path.exists() for table in VECTOR_TABLES):
        return True, "up to date"
    return True, "the library is small enough to search exactly"
