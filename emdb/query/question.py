"""A question as the user asked it, checked against the limits."""

from __future__ import annotations

import math
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

from emdb.config.limits import MAX_OPTIONS, MAX_QUESTION_CHARS
from emdb.errors import InputError

LETTERS = string.ascii_uppercase


@dataclass(frozen=True)
class Question:
    text: str
    options: tuple[str, ...] = ()
    start_s: float = 0.0
    end_s: float = math.inf

    @classmethod
    def checked(
        cls, text: str, options: Sequence[str], start_s: float | None, end_s: float | None
    ) -> Question:
        if isinstance(options, str) or len(options) == 1:
            raise InputError("give at least two options, or none for an open answer")
        if len(options) > MAX_OPTIONS:
            raise InputError(f"{len(options)} options are too many; the limit is {MAX_OPTIONS}")
        check_length(text + "".join(options))
        question = cls(
            tidy(text, "the question"),
            _unlettered([tidy(option, "an option") for option in options]),
            start_s or 0.0,
            math.inf if end_s is None else end_s,
        )
        if not 0 <= question.start_s <= question.end_s or math.isinf(question.start_s):
            raise InputError("the span must start at 0 or later, and end after it starts")
        return question


def check_length(text: str) -> None:
    if len(text) > MAX_QUESTION_CHARS:
        raise InputError(f"{len(text):,} characters are too many; the limit is {MAX_QUESTION_CHARS:,}")


def tidy(text: str, what: str) -> str:
    """On one line, and without the stray surrogates that a terminal in another encoding leaves."""
    tidied = " ".join(text.encode(errors="replace").decode().split())
    if not tidied:
        raise InputError(f"{what} is empty")
    return tidied


def _unlettered(options: list[str]) -> tuple[str, ...]:
    """Drop "A." and "(B)" where the user lettered every option, since options get shuffled."""
    matches = [
        re.fullmatch(rf"\(?{letter}[.):] *(.+)", option, re.IGNORECASE)
        for letter, option in zip(LETTERS, options, strict=False)
    ]
    return tuple(match[1] for match in matches if match) if all(matches) else tuple(options)
