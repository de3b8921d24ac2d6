"""The model's first turn: what kind of answer the question wants, and what to look for."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace

from emdb.config import ask as config
from emdb.models.roles import LanguageModel
from emdb.query.ask import prompts
from emdb.query.question import Question
from emdb.text.words import content_words, missing_words

# An array, not an object with named fields: a token written costs a CPU as much as ten read.
_SCHEMA = {
    "type": "array",
    "prefixItems": [{"enum": list(prompts.KINDS)}],
    "items": {"type": "string"},
    "maxItems": config.PLAN_TEXTS + 1,
}


@dataclass(frozen=True)
class Plan:
    kind: str  # a key of prompts.KINDS
    texts: tuple[str, ...]  # what to look for, and then a question about it or more things; never none

    @property
    def subject(self) -> str:
        return self.texts[0]

    @property
    def question(self) -> str:
        """For the vision model, where the user's own would not do."""
        return next((text for text in self.texts[1:] if text.endswith("?")), "")

    def __str__(self) -> str:
        return f"{self.kind}({', '.join(map(repr, self.texts))})"


def standing_alone(model: LanguageModel, question: Question) -> Question:
    """A follow-up as a whole question. Shown its earlier answer, a small model gives that again."""
    if not question.after:
        return question
    asked = [prompts.follow_up(question.after, question.text)]
    [text] = model.generate(asked, config.PLAN_TOKENS, primer=prompts.RESOLVING)
    # Where nothing was added, the model may have failed, so the earlier turn stays with the question.
    is_new = missing_words(content_words(text), question.text)
    return replace(question, text=" ".join(text.split()), after=None) if is_new else question


def make_plan(model: LanguageModel, question: Question) -> Plan:
    asked = [prompts.plan(question)]
    [reply] = model.generate(asked, config.PLAN_TOKENS, schema=_SCHEMA, primer=prompts.PLANNING)
    return read_plan(reply, question)


def read_plan(reply: str, question: Question) -> Plan:
    """A reply that is no plan becomes a search for the question itself."""
    try:
        kind, *given = json.JSONDecoder().raw_decode(reply, max(reply.find("["), 0))[0]
    except (ValueError, TypeError, RecursionError):
        kind, given = "", []
    if not isinstance(kind, str) or kind not in prompts.KINDS:
        return Plan("fact", (question.text,))
    texts = (
        " ".join(text.encode(errors="replace").decode().split()) for text in given if isinstance(text, str)
    )
    return Plan(kind, tuple(filter(None, texts))[: config.PLAN_TEXTS] or (question.text,))
