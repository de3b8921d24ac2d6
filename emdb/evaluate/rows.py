"""The rows of a benchmark file, with errors that say which row lacks what."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emdb.config.limits import MAX_LIST_BYTES
from emdb.errors import InputError
from emdb.text.files import read_text

_NOT_SPACE = re.compile(r"\S")


@dataclass(frozen=True)
class Row:
    place: str  # such as "questions.jsonl, row 3"
    fields: dict[str, Any]

    @classmethod
    def of(cls, place: str, value: object) -> Row:
        if not isinstance(value, dict):
            raise InputError(f"{place} is not an object with named fields; check the file and its format")
        return cls(place, value)

    def text(self, name: str) -> str:
        if self.fields.get(name) is None:
            raise self._lacks(repr(name))
        return self.optional(name)

    def optional(self, name: str) -> str:
        return self._as_text(name, self.fields.get(name))

    def texts(self, name: str) -> tuple[str, ...]:
        """A field that holds one value, a list of them, or none."""
        value = self.fields.get(name)
        texts = (self._as_text(name, item) for item in (value if isinstance(value, list) else [value]))
        return tuple(text for text in texts if text)

    def numbered(self, prefix: str, first: int) -> tuple[str, ...]:
        """The values of consecutively numbered fields, such as `answer_1`, `answer_2`, ..."""
        texts = [self.text(f"{prefix}{first}")]
        while self.fields.get(name := f"{prefix}{first + len(texts)}") is not None:
            texts.append(self.text(name))
        return tuple(texts)

    def values(self, name: str) -> list[Any]:
        if not isinstance(value := self.fields.get(name), list):
            raise self._lacks(f"list {name!r}")
        return value

    def rows(self, name: str) -> Iterator[Row]:
        for number, value in enumerate(self.values(name), start=1):
            yield Row.of(f"{self.place}, question {number}", value)

    def _as_text(self, name: str, value: object) -> str:
        if isinstance(value, dict | list):
            raise InputError(f"{self.place}: {name!r} should be text or a number")
        if isinstance(value, float) and value.is_integer():  # data frames save the id 7 as 7.0
            value = int(value)
        return "" if value is None else str(value).strip()

    def _lacks(self, what: str) -> InputError:
        return InputError(f"{self.place} has no {what}; check the file and its format")


def json_rows(file: Path) -> Iterator[Row]:
    """The objects of a JSON array or of JSON Lines; people convert between the two."""
    text = read_text(file, MAX_LIST_BYTES)
    decoder = json.JSONDecoder()
    values: list[Any] = []
    position = 0
    while start := _NOT_SPACE.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file} is not valid JSON: {error}") from error
        values.extend(value if isinstance(value, list) else [value])
    return _numbered(file, values)


def parquet_rows(file: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with file.open("rb") as stream:
            parquet = pq.ParquetFile(stream)
            groups = map(parquet.metadata.row_group, range(parquet.metadata.num_row_groups))
            if sum(group.total_byte_size for group in groups) > MAX_LIST_BYTES:
                raise InputError(f"{file} holds more than the limit of {MAX_LIST_BYTES // 2**20} MiB")
            return _numbered(file, parquet.read().to_pylist())
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"cannot read {file} as Parquet: {getattr(error, 'strerror', '') or error}"
        ) from error


def _numbered(file: Path, values: list[Any]) -> Iterator[Row]:
    return (Row.of(f"{file}, row {number}", value) for number, value in enumerate(values, start=1))
