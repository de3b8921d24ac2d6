"""The one loop that every model runs: a first call, any further calls that its budget allows, an answer."""

from __future__ import annotations

import math

from emdb.config import ask as config
from emdb.query.ask import prompts
from emdb.query.ask.context import Notes, QueryContext, Verdict
from emdb.query.ask.gather import gather
from emdb.query.ask.plan import make_plan
from emdb.query.ask.writing import answer_from, coverage_of, not_covered
from emdb.query.search.pictures import find_pictures
from emdb.query.search.words import candidate_passages


def work_out(context: QueryContext) -> Verdict:
    _show_first_evidence(context)
    plan = make_plan(context.library.models.answerer, context.question)
    context.note("plan", str(plan))
    best, best_coverage = Notes([]), -math.inf
    for attempt, notes in enumerate(gather(context, plan)):
        if context.budget.rounds and not attempt:
            from emdb.query.ask.rounds import call_tools  # pydantic is slow to import

            if verdict := call_tools(context, notes):
                return verdict
        coverage = coverage_of(context, notes)
        if coverage > best_coverage:
            best, best_coverage = notes, coverage
        if coverage >= config.COVERED_LOG_ODDS:
            break
    if best.support is None:
        is_answerable = best_coverage >= config.DOUBTFUL_LOG_ODDS
    else:
        is_answerable = best.support >= config.COVERED_LOG_ODDS
    if is_answerable or context.question.options:
        return answer_from(context, best, best_coverage, prompts.form_for(plan.kind))
    return not_covered(context, best, best_coverage)


def _show_first_evidence(context: QueryContext) -> None:
    """A search for the question as it was typed, which needs no language model and so comes at once."""
    library, text, scope = context.library, context.question.text, context.scope
    passages = candidate_passages(library, text, scope, context.sources, context.focus)
    context.on_found([*passages[:2], *find_pictures(library, [text], scope, context.focus)[:2]])
