"""A narrator, reasoner or answerer on a server."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from emdb.config import models as config
from emdb.config.profiles import Server
from emdb.models.language.calls import read_turn
from emdb.models.language.chat_format import in_words
from emdb.models.language.conversation import NO_PRIMER, Message, Primer, Prompt, Tool, Turn
from emdb.models.language.fitting import Fitter, Messages, pictures_in, text_tokens, thinned
from emdb.models.language.sentences import whole_sentences
from emdb.models.language.server.choice import label_weights
from emdb.models.language.server.client import Client
from emdb.models.language.server.endpoint import Endpoint
from emdb.models.language.server.reply import Reply, Request
from emdb.models.language.server.truncation import TruncationCheck
from emdb.models.language.thoughts import has_thought, visible_pieces, without_thought
from emdb.schemas.footage import Floats

Outcome = TypeVar("Outcome")
OnText = Callable[[str], None] | None

_LEAST_BYTES_PER_TOKEN = 3  # on the low side, for a server that does not count its tokens

log = logging.getLogger(__name__)


class ServedModel:
    can_think = True

    def __init__(self, server: Server) -> None:
        self._endpoint = Endpoint(server)
        self._client = Client(self._endpoint)
        self._server = server
        self.sees_pictures = server.max_images > 0
        self._fitter = Fitter()
        self._truncation = TruncationCheck(self._client)
        self._thinking_tokens = 0
        self._warnings: set[str] = set()

    def generate(
        self,
        prompts: Sequence[Prompt],
        max_tokens: int,
        on_text: OnText = None,
        *,
        think: bool = False,
        schema: Mapping[str, Any] | None = None,
        primer: Primer = NO_PRIMER,
    ) -> list[str]:
        """The API has no common switch for `think`: the server decides, and any thought is given room."""
        stream = visible_pieces(on_text) if on_text and len(prompts) == 1 else None

        def write(prompt: Prompt) -> str:
            return _text(
                self._ask_for_text(Request(primer.before(prompt), max_tokens, primer.system), stream)
            )

        return self._map(write, prompts)

    def choose(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> Floats:
        def weigh(prompt: Prompt) -> list[float]:
            reply = self._ask_for_text(Request([prompt], config.SERVER_CHOICE_TOKENS, logprobs=True))
            if weights := label_weights(reply, labels):
                return weights
            self._warn_once("named no option in a reply; all count as equal")
            return [1.0] * len(labels)

        weights = np.array(self._map(weigh, prompts), np.float64).reshape(-1, len(labels))
        return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    def converse(
        self,
        system: str,
        messages: Sequence[Message],
        tools: Sequence[Tool],
        max_tokens: int,
        *,
        may_call: bool = True,
    ) -> Turn:
        def take_turn(offered: Sequence[Tool]) -> Turn:
            reply = self._ask(Request(messages, max_tokens, system, offered, may_call))
            turn = read_turn(
                Turn(without_thought(reply.text), tuple(reply.calls), reply.echo), tools, messages
            )
            return replace(turn, text=whole_sentences(turn.text)) if reply.ran_out_of_tokens else turn

        if tools:
            turn = take_turn(tools)
            if may_call or (turn.text and not turn.calls):
                return turn
        return replace(take_turn(()), calls=())  # Ollama ignores tool_choice, so the tools are taken away

    def _map(self, run: Callable[[Prompt], Outcome], prompts: Sequence[Prompt]) -> list[Outcome]:
        if len(prompts) == 1:
            return [run(prompts[0])]
        caller = copy_context()  # so that the pool's requests count in the caller's usage
        with ThreadPoolExecutor(self._server.concurrency) as pool:
            # The first failure cancels those not yet sent.
            return list(pool.map(lambda prompt: caller.copy().run(run, prompt), prompts))

    def _ask_for_text(self, request: Request, on_text: OnText = None) -> Reply:
        reply = self._ask(request, on_text)
        if not without_thought(reply.text):
            raise self._endpoint.error("sent an empty reply. Ask again, or choose another model.")
        return reply

    def _ask(self, request: Request, on_text: OnText = None) -> Reply:
        """A reply to as much of the request as the server can hold."""

        def send_whole(fitted: Request) -> Reply:
            reply = self._complete_with_thinking_room(fitted, on_text)
            if self._truncation.was_truncated(fitted, reply):
                raise self._endpoint.overflow("read only part of the request")
            return reply

        def send(messages: Messages) -> tuple[Reply, Messages]:
            fitted = replace(request, messages=messages if request.tools else in_words(messages))
            return self._client.with_enough_context(lambda: send_whole(fitted)), messages

        wanted = thinned(request.messages, self._server.max_images)
        reply, shown = self._fitter.run(send, wanted, text_tokens(request.preamble) + request.max_tokens)
        if shown is not wanted:
            shown_frames, wanted_frames = len(pictures_in(shown)), len(pictures_in(wanted))
            less = (
                f"{shown_frames} of {wanted_frames} frames" if shown_frames < wanted_frames else "less text"
            )
            self._warn_once(f"has too short a context, and was shown {less}; give it a longer one")
        if reply.was_interrupted:
            reason = self._endpoint.quote(reply.finish_reason)
            raise self._endpoint.error(f"stopped its reply ({reason}). Ask again, or see its log.")
        return reply

    def _complete_with_thinking_room(self, request: Request, on_text: OnText) -> Reply:
        """A reply that either ended by itself or used all the tokens it was given."""
        room_tokens = self._thinking_tokens
        while True:
            allowed_tokens = request.max_tokens + room_tokens
            reply = self._client.complete(replace(request, max_tokens=allowed_tokens), on_text)
            did_think = reply.reasoned or has_thought(reply.text)
            used_tokens = reply.reply_tokens or len(reply.text.encode()) / _LEAST_BYTES_PER_TOKEN
            is_cut = reply.ran_out_of_tokens
            is_cut_early = is_cut and used_tokens < allowed_tokens  # by hidden thinking, or the context limit
            if room_tokens and is_cut_early:
                raise self._endpoint.overflow("cut its reply short")
            if room_tokens or did_think:
                self._thinking_tokens = config.SERVER_THINKING_TOKENS
            lacked_room = is_cut_early or (is_cut and (did_think or not reply.text.strip()))
            if room_tokens or not lacked_room:
                return reply
            room_tokens = config.SERVER_THINKING_TOKENS

    def _warn_once(self, problem: str) -> None:
        if problem not in self._warnings:
            self._warnings.add(problem)
            log.warning("%s %s", self._server, problem)


def _text(reply: Reply) -> str:
    text = without_thought(reply.text)
    return whole_sentences(text) if reply.ran_out_of_tokens else text
