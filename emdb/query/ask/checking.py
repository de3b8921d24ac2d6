"""Whether a moment that search found is the one that was sought. Search always finds something."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from emdb.config import ask as config
from emdb.config.search import EVEN_MATCH, SAME_VIEW_SIMILARITY
from emdb.query.ask import prompts
from emdb.query.ask.context import QueryContext
from emdb.query.ask.looking import pictures_of
from emdb.query.findings import Finding
from emdb.query.memory import timeline
from emdb.query.odds import logit
from emdb.query.options import chance_of_yes
from emdb.query.search.pages import is_page
from emdb.text.timecodes import format_span


def checked(context: QueryContext, moment: Finding, subject: str) -> Finding:
    """With its support: the search's score, and a model's yes or no where the budget has room for that."""
    models, by_search = context.library.models, config.MATCH_WEIGHT * (moment.score - EVEN_MATCH)
    if not context.budget.checks or (not moment.text and is_page(context.library, moment)):
        return replace(moment, support=by_search)
    if moment.text:
        chance = chance_of_yes(models.answerer, prompts.is_about(timeline.line(moment), subject))
    else:
        chance = chance_of_yes(models.narrator, prompts.is_shown(pictures_of(context, [moment]), subject))
    context.note(
        "check", f"{format_span(*moment.span)} {moment.source}: score {moment.score:.1f}, yes {chance:.2f}"
    )
    return replace(moment, support=logit(chance) + by_search)


def best_checked(context: QueryContext, candidates: Sequence[Finding], subject: str) -> list[Finding]:
    """The candidates are checked in turn until one is sure. Those that were checked, best first."""
    done: list[Finding] = []
    for moment in candidates:
        if len(done) >= max(context.budget.checks, 1) or any(
            other.support >= config.SURE_SUPPORT for other in done
        ):
            break
        if not _twin(moment, done):
            done.append(checked(context, moment, subject))
    return sorted(done, key=lambda moment: -(moment.support + config.MATCH_WEIGHT * moment.boost))


def all_checked(context: QueryContext, sightings: Sequence[Finding], subject: str) -> list[Finding]:
    """The best views are checked. Each of the rest takes the verdict of the view that is most like it."""
    done: list[Finding] = []
    inferred = []
    for moment in sorted(sightings, key=lambda moment: -moment.score):
        own = [other for other in done if other.footage is moment.footage]
        nearest = max(own, key=lambda other: moment.footage.likeness(moment.peak, other.peak), default=None)
        if nearest is None or (
            not _twin(moment, own) and len(done) < config.OCCURRENCE_CHECKS * context.budget.checks
        ):
            done.append(checked(context, moment, subject))
        else:
            inferred.append(
                replace(
                    moment, support=nearest.support + config.MATCH_WEIGHT * (moment.score - nearest.score)
                )
            )
    return [*done, *inferred]


def _twin(moment: Finding, others: Sequence[Finding]) -> bool:
    return not moment.text and any(
        not other.text
        and other.footage is moment.footage
        and moment.footage.likeness(moment.peak, other.peak) >= SAME_VIEW_SIMILARITY
        for other in others
    )
