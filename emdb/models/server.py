"""A narrator, reasoner or answerer on an OpenAI-compatible server."""

from __future__ import annotations

import base64
import logging
import math
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import Any, TypeVar

import numpy as np

from emdb.config import models as config
from emdb.config.profiles import Server
from emdb.models.roles import Prompt
from emdb.models.sentences import whole_sentences
from emdb.models.server_client import Client, Reply
from emdb.schemas.footage import Floats, Picture

Result = TypeVar("Result")

_THINK, _THOUGHT = "<think>", "</think>"
_BYTES_PER_TOKEN = 3  # on the low side, for a server that does not count its tokens
_DECORATION = " \n*([\"'`.):]"

log = logging.getLogger(__name__)


class ServedModel:
    def __init__(self, server: Server) -> None:
        self._client = Client(server)
        self._server = server
        self.sees_pictures = server.max_images > 0
        self._thinking_tokens = 0
        self._warned = False

    def generate(
        self, prompts: Sequence[Prompt], max_tokens: int, on_text: Callable[[str], None] | None = None
    ) -> list[str]:
        stream = _visible_pieces(on_text) if on_text and len(prompts) == 1 else None

        def write(prompt: Prompt) -> str:
            reply = self._ask(prompt, max_tokens, logprobs=False, on_text=stream)
            text = _visible(reply.text)
            return whole_sentences(text) if reply.finish_reason == "length" else text

        return self._each(write, prompts)

    def choose(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> Floats:
        def weigh(prompt: Prompt) -> list[float]:
            reply = self._ask(prompt, config.SERVER_CHOICE_TOKENS, logprobs=True)
            return _from_logprobs(reply, labels) or _from_text(reply, labels) or self._undecided(labels)

        weights = np.array(self._each(weigh, prompts), np.float64).reshape(-1, len(labels))
        return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)

    def _each(self, run: Callable[[Prompt], Result], prompts: Sequence[Prompt]) -> list[Result]:
        if len(prompts) == 1:
            return [run(prompts[0])]
        with ThreadPoolExecutor(self._server.concurrency) as pool:
            return list(pool.map(run, prompts))  # the first failure cancels those not yet sent

    def _ask(self, prompt: Prompt, max_tokens: int, **options: Any) -> Reply:
        """A reply that either ended by itself or used all the tokens it was given."""
        allowed = max_tokens + self._thinking_tokens
        reply = self._client.complete(self._content(prompt), allowed, **options)
        if (reply.reasoned or _THINK in reply.text or _THOUGHT in reply.text) and allowed == max_tokens:
            self._thinking_tokens = config.SERVER_THINKING_TOKENS
            if reply.finish_reason == "length":
                return self._ask(prompt, max_tokens, **options)
        used = reply.tokens_used or len(reply.text.encode()) / _BYTES_PER_TOKEN
        if reply.finish_reason == "length" and used < allowed:
            raise self._client.error("cut its reply short. Give the model a longer context.")
        if reply.finish_reason in ("content_filter", "abort", "error"):
            raise self._client.error(f"stopped its reply ({reply.finish_reason}). Ask again, or see its log.")
        if not _visible(reply.text):
            raise self._client.error("sent an empty reply. Ask again, or choose another model.")
        return reply

    def _content(self, prompt: Prompt) -> str | list[dict[str, Any]]:
        """The turn's parts, with its pictures thinned evenly to the server's cap."""
        places = [place for place, part in enumerate(prompt) if isinstance(part, Picture)]
        count = min(len(places), self._server.max_images)
        kept = {places[(2 * index + 1) * len(places) // (2 * count)] for index in range(count)}
        parts = [part for place, part in enumerate(prompt) if isinstance(part, str) or place in kept]
        content: list[dict[str, Any]] = []
        for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
            if is_text:
                content.append({"type": "text", "text": "".join(map(str, run))})
            else:
                content += [_image_part(part) for part in run if isinstance(part, Picture)]
        return content if kept else "".join(part["text"] for part in content)

    def _undecided(self, labels: Sequence[str]) -> list[float]:
        if not self._warned:
            self._warned = True
            log.warning("%s named no option in a reply; all count as equal", self._server)
        return [1.0] * len(labels)


def _image_part(picture: Picture) -> dict[str, Any]:
    url = "data:image/jpeg;base64," + base64.b64encode(picture.jpeg).decode()
    return {"type": "image_url", "image_url": {"url": url}}


def _visible(text: str) -> str:
    """The text after any thinking. Some templates open the thought themselves, so only its end is seen."""
    after = text.rpartition(_THOUGHT)[2].strip()
    return "" if after.startswith(_THINK) or _THINK.startswith(after) else after


def _visible_pieces(on_text: Callable[[str], None]) -> Callable[[str], None]:
    shown = ""

    def show(so_far: str) -> None:
        nonlocal shown
        text = _visible(so_far)
        if shown.startswith(text):  # nothing new, or a second try that has not caught up
            return
        on_text(text[len(shown) :] if text.startswith(shown) else f"\n{text}")
        shown = text

    return show


def _label_of(token: str, labels: Sequence[str]) -> str | None:
    word = token.strip(_DECORATION + "\u0120\u2581")  # some servers show a tokenizer's own sign for a space
    return next(
        (label for label in labels if word == label or (label[1:] and word.lower() == label.lower())), None
    )


def _from_logprobs(reply: Reply, labels: Sequence[str]) -> list[float] | None:
    """The labels' probabilities where the reply names one, or else at its first word."""
    thought_ends = [place + 1 for place, (token, _) in enumerate(reply.choices) if _THOUGHT in token]
    if not thought_ends and _THOUGHT in reply.text:
        return None
    steps = [step for step in reply.choices[max(thought_ends, default=0) :] if step[0].strip(_DECORATION)]
    named = _named(_visible(reply.text), labels)
    at_label = [step for step in steps if _label_of(step[0], labels) == named] if named else steps
    weights = dict.fromkeys(labels, 0.0)
    for token, logprob in at_label[0][1] if at_label else []:
        if label := _label_of(token, labels):
            weights[label] += math.exp(min(logprob, 0.0))
    return list(weights.values()) if sum(weights.values()) > 0 else None


def _from_text(reply: Reply, labels: Sequence[str]) -> list[float] | None:
    if not (named := _named(_visible(reply.text), labels)):
        return None
    doubt = (1 - config.SERVER_TEXT_CONFIDENCE) / max(len(labels) - 1, 1)
    return [config.SERVER_TEXT_CONFIDENCE if label == named else doubt for label in labels]


def _named(text: str, labels: Sequence[str]) -> str | None:
    """The first label that the text names. "A man" and "I think" name no letter, but "A is" does."""
    for word in re.finditer(r"\b(?![AI](?:'| (?!is\b)[a-z]))\w+\b", text):
        label = _label_of(word[0], labels)
        if label and (word[0] == label or not text[: word.start()].strip(_DECORATION)):
            return label
    return None
