"""Reads which label a server's reply chose, and how surely."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from emdb.config import models as config
from emdb.models.language.server.reply import Reply, Step
from emdb.models.language.thoughts import without_thought

_SPACE_SIGNS = "\u0120\u2581\u010a"  # some servers show a tokenizer's own signs for a space and a new line
_DECORATION = " \n*([\"'`.):]"
_BLANKS = re.compile(rf"[\s{_SPACE_SIGNS}]")
_END_TOKEN = re.compile(r"<.+>")
# "A man" and "I think" name no letter, but "A is" does.
_WORD = re.compile(r"\b(?![AI](?:'| (?!(?:is|as|because|since)\b)[a-z]))\w+\b")
_VERDICT = re.compile(
    r"\b(?:(?:answer|(?:best|correct|right) (?:choice|option))(?: is| would be|\W*:)"
    r"|I (?:pick|choose))\W*(?:option\W*)?\Z",
    re.I,
)
_CAMERA_WEARER = re.compile(r"C (?:(?:is|was) [a-z]+ing|(?!is\b)[a-z]+(?:s|ed))\b")  # "C" in EgoSchema's text


def label_weights(reply: Reply, labels: Sequence[str]) -> list[float] | None:
    """From log-probabilities where there are any, else from the text; None if it names no label."""
    text = without_thought(reply.text)
    named, place = _named(text, labels)
    step = _step_at(reply.steps, text, place)
    if step and (not named or _label_of(step.token, labels) == named):
        weights = dict.fromkeys(labels, 0.0)
        for token, logprob in step.candidates:
            if label := _label_of(token, labels):
                weights[label] += math.exp(min(logprob, 0.0))
        if sum(weights.values()) > 0:
            return list(weights.values())
    if not named:
        return None
    doubt = (1 - config.SERVER_TEXT_CONFIDENCE) / max(len(labels) - 1, 1)
    return [config.SERVER_TEXT_CONFIDENCE if label == named else doubt for label in labels]


def _named(text: str, labels: Sequence[str]) -> tuple[str | None, int]:
    """The label that the text calls its answer, else its first label, and the offset to score at."""
    start = len(text) - len(text.lstrip(_DECORATION))
    verdicts, mentions = [], []
    for word in _WORD.finditer(text):
        if label := _label_of(word[0], labels):
            if _VERDICT.search(text, 0, word.start()):
                verdicts.append((label, word.start()))
            elif word[0] == label or word.start() == start:
                mentions.append((label, word.start()))
    mentions.sort(key=lambda mention: bool(_CAMERA_WEARER.match(text, mention[1])))
    return next(iter(verdicts[-1:] + mentions), (None, start))


def _step_at(steps: Sequence[Step], text: str, place: int) -> Step | None:
    """The token that wrote `text[place]`. A thought's tokens may come first, so match from the end."""
    steps = list(steps)
    while steps and _END_TOKEN.fullmatch(steps[-1].token):
        steps.pop()
    tokens = [_BLANKS.sub("", step.token) for step in steps]
    written, wanted = "".join(tokens), _BLANKS.sub("", text)
    offset = len(_BLANKS.sub("", text[:place]))
    if written.endswith(wanted):
        offset += len(written) - len(wanted)
    elif not wanted.startswith(written):
        return None
    for step, token in zip(steps, tokens, strict=True):
        offset -= len(token)
        if offset < 0:
            return step
    return None


def _label_of(token: str, labels: Sequence[str]) -> str | None:
    word = token.strip(_DECORATION + _SPACE_SIGNS)
    return next(
        (label for label in labels if word == label or (label[1:] and word.lower() == label.lower())), None
    )
