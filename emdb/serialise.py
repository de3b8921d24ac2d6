"""Results as values that `json.dumps` takes and that every JSON parser reads."""

from __future__ import annotations

import base64
import dataclasses
import datetime
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from emdb.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa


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


def column_names(table: pa.Table) -> list[str]:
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


def rows_of(table: pa.Table) -> list[dict[str, Any]]:
    """A row an object, keyed by `column_names`."""
    names = column_names(table)
    columns = [plain(_values(column)) for column in table.columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _values(column: pa.ChunkedArray) -> list[Any]:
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
