"""A request to a server and its reply, whichever API carries them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from emdb.models.language.chat_format import tool_entries
from emdb.models.language.conversation import Call, Message, Tool

# Servers' words for a reply that ended by itself, and for one that ran out of tokens.
_FINISHED = (
    "stop",
    "stop_sequence",
    "eos",
    "eos_token",
    "end_turn",
    "tool_calls",
    "tool_use",
    "function_call",
)
_OUT_OF_TOKENS = ("length", "model_length", "max_tokens", "max_output_tokens")


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    system: str = ""
    tools: Sequence[Tool] = ()
    may_call: bool = True
    logprobs: bool = False

    @property
    def preamble(self) -> str:
        """What the model reads besides the messages."""
        return self.system + (json.dumps(tool_entries(self.tools)) if self.tools else "")


class Step(NamedTuple):
    """A token of the reply, and the likeliest tokens in its place."""

    token: str
    candidates: list[tuple[str, float]]  # token, log-probability


@dataclass
class Reply:
    text: str = ""
    finish_reason: str = ""  # in lower case; empty until the reply ends
    prompt_tokens: int = 0  # 0 where the server does not say
    reply_tokens: int = 0  # likewise; with any thought
    reasoned: bool = False  # the server reported thinking apart from the text
    is_from_ollama: bool = False
    steps: list[Step] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    echo: dict[str, Any] = field(default_factory=dict)  # to be sent back with this turn

    @property
    def ran_out_of_tokens(self) -> bool:
        return self.finish_reason in _OUT_OF_TOKENS

    @property
    def was_interrupted(self) -> bool:
        """By a filter or a fault. An unknown reason counts, so that a cut text is never stored as whole."""
        return self.finish_reason not in ("", *_FINISHED, *_OUT_OF_TOKENS)

    def add_steps(self, logprobs: Sequence[Any] | None) -> None:
        for step in logprobs or []:
            candidates = [(entry.token, float(entry.logprob)) for entry in step.top_logprobs or [step]]
            self.steps.append(Step(step.token, candidates))
