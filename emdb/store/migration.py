"""Brings a database of an older format up to the present one. No other file knows of older formats.

An older database is read as it is, and its records are upgraded in memory. Its first write migrates it.

To change the format, edit `schemas/tables.py` or `stages.py`, raise `FORMAT_VERSION` unless the present
one is unreleased, and run `tests/fixtures/make_database.py`. Often that is all: a new table reads as empty,
and a new column reads as null until the migration adds it (so a read must not filter on it).
If a video's record needs more than a null, add to that format's function in `_RECORD_STEPS`.
"""

import json
import re
import sqlite3
from collections.abc import Callable, Mapping
from typing import Any

from emdb.config.store import FORMAT_VERSION
from emdb.schemas.tables import SCHEMAS, STAGE_TABLES
from emdb.store.disk.folder import Folder
from emdb.store.tables import Tables, as_rows, ingested_before

Row = dict[str, Any]

_UNKNOWN_STAMP = "unknown"  # matches no subtitle files, so the next ingest compares their words instead
# Before format 3 a video's warnings were one string. These are how each kind began, and its stage.
_WARNING_OPENINGS: dict[str, tuple[str, str | None]] = {
    "cut_off": ("cut off at ", None),
    "damaged": ("damaged in places", None),
    "timestamp_jump": ("timestamps jump at ", None),
    "subtitles_skipped": ("subtitles passed over: ", "speech"),
    "speech_unclear": ("speech that sounds like ", "speech"),
    "text_unreadable": ("screen text that could not be read", "text"),
    "gaps": (r"the (\w+) stage may have gaps", None),
}
_RENAMED_OUTCOMES = {"added": "ingested", "replaced": "ingested", "skipped": "unchanged"}


def _to_format_2(row: Row) -> Row:
    """Format 2 added details that `ingest` and `remember` fill in, and what the speech was read from."""
    has_speech = any(mark["stage"] == "speech" and mark["mark_s"] for mark in row["marks_s"])
    source = {"subtitles_stamp": _UNKNOWN_STAMP, "language": None, "audio_track": None}
    defaults = {
        "row_counts": [],
        "tags": [],
        "described": False,
        "speech_source": source if has_speech else None,
    }
    return row | {name: value for name, value in defaults.items() if row[name] is None}


def _to_format_3(row: Row) -> Row:
    """Format 3 has typed warnings, and recognises files that were copied in part or have grown."""
    return row | {
        "warnings": _split_warnings(row.get("warning") or ""),
        "fingerprint": {"file_hash": row["content_hash"], "prefix_hashes": [], "tail_hash": None},
        "other_paths": [],
    }


def _to_format_4(row: Row) -> Row:
    """Format 4 has speakers and a vocabulary. The next ingest reads a transcript again if it names any."""
    if (source := row["speech_source"]) and source["subtitles_stamp"]:
        source = source | {"subtitles_stamp": _UNKNOWN_STAMP}
    return row | {"speech_source": source, "vocabulary": []}


_RECORD_STEPS: dict[int, Callable[[Row], Row]] = {2: _to_format_2, 3: _to_format_3, 4: _to_format_4}


def upgraded_record(stored: Mapping[str, Any]) -> Row:
    """A row of the videos table, or its backup, of any format as a row of the present one."""
    columns = SCHEMAS["videos"].names
    row = dict.fromkeys(columns) | dict(stored)
    # Rows state their format only since format 3. The step to format 2 changes nothing that a row has.
    for version in range((row["format"] or 1) + 1, FORMAT_VERSION + 1):
        if step := _RECORD_STEPS.get(version):
            row = step(row)
    return {name: row[name] for name in columns} | {"format": FORMAT_VERSION}


def read_records(tables: Tables) -> list[Row]:
    return [upgraded_record(row) for row in tables.read_all("videos")]


def migrate_if_older(folder: Folder, tables: Tables) -> None:
    marker = folder.marker()
    if marker and (marker["format"] < FORMAT_VERSION or marker.get("migrating")):
        migrate(folder, tables)


def migrate(folder: Folder, tables: Tables) -> set[tuple[str, str]]:
    """Needs the write lock. Each step can be repeated, and readers understand the state between any two.

    Returns the content hash and table of each count of rows that had to be taken from the table itself.
    """
    # First, to keep out an older emdb, which would misread the records and whose `forget` would miss rows.
    folder.write_marker(format=FORMAT_VERSION, migrating=True)
    for name in SCHEMAS:
        tables.add_missing_columns(name)
    records = read_records(tables)
    counted = {(row["content_hash"], table) for row in records for table in _fill_in_counts(tables, row)}
    if any(row["format"] != FORMAT_VERSION for row in tables.read_all("videos")) or counted:
        tables.upsert("videos", as_rows("videos", records), ["content_hash"])
    for name in SCHEMAS:
        tables.drop_unknown_columns(name)
    for row in records:
        folder.backup.keep_record(row)
    folder.write_marker(migrating=None)
    return counted


def migrate_job_results(journal: sqlite3.Connection) -> None:
    """Before format 3, the web server's journal listed each file's result under a `detail`."""

    def is_older() -> bool:
        return any(
            column[1] == "detail" for column in journal.execute("PRAGMA table_info(results)").fetchall()
        )

    if not is_older():
        return
    journal.execute("BEGIN IMMEDIATE")
    if is_older():  # another server may have got there first
        journal.execute("ALTER TABLE results RENAME COLUMN detail TO outcome")
        for row_id, text in journal.execute("SELECT rowid, result FROM results").fetchall():
            result = json.loads(text)
            detail = result.pop("detail")
            result["outcome"] = outcome = _RENAMED_OUTCOMES.get(detail, detail)
            if video := result["video"]:
                video["warnings"] = _split_warnings(video.pop("warning") or "")
            journal.execute(
                "UPDATE results SET outcome = ?, result = ? WHERE rowid = ?",
                (outcome, json.dumps(result), row_id),
            )
    journal.commit()


def _fill_in_counts(tables: Tables, row: Row) -> list[str]:
    """Format 1 did not count a video's rows. Returns the tables whose counts were added."""
    known = {count["table"] for count in row["row_counts"]}
    marks_s = {
        STAGE_TABLES[mark["stage"]]: mark["mark_s"]
        for mark in row["marks_s"]
        if mark["mark_s"] and mark["stage"] in STAGE_TABLES  # a stream also marks where it is kept from
    }
    missing = sorted(marks_s.keys() - known)
    for table in missing:
        rows = tables.count(table, ingested_before(row["content_hash"], marks_s[table]))
        row["row_counts"].append({"table": table, "rows": rows})
    return missing


def _split_warnings(text: str) -> list[Row]:
    """Semicolons parted the warnings, but also occur within one."""
    warnings: list[Row] = []
    for part in filter(None, text.split("; ")):
        for kind, (opening, stage) in _WARNING_OPENINGS.items():
            if match := re.match(opening, part):
                warnings.append(
                    {"kind": kind, "message": part, "stage": match[1] if match.groups() else stage}
                )
                break
        else:
            if warnings:
                warnings[-1]["message"] += f"; {part}"
            else:
                warnings.append({"kind": "damaged", "message": part, "stage": None})
    return warnings
