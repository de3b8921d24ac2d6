"""The adapter: prompts to tokens, and tokens to replies."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from emdb.config import models as config
from emdb.models.language.calls import read_turn
from emdb.models.language.chat_format import in_words
from emdb.models.language.chat_template import ChatTemplate
from emdb.models.language.compact.engine import Reply, Request
from emdb.models.language.compact.runner import Runner, as_shares, label_pattern
from emdb.models.language.compact.vocabulary import Vocabulary
from emdb.models.language.conversation import NO_PRIMER, Message, Primer, Prompt, Tool, Turn
from emdb.models.language.fitting import ContextError, Fitter, Messages, thinned
from emdb.models.language.sentences import whole_sentences
from emdb.models.language.thoughts import visible_pieces, without_thought
from emdb.models.runtime import hub
from emdb.schemas.footage import Floats


class CompactModel:
    sees_pictures = False
    can_think = False  # a thought takes minutes on a CPU

    def __init__(self, name: str) -> None:
        self._name = name
        self._vocabulary = Vocabulary(name)
        self._template = ChatTemplate(name, self._vocabulary, sees_pictures=False)
        self._window_tokens = min(hub.settings(name)["max_position_embeddings"], config.COMPACT_WINDOW_TOKENS)
        self._runner = Runner(name, lambda: self._vocabulary.stops)

    def generate(
        self,
        prompts: Sequence[Prompt],
        max_tokens: int,
        on_text: Callable[[str], None] | None = None,
        *,
        think: bool = False,
        schema: Mapping[str, Any] | None = None,
        primer: Primer = NO_PRIMER,
    ) -> list[str]:
        show = visible_pieces(on_text) if on_text and len(prompts) == 1 else lambda _: None
        asked = (self._tokens(primer.before(prompt), max_tokens, primer.system) for prompt in prompts)
        replies = self._runner.run(
            [Request(tokens, max_tokens, schema) for tokens in asked],
            lambda reply: show(self._vocabulary.decode(reply.tokens).rstrip("\ufffd")),  # half a character
        )
        return [self._text(reply, max_tokens) for reply in replies]

    def choose(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> Floats:
        """The runtime tells only the chance of the token that it writes, so each label is written in turn."""
        forms = list(map(label_pattern, labels))
        rows = []
        for prompt in prompts:  # one at a time, so that each finds the prefix that they share in the cache
            tokens = self._tokens([prompt], 1)
            [best] = self._runner.run([Request(tokens, 1, pattern="|".join(forms))])
            written, chance = self._vocabulary.decode(best.tokens).lower(), math.exp(best.log_probs[0])
            if chance >= config.COMPACT_SURE_CHANCE:
                rest = (1 - chance) / max(len(labels) - 1, 1)
                rows.append([chance if label.lower().startswith(written) else rest for label in labels])
            else:
                replies = self._runner.engine().run([Request(tokens, 1, pattern=form) for form in forms])
                rows.append([math.exp(reply.log_probs[0]) for reply in replies])
        return as_shares(rows, labels)

    def converse(
        self,
        system: str,
        messages: Sequence[Message],
        tools: Sequence[Tool],
        max_tokens: int,
        *,
        may_call: bool = True,
    ) -> Turn:
        self._template.require_tools()
        offered = tools if may_call else ()
        [reply] = self._runner.run([Request(self._tokens(messages, max_tokens, system, offered), max_tokens)])
        turn = read_turn(Turn(without_thought(self._vocabulary.decode(reply.tokens))), tools, messages)
        return Turn(turn.text, turn.calls if offered else ())

    def _text(self, reply: Reply, max_tokens: int) -> str:
        text = without_thought(self._vocabulary.decode(reply.tokens))
        return whole_sentences(text) if len(reply.tokens) >= max_tokens else text

    def _tokens(
        self, messages: Messages, room_tokens: int, system: str = "", tools: Sequence[Tool] = ()
    ) -> list[int]:
        """Of as much of the conversation as the window holds."""

        def encode(fitted: Messages) -> list[int]:
            text = self._template.render(fitted if tools else in_words(fitted), system, tools)
            tokens = self._vocabulary.encode(text)
            if (needed := len(tokens) + room_tokens) > self._window_tokens:
                raise ContextError(
                    f"{self._name} reads {self._window_tokens} tokens and this needs {needed}. "
                    "Ask more briefly."
                )
            return tokens

        return Fitter().run(encode, thinned(messages, 0))
