"""Answers that the answerer writes, from frames and notes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from emdb.config import ask as config
from emdb.query import prompts
from emdb.query.answer.briefing import brief
from emdb.query.findings import Finding
from emdb.query.inquiry import Draft, Inquiry
from emdb.query.odds import logit
from emdb.query.properties import Reach
from emdb.query.quotes import with_quote
from emdb.text.words import coverage


def write(inquiry: Inquiry, found: Sequence[Finding]) -> Draft:
    plan, answerer, is_small = inquiry.plan, inquiry.library.models.answerer, inquiry.is_small
    support = found[0].log_odds - config.LOOSE_FIT
    if is_small and support < 0:  # it would answer whatever it was shown
        return Draft("", "seen", tuple(found), support)
    briefing = brief(inquiry, found)
    is_long = plan.reach is not Reach.ONE or plan.about_cause
    asked = prompts.open_question(plan.in_context, is_small=is_small, is_long=is_long)
    tokens = inquiry.budget.reply_tokens // (2 if is_small and not is_long else 1)
    [text] = answerer.generate([[*briefing.context, asked]], tokens, inquiry.on_text)
    draft = Draft(text, "seen", tuple(found), support, frames=briefing.frames, is_streamed=True)
    if prompts.NOT_COVERED.rstrip(".") in text:
        return replace(draft, cited=tuple(found[:2]), support=config.REFUSED_FIT, is_refusal=True)
    checked = [*briefing.context, prompts.is_supported(plan.question.text, text)]
    certainty = logit(float(answerer.choose([checked], prompts.YES_NO)[0, 0]))
    if is_small:
        return replace(draft, certainty=certainty)
    cited = _drawn_on(found, plan.query, text) if certainty >= 0 else tuple(found[:2])
    return replace(draft, basis="written", cited=cited, support=certainty)


def _drawn_on(found: Sequence[Finding], question: str, answer: str) -> tuple[Finding, ...]:
    """The passages that the answer echoes, and the best pictures: a capable model is shown more."""
    shares = {one: coverage(answer, one.text) for one in found if one.is_words}
    echoed = [
        one for one in sorted(shares, key=lambda one: -shares[one]) if shares[one] >= config.ECHOED_SHARE
    ]
    seen = [one for one in found if not one.is_words]
    cited = [
        *(with_quote(one, question, answer) for one in echoed[: config.CITED_EACH]),
        *seen[: config.CITED_EACH],
    ]
    return tuple(cited or found[:1])
