"""Makes a request smaller until it fits a model's context."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeGuard, TypeVar

from emdb.config import models as config
from emdb.errors import ModelError
from emdb.models.language.conversation import Message, Prompt, Result, Turn, parts_of
from emdb.models.roles import Label
from emdb.schemas.footage import Picture

Outcome = TypeVar("Outcome")
Messages = Sequence[Message]

_CUT_MARK = " [...]\n"


class ContextError(ModelError):
    """A request does not fit the model's context."""


class Fitter:
    """Remembers the size that fitted, so that later requests do not overflow first."""

    def __init__(self) -> None:
        self.limit_tokens: int | None = None

    def run(self, send: Callable[[Messages], Outcome], messages: Messages, fixed_tokens: int = 0) -> Outcome:
        """`send` raises ContextError to be given less. `fixed_tokens` are those outside the messages."""
        limit_tokens = self.limit_tokens
        fitted = messages if limit_tokens is None else shrunk(messages, limit_tokens - fixed_tokens)
        while True:
            try:
                outcome = send(fitted)
            except ContextError:
                failed_tokens = size_tokens(fitted)
                target_tokens = int(failed_tokens * config.FIT_STEP)
                fitted = shrunk(messages, target_tokens)
                if size_tokens(fitted) >= failed_tokens:
                    raise
                limit_tokens = max(target_tokens, size_tokens(fitted)) + fixed_tokens
            else:
                if limit_tokens is not None:
                    self.limit_tokens = min(limit_tokens, self.limit_tokens or limit_tokens)
                return outcome


def pictures_in(messages: Messages) -> list[Picture]:
    return [part for message in messages for part in parts_of(message) if isinstance(part, Picture)]


def text_in(messages: Messages) -> str:
    return "".join(
        message.text + "".join(f" {call.name} {call.arguments}" for call in message.calls)
        if isinstance(message, Turn)
        else "".join(part for part in parts_of(message) if isinstance(part, str))
        for message in messages
    )


def text_tokens(text: str) -> int:
    """An estimate, for want of the model's tokenizer."""
    return -(-len(text.encode(errors="replace")) // config.BYTES_PER_TOKEN)


def size_tokens(messages: Messages) -> int:
    return text_tokens(text_in(messages)) + len(pictures_in(messages)) * config.FIT_PICTURE_TOKENS


def thinned(messages: Messages, most_pictures: int) -> list[Message]:
    """Keeps at most this many pictures, with their labels: newest round first, evenly spaced in a round."""
    rounds = [list(run) for _, run in groupby(messages, lambda message: isinstance(message, Turn))]
    kept: list[Message] = []
    for run in reversed(rounds):
        total = len(pictures_in(run))
        count = min(total, most_pictures)
        most_pictures -= count
        places = {(2 * index + 1) * total // (2 * count) for index in range(count)}
        keeps = iter([place in places for place in range(total)])
        kept[:0] = [_with_parts(message, _filter_pictures(parts_of(message), keeps)) for message in run]
    return kept


def shrunk(messages: Messages, limit_tokens: int) -> Messages:
    """As much as fits, or else the least that is worth sending: the question and one picture stay."""

    def largest_fitting(version: Callable[[int], Messages], sizes: range) -> Messages:
        fitting = bisect_right(sizes, limit_tokens, key=lambda size: size_tokens(version(size)))
        return version(sizes[max(fitting - 1, 0)])

    if size_tokens(messages) <= limit_tokens:
        return messages
    # With no picture at all, a narrator would make up what it saw.
    fewer = list(
        largest_fitting(lambda most: thinned(messages, most), range(1, len(pictures_in(messages)) + 2))
    )
    last_turn = max((place for place, message in enumerate(fewer) if isinstance(message, Turn)), default=0)
    for place, message in enumerate(fewer[:last_turn]):
        if isinstance(message, Result) and size_tokens(fewer) > limit_tokens:
            fewer[place] = _abridged(message)
    lengths = range(config.FIT_LEAST_CHARS, config.FIT_LEAST_CHARS + len(text_in(fewer)) + 1)
    return largest_fitting(lambda most_chars: _capped(fewer, most_chars), lengths)


def _filter_pictures(parts: Prompt, keeps: Iterator[bool]) -> Prompt:
    kept: list[str | Picture] = []
    for place, part in enumerate(parts):
        if isinstance(part, str) or next(keeps):
            kept.append(part)
        elif place and isinstance(parts[place - 1], Label):
            kept.pop()
    return kept


def _abridged(result: Result) -> Result:
    shown = [part for part in result.content if isinstance(part, Label | Picture)]
    text = "".join(part for part in result.content if _is_prose(part))
    return replace(result, content=[_cut(text, config.FIT_LEAST_CHARS), *shown])


def _capped(messages: Messages, most_chars: int) -> Messages:
    """Cuts every text but the question to `most_chars`, so that the longest lose most."""
    capped: list[Message] = []
    has_asked = False
    for message in messages:
        parts = list(parts_of(message))
        prose = [(place, part) for place, part in enumerate(parts) if _is_prose(part)]
        if not has_asked and not isinstance(message, Turn | Result):
            has_asked, prose = True, prose[:-1]
        for place, text in prose:
            parts[place] = _cut(text, most_chars)
        capped.append(_with_parts(message, parts))
    return capped


def _is_prose(part: str | Picture) -> TypeGuard[str]:
    return isinstance(part, str) and not isinstance(part, Label)


def _cut(text: str, most_chars: int) -> str:
    return text if len(text) <= most_chars else text[: most_chars - len(_CUT_MARK)] + _CUT_MARK


def _with_parts(message: Message, parts: Prompt) -> Message:
    if isinstance(message, Turn):
        return message
    return replace(message, content=parts) if isinstance(message, Result) else parts
