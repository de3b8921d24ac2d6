"""Extracted rows, and the Arrow table that they make."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from emdb.query.extract.fields import Field, Table, Value
from emdb.query.findings import Span
from emdb.text.files import storable
from emdb.text.numbers import numbers_in
from emdb.text.words import letters

_ARROW_TYPES = {"string": pa.string(), "number": pa.float64(), "integer": pa.int64(), "boolean": pa.bool_()}
# What models write in place of null, and words that name nobody.
_NOTHING = {
    *("null", "none", "na", "unknown", "unspecified", "notspecified", "notmentioned", "notgiven"),
    *("i", "we", "you", "me", "he", "she", "they", "someone", "somebody"),
}
_DECIMAL_COMMA = ("de", "es", "fr", "it", "nl", "pt")  # languages that write 2.500 for 2,500
_MINUS = re.compile(r"(?<!\w)[-\u2212][^\w\s]?\d|\b(?:minus|negative)\b", re.IGNORECASE)
_FRACTION = re.compile(
    r"\b(?:half|quarters?|thirds|dozens?)\b", re.IGNORECASE
)  # which `numbers_in` passes over
_SCALES = {r"[kK]": "thousand", r"M|mn": "million", r"B|bn": "billion"}


@dataclass(frozen=True)
class Row:
    span: Span
    values: tuple[Value, ...]  # one for each field
    quote: str = ""  # empty for something that is only seen


def typed(field: Field, given: object, language: str | None = None) -> Value:
    """A model's value as the field's type; None if it is not one."""
    if not isinstance(given, str | int | float):
        return None
    text = " ".join(storable(str(given)).split())
    if field.type == "boolean":
        return {"true": True, "yes": True, "false": False, "no": False}.get(letters(text))
    if field.choices:
        text = next((choice for choice in field.choices if choice.casefold() == text.casefold()), "")
    elif not letters(text) or letters(text) in _NOTHING:
        return None
    return (text or None) if field.type == "string" else _number(text, field.type == "integer", language)


def _number(text: str, is_whole: bool, language: str | None) -> int | float | None:
    """The only number in the text, however it is written."""
    grouping = "." if language in _DECIMAL_COMMA else ","
    text = re.sub(rf"(?<=\d)[{grouping}](?=\d{{3}}(?!\d))", "", text)
    for short, scale in _SCALES.items():
        text = re.sub(rf"(?<=\d) ?(?:{short})\b", f" {scale}", text)
    text = re.sub(r"(?<![\w.])\.(?=\d)", "0.", text)
    # Zeros, so that three decimals are not taken for thousands. Then a space, as in "40GB".
    text = re.sub(r"(?<=\d)[.,](\d+)", r".\g<1>000", text)
    found = numbers_in(re.sub(r"(?<=\d)(?!st|nd|rd|th)(?=[^\W\d_])", " ", text))
    if len(found) != 1 or len(found[0].figures) > 2 or re.search(r"\d:\d", text) or _FRACTION.search(text):
        return None
    number = float(".".join(found[0].figures)) * (-1 if _MINUS.search(text) else 1)
    if not math.isfinite(number) or (is_whole and (not number.is_integer() or abs(number) > 2**53)):
        return None
    return int(number) if is_whole else number


def as_arrow(table: Table, rows: Iterable[tuple[str, Row]]) -> pa.Table:
    """Each row comes with its video's id."""
    schema = pa.schema(
        {
            "video_id": pa.string(),
            "start_s": pa.float64(),
            "end_s": pa.float64(),
            **{field.name: _ARROW_TYPES[field.type] for field in table.fields},
            "quote": pa.string(),
        }
    )
    cells = (
        (video_id, *(round(time_s, 3) for time_s in row.span), *row.values, row.quote or None)
        for video_id, row in rows
    )
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in cells], schema)
