"""Writes a conversation as a local model's own chat template lays it out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from emdb.errors import ModelError
from emdb.models.language.chat_format import for_template, tool_entries
from emdb.models.language.conversation import Message, NoToolsError, Tool
from emdb.models.language.thoughts import open_thought

_TRIAL_TURN = [["Hello."]]
_TRIAL_TOOL = Tool("trial_tool", "Does nothing.", {"type": "object", "properties": {}})


class ChatTemplate:
    def __init__(self, name: str, processor: Any, sees_pictures: bool) -> None:
        if not processor.chat_template:
            raise ModelError(f"{name} has no chat template. Choose an instruction-tuned model.")
        self._name = name
        self._processor = processor
        self._sees_pictures = sees_pictures
        tokenizer = processor.tokenizer if sees_pictures else processor
        markers = [token for token in tokenizer.get_added_vocab() if token.strip()[1:]]
        self._marker = re.compile("|".join(map(re.escape, markers)) or "(?!)")

    @cached_property
    def can_think(self) -> bool:
        return self.render(_TRIAL_TURN, think=True) != self.render(_TRIAL_TURN)

    @cached_property
    def thought_opening(self) -> str:
        """The tag that opens a thought, if the template writes it for the model."""
        return open_thought(self.render(_TRIAL_TURN, think=True))[0]

    def require_tools(self) -> None:
        # A template without tool support silently ignores them.
        if _TRIAL_TOOL.name not in self.render(_TRIAL_TURN, tools=[_TRIAL_TOOL]):
            raise NoToolsError(f"The chat template of {self._name} has no tool calls. Choose another model.")

    def render(
        self,
        messages: Sequence[Message],
        system: str = "",
        tools: Sequence[Tool] = (),
        think: bool = False,
    ) -> str:
        try:
            text = self._processor.apply_chat_template(
                self._inert(for_template(system, messages, self._sees_pictures)),
                tools=tool_entries(tools) or None,
                add_generation_prompt=True,
                tokenize=False,
                enable_thinking=think,
            )
        except Exception as error:  # a template is a program, and can raise anything
            kind, cause = NoToolsError if tools else ModelError, " ".join(str(error).split())[:200]
            raise kind(
                f"The chat template of {self._name} refuses this ({cause}). Choose another model."
            ) from error
        closing = open_thought(text)[1]
        return f"{text}\n{closing}\n\n" if closing and not think else text  # some templates have no switch

    def _inert(self, value: Any) -> Any:
        """Breaks special tokens with a space, so that `<|im_end|>` in a subtitle stays plain text."""
        if isinstance(value, str):
            return self._marker.sub(lambda found: f"{found[0][0]} {found[0][1:]}", value)
        if isinstance(value, dict):
            return {self._inert(key): self._inert(item) for key, item in value.items()}
        return [self._inert(item) for item in value] if isinstance(value, list) else value
