"""Answers that are times, counts of times and order. The index knows those better than any model."""

from __future__ import annotations

from collections.abc import Sequence

from emdb.config import ask as config
from emdb.query.findings import Finding
from emdb.query.inquiry import Draft, Inquiry
from emdb.query.properties import Form
from emdb.query.quotes import quoted, with_quote
from emdb.query.tools.recall import recall
from emdb.text.timecodes import format_span, format_time


def whereabouts(inquiry: Inquiry, found: Sequence[Finding]) -> Draft:
    plan = inquiry.plan
    cited = [with_quote(one, plan.subject) if one.is_words else one for one in found]
    lead = cited[0]
    account = quoted(lead.quote)
    if not lead.is_words and lead.log_odds >= 0 and inquiry.memories:
        account = recall(inquiry.memories, [lead], plan.question.span)[0].narrative
    opening = "Yes, at" if plan.form is Form.WHETHER else "At"
    margin = lead.rank - max((one.rank for one in cited[1:]), default=lead.rank - config.HIT_MARGIN)
    text = f"{opening} {_place(inquiry, lead)}. {account}".strip()
    return Draft(text, "placed", tuple(cited), lead.log_odds, min(margin, config.HIT_MARGIN))


def every_time(inquiry: Inquiry, found: Sequence[Finding]) -> Draft:
    shown = [
        with_quote(one, inquiry.plan.subject) if one.is_words else one for one in found if one.log_odds >= 0
    ]
    if not shown:
        nearest = sorted(found, key=lambda one: -one.log_odds)[:2]
        return Draft("", "counted", tuple(nearest), nearest[0].log_odds)
    cited = shown[: config.MAX_OCCURRENCES]
    times = {1: "Once", 2: "Twice"}.get(len(shown), f"{len(shown)} times")
    rest = f", and {len(shown) - len(cited)} more" if len(shown) > len(cited) else ""
    text = f"{times}: {', '.join(_place(inquiry, one) for one in cited)}{rest}."
    if len({one.footage.video.video_id for one in shown}) >= config.VIDEOS_LISTED:
        text += " Only the likeliest videos were searched; narrow the question with a filter."
    support = max(one.log_odds for one in shown)
    return Draft(text, "counted", tuple(cited), support, min(one.log_odds for one in shown))


def ranking(inquiry: Inquiry, found: Sequence[Finding]) -> Draft:
    """Which of some things comes first or last. With one of them not found, that cannot be said."""
    assert inquiry.plan.contest
    by = inquiry.plan.contest.by
    cited = [with_quote(one, one.subject) if one.is_words else one for one in found]
    winner, *others = sorted(cited, key=lambda one: (one.span.start_s, one.time_s), reverse=by == "last")
    rest = ", ".join(f"{quoted(one.subject)} is at {format_time(one.span.start_s)}" for one in others)
    text = f"{quoted(winner.subject)} comes {by}, at {format_time(winner.span.start_s)}; {rest}."
    apart = -config.HIT_MARGIN if winner.meets(others[0]) else 0.0
    return Draft(text, "ranked", (winner, *others), min(one.log_odds for one in cited), apart)


def _place(inquiry: Inquiry, one: Finding) -> str:
    return format_span(*one.span) + ("" if inquiry.footage else f" in {one.footage.video.video_id}")
