"""Lays a conversation out in the message format that servers and chat templates share."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from emdb.models.language.conversation import Call, Message, Prompt, Result, Tool, Turn
from emdb.models.roles import Label
from emdb.schemas.footage import Picture

Entry = dict[str, Any]

_IN_WORDS = "No more tools can be called. Answer now, in words."
_AFTER_TOOLS = "I have read those results."


def tool_entries(tools: Sequence[Tool]) -> list[Entry]:
    return [{"type": "function", "function": asdict(tool)} for tool in tools]


def for_server(system: str, messages: Sequence[Message]) -> list[Entry]:
    entries = _entries(system, messages)
    for entry in entries:
        parts = entry["content"]
        if all(isinstance(part, str) for part in parts):
            entry["content"] = "".join(parts)
        else:
            entry["content"] = [_text(part) if isinstance(part, str) else _jpeg(part) for part in parts]
        for call in entry.get("tool_calls", ()):
            call["function"]["arguments"] = json.dumps(call["function"]["arguments"], ensure_ascii=False)
    return entries


def with_strict_turns(entries: Sequence[Entry]) -> list[Entry]:
    """With an assistant's turn wherever a user's follows a tool's, as Mistral's models require."""
    strict: list[Entry] = []
    for entry in entries:
        if entry["role"] == "user" and strict and strict[-1]["role"] == "tool":
            strict.append({"role": "assistant", "content": _AFTER_TOOLS})
        strict.append(entry)
    return strict


def for_ollama(system: str, messages: Sequence[Message]) -> list[Entry]:
    """Ollama puts a message's pictures before its text, so each part is a message, to keep their order."""
    entries: list[Entry] = []
    tool_names: dict[str, str] = {}
    for entry in _entries(system, messages):
        tool_names |= {call["id"]: call["function"]["name"] for call in entry.get("tool_calls", ())}
        entry["tool_name"] = tool_names.get(entry.pop("tool_call_id", ""))
        for part in entry.pop("content"):
            entries.append(entry | ({"content": part} if isinstance(part, str) else {"images": [part.jpeg]}))
    return entries


def for_template(system: str, messages: Sequence[Message], sees_pictures: bool) -> list[Entry]:
    """Pictures become placeholders, in the order of the messages."""
    entries = _entries(system, messages)
    for entry in entries:
        parts = entry["content"]
        if sees_pictures:
            entry["content"] = [_text(part) if isinstance(part, str) else {"type": "image"} for part in parts]
        else:
            entry["content"] = "".join(parts)
    return entries


def in_words(messages: Sequence[Message]) -> list[Message]:
    """A conversation with calls as one user turn, which leaves the model none to imitate."""
    if not any(isinstance(message, Turn) and message.calls for message in messages):
        return list(messages)
    parts: list[str | Picture] = []
    for message in messages:
        if isinstance(message, Turn):
            parts += [f"You said: {message.text}\n\n"] if message.text else []
        elif isinstance(message, Result):
            parts += [f"Evidence from {_described(message.call)}:\n", *message.content, "\n\n"]
        else:
            parts += [*message, "\n\n"]
    return [[*parts, _IN_WORDS]]


def _entries(system: str, messages: Sequence[Message]) -> list[Entry]:
    """Each entry's content is a Prompt. A tool's pictures go in a user turn, as most servers require."""
    entries: list[Entry] = [{"role": "system", "content": [system]}] if system else []
    for _, run in groupby(messages, lambda message: isinstance(message, Turn)):
        from_user: list[str | Picture] = []
        for message in run:
            if isinstance(message, Turn):
                entries.append(_assistant_entry(message))
            elif isinstance(message, Result):
                text, shown = _split_result(message.content)
                text = text or ("See the pictures below." if shown else "Nothing to show.")
                entries.append({"role": "tool", "tool_call_id": message.call.call_id, "content": [text]})
                from_user += [f"Pictures from {_described(message.call)}:\n", *shown, "\n"] if shown else []
            else:
                from_user += ["\n", *message] if from_user else message
        if from_user:
            entries.append({"role": "user", "content": _joined(from_user)})
    return entries


def _assistant_entry(turn: Turn) -> Entry:
    calls = [
        {
            **call.echo,
            "id": call.call_id,
            "type": "function",
            # Servers refuse a history that holds a nameless call or malformed arguments.
            "function": {"name": call.name or "unnamed", "arguments": call.arguments or {}},
        }
        for call in turn.calls
    ]
    text = turn.text or ("" if calls else "...")  # servers refuse an empty message too
    return {**turn.echo, "role": "assistant", "content": [text], **({"tool_calls": calls} if calls else {})}


def _split_result(content: Prompt) -> tuple[str, Prompt]:
    """A result's text, and its pictures with their labels."""
    text = "".join(part for part in content if isinstance(part, str) and not isinstance(part, Label))
    return text.strip(), [part for part in content if isinstance(part, Label | Picture)]


def _joined(parts: Prompt) -> Prompt:
    joined: list[str | Picture] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        alike = list(run)
        joined += ["".join(map(str, alike))] if is_text else alike
    return joined


def _described(call: Call) -> str:
    arguments = ", ".join(f"{name} {value}" for name, value in (call.arguments or {}).items())
    return f"{call.name} ({arguments})" if arguments else call.name


def _text(text: str) -> Entry:
    return {"type": "text", "text": text}


def _jpeg(picture: Picture) -> Entry:
    url = "data:image/jpeg;base64," + base64.b64encode(picture.jpeg).decode()
    return {"type": "image_url", "image_url": {"url": url}}
