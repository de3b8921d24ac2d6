"""Reads a model's tool calls, whether a server parsed them or they arrive as text."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from emdb.models.language.conversation import Call, Message, Tool, Turn

_TAGGED = re.compile(
    r"(?:<tool_call>|\[TOOL_CALLS\])(.*?)(?:</tool_call>|(?=<tool_call>|\[TOOL_CALLS\])|\Z)", re.S
)
_FENCED = re.compile(r"```(?:json)?(.*)```", re.S)
_FUNCTION = re.compile(r"\s*<function=([\w.-]+)>(.*?)(</function>|\Z)", re.S)  # Qwen3.5 and Qwen3-Coder
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>(.*?)</parameter>", re.S)
_NAME_FIRST = re.compile(r"\s*([\w.-]+)(?:\[ARGS\])?(\{.*)", re.S)  # Mistral
_NAME = re.compile(r"""["']name["']\s*:\s*["']([\w.-]+)""")


def read_turn(turn: Turn, tools: Sequence[Tool], earlier: Sequence[Message]) -> Turn:
    """Parses the tool calls out of the turn's text, and gives each call a unique id."""
    text, written = _split(turn.text, {tool.name: tool for tool in tools})
    taken = {call.call_id for message in earlier if isinstance(message, Turn) for call in message.calls}
    spare_ids = (f"call{number:05}" for number in count(1))  # Mistral insists on nine letters and digits
    calls = []
    for call in turn.calls or written:
        while not call.call_id or call.call_id in taken:
            call = replace(call, call_id=next(spare_ids))
        taken.add(call.call_id)
        calls.append(call)
    return replace(turn, text=text, calls=tuple(calls))


def read_arguments(given: object) -> dict[str, Any] | None:
    """Arguments from an object or its JSON; None where they are neither."""
    if given is None or given == "":
        return {}
    for _ in range(2):  # some models encode them twice
        given = _from_json(given) if isinstance(given, str) else given
    try:
        json.dumps(given, allow_nan=False, ensure_ascii=False).encode()  # or they could not be sent back
    except (ValueError, RecursionError):
        return None
    return given if isinstance(given, dict) else None


def _split(text: str, tools: dict[str, Tool]) -> tuple[str, list[Call]]:
    if bodies := _TAGGED.findall(text):
        return _TAGGED.sub("", text).strip(), [call for body in bodies for call in _calls_in(body, tools)]
    fenced = _FENCED.fullmatch(text)
    bare = fenced[1].strip() if fenced else text
    # With no tag, only a tool's name tells a call from an answer in JSON.
    calls = _calls_in(bare, tools) if bare.startswith(("{", "[{", "[\n", "<function=")) else []
    return ("", calls) if any(call.name in tools for call in calls) else (text, [])


def _calls_in(body: str, tools: dict[str, Tool]) -> list[Call]:
    if function := _FUNCTION.match(body):
        name, inside, closed = function.groups()
        return [Call("", name, _parameters(inside.strip(), tools.get(name)) if closed else None)]
    if named := _NAME_FIRST.match(body):
        return [Call("", named[1], read_arguments(named[2]))]
    parsed = _from_json(body)
    entries = parsed if isinstance(parsed, list) else [parsed]
    if all(isinstance(entry, dict) and isinstance(entry.get("name"), str) for entry in entries):
        return [
            Call("", entry["name"], read_arguments(entry.get("arguments", entry.get("parameters"))))
            for entry in entries
        ]
    named = _NAME.search(body)
    return [Call("", named[1] if named else "", None)]


def _parameters(inside: str, tool: Tool | None) -> dict[str, Any] | None:
    if not (pairs := _PARAMETER.findall(inside)):
        return read_arguments(inside)
    schemas = tool.parameters.get("properties", {}) if tool else {}
    arguments = {}
    for name, text in pairs:
        value = None if schemas.get(name, {}).get("type") == "string" else _from_json(text)
        arguments[name] = text.strip() if value is None else value
    return read_arguments(arguments)


def _from_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
