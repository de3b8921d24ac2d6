"""Results as values that every JSON parser reads, and as text that no terminal or spreadsheet acts on."""

from __future__ import annotations

import base64
import csv
import dataclasses
import datetime
import io
import json
import math
import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from emdb.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

# Control codes, the marks that reorder a line, and the surrogates that stand for undecodable bytes.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"[\t\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # with the full-width forms


def inert(text: str, *, multiline: bool = False) -> str:
    """`text` with each character that a terminal would act on spelled out, as in `\\x1b`."""
    kept = "\n\t" if multiline else ""
    return _ACTIVE.sub(lambda match: match[0] if match[0] in kept else ascii(match[0])[1:-1], text)


def plain(value: Any) -> Any:
    """NaN and infinities become null, dates ISO 8601, bytes base64, and dataclasses objects."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal):
        # DuckDB sums integers into decimals, which may be too large for a float to hold exactly.
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(value, "months"):  # an SQL interval
        return {"months": value.months, "days": value.days, "seconds": value.nanoseconds / 1e9}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):  # a NumPy scalar or array
        return plain(value.tolist())
    return str(value)


def column_names(table: pa.Table | pa.RecordBatch) -> list[str]:
    """The table's column names, where a second `x` becomes `x_1`, as DuckDB does in a subquery."""
    taken = set(table.column_names)
    repeats: dict[str, int] = {}
    names = []
    for name in table.column_names:
        unique = name
        while name in repeats and unique in taken:
            repeats[name] += 1
            unique = f"{name}_{repeats[name]}"
        repeats.setdefault(name, 0)
        taken.add(unique)
        names.append(unique)
    return names


def rows_of(table: pa.Table | pa.RecordBatch) -> list[dict[str, Any]]:
    """A row an object, keyed by `column_names`."""
    names = column_names(table)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns_of(table), strict=True)]


def columns_of(table: pa.Table | pa.RecordBatch) -> list[list[Any]]:
    return [plain(_values(column)) for column in table.columns]


def cell_text(value: object) -> str:
    """A plain value as a table shows it."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def batches_of(table: pa.Table) -> Generator[pa.RecordBatch, None, None]:
    """At least one, so that a table with no rows still has a header."""
    import pyarrow as pa

    yield from table.to_batches() or [pa.RecordBatch.from_pylist([], table.schema)]


def csv_chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[str]:
    """Whole lines for each batch; those of the first start with the header."""
    for number, batch in enumerate(batches):
        lines = io.StringIO()
        writer = csv.writer(lines, lineterminator="\n")
        if number == 0:
            writer.writerow(map(_csv_cell, column_names(batch)))
        writer.writerows(zip(*(map(_csv_cell, column) for column in columns_of(batch)), strict=True))
        yield lines.getvalue()


def _csv_cell(value: object) -> object:
    """A spreadsheet shows a cell that starts with an apostrophe as text."""
    if type(value) in (int, float):
        return value
    text = inert(cell_text(value).replace("\r\n", "\n"), multiline=True)
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) else text


def _values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    import pyarrow as pa

    if column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())  # 0.9, not 0.8999999761581421
    try:
        return column.to_pylist()
    except (OverflowError, ValueError) as error:  # Python has no nanoseconds and no year past 9999
        if pa.types.is_timestamp(column.type) and column.type.unit == "ns":
            return [text and text.replace(" ", "T") for text in column.cast(pa.string()).to_pylist()]
        raise InputError(
            f"a value of type {column.type} cannot be shown; cast its column to VARCHAR"
        ) from error
