"""Rows as a table for people, as CSV or as JSON."""

from __future__ import annotations

import csv
import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from emdb.render.text import console, inert, print_json, say
from emdb.serialise import column_names, rows_of

if TYPE_CHECKING:
    import pyarrow as pa

_MAX_WRAPPED_CHARS = 50_000  # Rich lays out a longer table too slowly
_MAX_PADDED_CELLS = 60  # so that one long value does not widen every row
_FORMULA = re.compile(r"[\t\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # with the full-width forms


def print_query(table: pa.Table, format: str) -> None:
    rows = rows_of(table)
    if format == "json":
        print_json(rows)
    else:
        (print_csv if format == "csv" else print_table)(column_names(table), [list(r.values()) for r in rows])


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_csv_cell, header))
    writer.writerows(map(_csv_cell, row) for row in rows)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Cells wrap to fit a terminal. In a pipe each row stays on one line."""
    lines = [[inert(_cell(value)) for value in row] for row in (header, *rows)]
    if sys.stdout.isatty() and sum(len(cell) + 1 for line in lines for cell in line) <= _MAX_WRAPPED_CHARS:
        _print_wrapped(lines)
    else:
        _print_padded(lines)


def _print_wrapped(lines: list[list[str]]) -> None:
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in lines[0]), box=None, pad_edge=False)
    for line in lines[1:]:
        table.add_row(*line)
    console().print(table)


def _print_padded(lines: list[list[str]]) -> None:
    from rich.cells import cell_len

    widths = [min(max(map(cell_len, column)), _MAX_PADDED_CELLS) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        say("  ".join(cells).rstrip())


def _cell(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _csv_cell(value: object) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe as text."""
    text = inert(_cell(value).replace("\r\n", "\n"), multiline=True)
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) else text
