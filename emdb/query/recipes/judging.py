"""Whether candidates show the subject, and which are worth a model's look."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from emdb.config import ask as config
from emdb.query import prompts
from emdb.query.familiar import familiar
from emdb.query.findings import Finding
from emdb.query.inquiry import Inquiry
from emdb.query.odds import logit, sigmoid
from emdb.query.pages import is_page
from emdb.query.properties import Form
from emdb.text.timecodes import format_span


def judge_in_turn(inquiry: Inquiry, candidates: Sequence[Finding]) -> list[Finding]:
    """Those that show the subject, best first, with its other moments in that place. If none, the nearest."""
    leads = list({one.footage: one for one in reversed(candidates)}.values())  # so no video fills every place
    judged: list[Finding] = []
    for one in sorted(candidates, key=lambda one: one not in leads):
        if len(judged) < inquiry.budget.rounds and _is_worth_judging(one, judged):
            judged.append(judge(inquiry, one))
    judged.sort(key=lambda one: -(one.log_odds + config.LEAN_WEIGHT * one.lean * (one.lean > 0)))
    kept = [one for one in judged if sigmoid(one.log_odds) >= config.ENOUGH_CHANCE] or judged[:2]
    # Frames of another scene mislead a small answerer, where a second passage does not.
    firsts = {one.footage: one for one in reversed(kept)}
    kept = [one for one in kept if one.is_words or one is firsts[one.footage] or not inquiry.is_small]
    if kept and not kept[0].is_words and inquiry.plan.form is not Form.TIME:
        rivals = (one for one in candidates if not any(one.meets(other) for other in kept))
        kept += [one for one in rivals if _is_same_place(one, kept[0])][: inquiry.budget.frames // 3]
    return kept


def judge(inquiry: Inquiry, one: Finding) -> Finding:
    """The embedder's score alone barely tells a thing that is there from one that is not."""
    is_beyond_it = inquiry.is_small and not inquiry.plan.is_english
    # Of a page, a small model says yes to anything on its subject.
    if one.is_words or is_beyond_it or not one.footage.video.has_picture or is_page(inquiry.library, one):
        one = one.unseen()
    else:
        library = inquiry.library
        asked = prompts.is_shown(
            library.pictures(one.footage, [familiar(inquiry, one, one.peak)]), one.subject
        )
        yes = float(library.models.looker.choose([asked], prompts.YES_NO)[0, 0])
        one = replace(one, support=logit(yes) + config.MATCH_WEIGHT * (one.score - config.EVEN_MATCH))
    inquiry.note("reason", f"{format_span(*one.span)} fits with a chance of {sigmoid(one.log_odds):.2f}")
    return one


def _is_worth_judging(one: Finding, judged: Sequence[Finding]) -> bool:
    """Once something fits, only a close rival is."""
    own = [other for other in judged if other.footage is one.footage]
    if not one.is_words and any(
        not other.is_words and one.footage.likeness(one.peak, other.peak) >= config.SAME_VIEW_SIMILARITY
        for other in own
    ):
        return False
    fitting = [other for other in judged if sigmoid(other.log_odds) >= config.ENOUGH_CHANCE]
    if not fitting:
        return True
    gap = fitting[0].rank - one.rank
    if not any(other in own for other in fitting):
        return gap <= config.HIT_MARGIN
    is_settled = not one.is_words and any(sigmoid(other.log_odds) >= config.SURE_CHANCE for other in fitting)
    return gap <= config.RIVAL_MARGIN and not is_settled


def _is_same_place(one: Finding, lead: Finding) -> bool:
    return (
        not one.is_words
        and one.footage is lead.footage
        and one.rank >= lead.rank - config.HIT_MARGIN
        and one.footage.likeness(one.peak, lead.peak) >= config.SAME_SCENE_SIMILARITY
    )
