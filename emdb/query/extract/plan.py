"""What the fields mean. Only the language model reads their names."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from emdb.config.extract import PLAN_TOKENS
from emdb.query.extract import prompts
from emdb.query.extract.fields import Table
from emdb.query.extract.replies import Replies, json_array
from emdb.query.findings import Span
from emdb.text.files import storable

_NO_SPAN = Span(0.0, 0.0)


@dataclass(frozen=True)
class Plan:
    table: Table
    source: str  # a key of prompts.SOURCES
    subject: str  # what a row is, such as "task"


@dataclass(frozen=True)
class Attribute:
    """What a field holds of something that is seen."""

    kind: str  # a key of prompts.ATTRIBUTES
    question: str  # for the vision model


def plan_rows(replies: Replies, table: Table) -> Plan:
    [reply] = replies.to([(str(table), _NO_SPAN)], prompts.SOURCE, _schema(prompts.SOURCES), PLAN_TOKENS)
    source, subject = _texts(reply)
    return Plan(table, source, subject or table.fields[0].name)


def plan_attributes(replies: Replies, table: Table, subject: str) -> list[Attribute]:
    asked = [(prompts.attribute(subject, field), _NO_SPAN) for field in table.fields]
    written = map(_texts, replies.to(asked, prompts.ATTRIBUTE, _schema(prompts.ATTRIBUTES), PLAN_TOKENS))
    return [
        Attribute(kind, question or f"What is the {field.name} of the {subject}?")
        for field, (kind, question) in zip(table.fields, written, strict=True)
    ]


def _schema(kinds: Iterable[str]) -> dict[str, Any]:
    first = {"enum": list(kinds)}
    return {"type": "array", "prefixItems": [first], "items": {"type": "string"}, "maxItems": 2}


def _texts(reply: str) -> list[str]:
    """Two, of which those that the reply lacks are empty."""
    given = [storable(item).strip() for item in json_array(reply) or () if isinstance(item, str)]
    return [*given, "", ""][:2]
