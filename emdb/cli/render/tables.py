"""Rows as a table for people, as CSV or as JSON."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

from emdb.cli.render.text import console
from emdb.text.serialise import batches_of, cell_text, column_names, columns_of, csv_chunks, inert, rows_of
from emdb.text.timecodes import format_span

if TYPE_CHECKING:
    import pyarrow as pa

_MAX_WRAPPED_CHARS = 50_000  # Rich lays out a longer table too slowly
_MAX_PADDED_CELLS = 60  # so that one long value does not widen every row
_MEASURED_ROWS = 10_000  # rows that determine the column widths; later rows are streamed


def print_query(batches: Iterator[pa.RecordBatch], format: str) -> None:
    first = next(batches)  # a query that is refused prints nothing
    batches = chain([first], batches)
    if format == "table":
        rows = (row for batch in batches for row in zip(*columns_of(batch), strict=True))
        print_table(column_names(first), rows)
    else:
        sys.stdout.writelines((csv_chunks if format == "csv" else _json_chunks)(batches))
        sys.stdout.flush()


def print_extracted(rows: pa.Table, format: str) -> None:
    """People get a row's span as a clock shows it, and its quote on one line."""
    if format != "table":
        print_query(batches_of(rows), format)
    elif len(rows):
        lines = (
            (video_id, format_span(start_s, end_s), *values, " / ".join((quote or "").splitlines()))
            for video_id, start_s, end_s, *values, quote in zip(*columns_of(rows), strict=True)
        )
        print_table(["video", "time", *rows.column_names[3:]], lines)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells wrap to fit a terminal. In a pipe each row stays on one line."""
    later = ([inert(cell_text(value)) for value in row] for row in chain([header], rows))
    lines = list(islice(later, _MEASURED_ROWS))
    chars = sum(len(cell) + 1 for line in lines for cell in line)
    if sys.stdout.isatty() and len(lines) < _MEASURED_ROWS and chars <= _MAX_WRAPPED_CHARS:
        _print_wrapped(lines)
    else:
        _print_padded(lines, later)


def _json_chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    """One line, as `print_json` writes a list."""
    for number, batch in enumerate(batches):
        yield (", " if number else "[") + json.dumps(rows_of(batch), allow_nan=False)[1:-1]
    yield "]\n"


def _print_wrapped(lines: list[list[str]]) -> None:
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in lines[0]), box=None, pad_edge=False)
    for line in lines[1:]:
        table.add_row(*line)
    console().print(table)


def _print_padded(lines: list[list[str]], later: Iterable[list[str]]) -> None:
    from rich.cells import cell_len

    widths = [min(max(map(cell_len, column)), _MAX_PADDED_CELLS) for column in zip(*lines, strict=True)]
    for line in chain(lines, later):
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        print("  ".join(cells).rstrip())
    sys.stdout.flush()
