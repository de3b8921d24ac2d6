"""The table that the user asks for, from a list of fields or a JSON Schema."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emdb.config import extract as config
from emdb.errors import InputError
from emdb.library.arguments import PathLike
from emdb.text.files import printable_name, read_text, storable

Value = str | int | float | bool | None
TYPES = ("string", "number", "integer", "boolean")
OWN_COLUMNS = ("video_id", "start_s", "end_s", "quote")
_SEPARATOR = re.compile(r"[,;\n\t\u3001\uff0c](?![^()]*\))")  # but not within brackets
_DESCRIBED = re.compile(r"([^:(]*)(?::(.*)|\((.*)\))?", re.DOTALL)
_MOST_REFERENCES = 10  # followed in a row; more is a circle


@dataclass(frozen=True)
class Field:
    name: str
    description: str = ""
    type: str = "string"  # one of TYPES
    choices: tuple[str, ...] = ()

    @property
    def is_judged(self) -> bool:
        """Whether its value is the model's judgement, and not words of the video."""
        return self.type == "boolean" or bool(self.choices)

    def __str__(self) -> str:
        form = "true or false" if self.type == "boolean" else " or ".join(self.choices)
        notes = "; ".join(filter(None, [self.description, form]))
        return f"{self.name} ({notes})" if notes else self.name


@dataclass(frozen=True)
class Table:
    fields: tuple[Field, ...]  # a row must have the first
    description: str = ""  # of a row

    def __str__(self) -> str:
        listed = ", ".join(map(str, self.fields))
        return f"{self.description}: {listed}" if self.description else listed


def read_table(fields: str | Iterable[str] | None, schema: PathLike | Mapping[str, Any] | None) -> Table:
    if (fields is None) == (schema is None):
        raise InputError('give either fields, such as "task, owner, due", or a schema')
    if fields is not None:
        named = _SEPARATOR.split(fields) if isinstance(fields, str) else list(fields)
        if not all(isinstance(text, str) for text in named):
            raise InputError('fields are names, such as "task, owner, due"')
        return _checked(Table(tuple(_typed_field(text.strip()) for text in named if text.strip())))
    if isinstance(schema, str | os.PathLike):
        return _checked(_from_schema(_load(Path(schema).expanduser())))
    return _checked(_from_schema(schema))


def _typed_field(text: str) -> Field:
    """From `name`, `name: description` or `name (description)`."""
    parts = _DESCRIBED.fullmatch(text)
    return _described(parts[1], parts[2] or parts[3] or "") if parts else Field(_tidy(text))


def _described(name: str, description: str) -> Field:
    name, description = _tidy(name).strip("\"'\u201c\u201d"), _tidy(description)
    return Field(name, type=description) if description in TYPES else Field(name, description)


def _load(path: Path) -> Any:
    try:
        return json.loads(read_text(path, config.MAX_SCHEMA_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{printable_name(path)} is not JSON (line {error.lineno}: {error.msg}); give a JSON Schema"
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{printable_name(path)} is too complex; give a JSON Schema of one row") from None


def _from_schema(root: Any) -> Table:
    """A schema of one row or of a list of rows, or else an object of names and descriptions."""
    if not isinstance(root, Mapping):
        raise InputError('a schema is a JSON object, such as {"properties": {"task": {"type": "string"}}}')
    if all(isinstance(text, str) for text in root.values()) and root.get("type") not in ("object", "array"):
        return Table(tuple(_described(name, text) for name, text in root.items()))
    row = _resolved(root, root)
    properties = row.get("properties")
    if isinstance(properties, Mapping) and len(properties) == 1:  # a list of rows is often wrapped
        only = _resolved(next(iter(properties.values())), root)
        row = only if "properties" in _resolved(only.get("items"), root) else row
    if "items" in row:
        row = {"description": row.get("description"), **_resolved(row["items"], root)}
    if not isinstance(properties := row.get("properties"), Mapping):
        raise InputError('the schema has no "properties"; list the fields of one row there')
    fields = (_schema_field(_tidy(name), _resolved(own, root)) for name, own in properties.items())
    return Table(tuple(fields), _tidy(row.get("description") or "").rstrip("."))


def _resolved(node: Any, root: Mapping[str, Any]) -> Mapping[str, Any]:
    """With a reference within the file followed, and "this or null" as this."""
    for _ in range(_MOST_REFERENCES):
        if not isinstance(node, Mapping):
            return {"description": node} if isinstance(node, str) else {}
        own = {key: value for key, value in node.items() if key not in ("$ref", "anyOf", "oneOf", "allOf")}
        options = node.get("anyOf") or node.get("oneOf") or node.get("allOf")
        if "$ref" in node:
            start, *steps = str(node["$ref"]).split("/")
            target: Any = root if start == "#" else None
            for step in steps:
                target = target.get(step) if isinstance(target, Mapping) else None
        elif isinstance(options, list):
            target = next((option for option in options if option != {"type": "null"}), None)
        else:
            return node
        if not isinstance(target, Mapping):
            break
        node = {**target, **own}
    raise InputError("a $ref or anyOf in the schema leads to nothing in the same file; write the field out")


def _schema_field(name: str, node: Mapping[str, Any]) -> Field:
    given = node.get("type", "string")
    types = [kind for kind in (given if isinstance(given, list) else [given]) if kind != "null"]
    if not types or any(kind not in TYPES for kind in types):
        raise InputError(f"the field {name!r:.70} has the type {given!r:.40}; use one of {', '.join(TYPES)}")
    kind, listed = types[0] if len(types) == 1 else "string", node.get("enum")
    choices = tuple(_tidy(one) for one in listed if one is not None) if isinstance(listed, list) else ()
    return Field(name, _tidy(node.get("description") or ""), kind, choices)


def _checked(table: Table) -> Table:
    if not 0 < len(table.fields) <= config.MAX_FIELDS:
        raise InputError(f"give 1 to {config.MAX_FIELDS} fields, not {len(table.fields):,}")
    taken: set[str] = set()
    for field in table.fields:
        name = field.name
        if not 0 < len(name) <= config.MAX_NAME_CHARS or any(unicodedata.category(c) == "Cc" for c in name):
            raise InputError(
                f"{name!r:.70} is not a field's name; give 1 to {config.MAX_NAME_CHARS} printable characters"
            )
        if name.lower() in OWN_COLUMNS:
            raise InputError(f"every row has the column {name.lower()} already; give the field another name")
        if name.lower() in taken:
            raise InputError(f"the field {name!r} is named twice")
        taken.add(name.lower())
    notes = [table.description, *(str(field).removeprefix(field.name) for field in table.fields)]
    if max(map(len, notes)) > config.MAX_DESCRIPTION_CHARS:
        raise InputError(f"a description is over {config.MAX_DESCRIPTION_CHARS} characters; shorten it")
    return table


def _tidy(text: object) -> str:
    return " ".join(unicodedata.normalize("NFC", storable(str(text))).split())
