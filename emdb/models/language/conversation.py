"""The messages of a conversation in which a model may call tools."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from emdb.errors import ModelError
from emdb.schemas.footage import Picture

Prompt = Sequence[str | Picture]  # one user turn, in order


class NoToolsError(ModelError):
    """The model's server or chat template has no tool calls."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


@dataclass(frozen=True)
class Call:
    call_id: str
    name: str  # as the model wrote it, so perhaps no tool's
    arguments: dict[str, Any] | None  # None where they were malformed
    # What the server needs back with the call, such as Gemini's thought signature.
    echo: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Turn:
    """The model's own message. Hand it back unchanged, with a Result for each of its calls."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    echo: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Result:
    """A tool's reply."""

    call: Call
    content: Prompt


Message = Prompt | Turn | Result


@dataclass(frozen=True)
class Primer:
    """Instructions and worked examples. A small model copies examples best when they are its own turns."""

    system: str = ""
    examples: tuple[tuple[str, str], ...] = ()  # what the user said, and the reply

    def before(self, prompt: Prompt) -> list[Message]:
        messages: list[Message] = []
        for said, reply in self.examples:
            messages += [[said], Turn(reply)]
        return [*messages, prompt]


NO_PRIMER = Primer()


def parts_of(message: Message) -> Prompt:
    """What a message shows the model. The model's own turns show it nothing."""
    if isinstance(message, Turn):
        return ()
    return message.content if isinstance(message, Result) else message
