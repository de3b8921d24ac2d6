"""Gathers the first evidence, by the kind of answer that the plan names."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from emdb.query.ask import counting, locating, reading
from emdb.query.ask.clock import named_span
from emdb.query.ask.context import Notes, QueryContext
from emdb.query.ask.plan import Plan

_Gatherer = Callable[[QueryContext, Plan], Iterator[Notes]]
# A clock time in a question of these kinds is what it counts from, not where its answer lies.
_ABOUT_TIME: dict[str, _Gatherer] = {
    "timestamp": locating.find,
    "occurrences": locating.every,
    "order": locating.compare,
    "after": reading.beside,
    "before": reading.beside,
}
_GATHERERS: dict[str, _Gatherer] = _ABOUT_TIME | {
    "fact": reading.search,
    "list": reading.list_all,
    "visual": reading.look_at,
    "beginning": reading.read_edge,
    "ending": reading.read_edge,
    "summary": reading.outline,
}
_OF_VISITS = ("occurrences", "visual", "fact", "list")


def gather(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """The likeliest evidence, and then what else may hold the answer, should that not."""
    if (footage := context.footage) and plan.kind not in _ABOUT_TIME:
        bounds = context.scope.span.within(footage.span)
        if named := named_span(context.question.text, bounds) or named_span(plan.subject, bounds):
            yield reading.read_span(context, footage, named, plan.question or context.question.text)
    if plan.kind in _OF_VISITS:
        yield from counting.count(context, plan)
    yield from _GATHERERS[plan.kind](context, plan)
