"""The one loop that every model runs: a first call, any further calls that its budget allows, an answer."""

from __future__ import annotations

import math
from dataclasses import replace

from emdb.config import ask as config
from emdb.query.ask.context import Notes, QueryContext, Verdict
from emdb.query.ask.gather import gather
from emdb.query.ask.plan import make_plan, standing_alone
from emdb.query.ask.writing import answer_from, coverage_of, not_covered
from emdb.query.search.pictures import find_pictures
from emdb.query.search.words import candidate_passages


def work_out(context: QueryContext) -> Verdict:
    _show_first_evidence(context)
    asked, model = context, context.library.models.answerer
    if context.question.after:
        context = replace(context, question=standing_alone(model, context.question))
        context.note("question", context.question.text)
    plan = make_plan(model, context.question)
    context.note("plan", str(plan))
    best, best_coverage = Notes([]), -math.inf
    for attempt, notes in enumerate(gather(context, plan)):
        if context.budget.rounds and not attempt:
            from emdb.query.ask.rounds import call_tools  # pydantic is slow to import

            if verdict := call_tools(asked, notes):
                return verdict
        coverage = coverage_of(context, notes)
        if coverage > best_coverage:
            best, best_coverage = notes, coverage
        if _is_worth_a_try(context, notes, coverage) and (
            verdict := answer_from(context, notes, coverage, plan.kind)
        ):
            return verdict
    is_located = best.support is not None and best.support >= config.COVERED_LOG_ODDS
    verdict = (
        answer_from(context, best, best_coverage, plan.kind)
        if is_located or context.question.options
        else None
    )
    return verdict or not_covered(context, best, min(best_coverage, config.COVERED_LOG_ODDS))


def _is_worth_a_try(context: QueryContext, notes: Notes, coverage: float) -> bool:
    """A small model doubts some plain statements, so it still answers where words can vouch for that."""
    has_words = any(entry.is_words for entry in (*notes.entries, *notes.read_before))
    can_be_checked = has_words and notes.support is None and not context.question.options
    return coverage >= (config.DOUBTFUL_LOG_ODDS if can_be_checked else config.COVERED_LOG_ODDS)


def _show_first_evidence(context: QueryContext) -> None:
    """A search for the question as it was typed, which needs no language model and so comes at once."""
    library, text, scope = context.library, context.question.text, context.scope
    passages = candidate_passages(library, text, scope, context.sources, context.focus)
    context.on_found([*passages[:2], *find_pictures(library, [text], scope, context.focus)[:2]])
