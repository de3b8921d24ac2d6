"""Gathers the first evidence, by the kind of answer that the plan names."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from emdb.query.ask import choosing, counting, locating, reading
from emdb.query.ask.clock import clock_times, named_span
from emdb.query.ask.context import Notes, QueryContext
from emdb.query.ask.plan import Plan

_Gatherer = Callable[[QueryContext, Plan], Iterator[Notes]]
_GATHERERS: dict[str, _Gatherer] = {
    "timestamp": locating.find,
    "occurrences": locating.every,
    "order": locating.compare,
    "after": reading.beside,
    "before": reading.beside,
    "fact": reading.search,
    "list": reading.list_all,
    "visual": reading.look_at,
    "beginning": reading.read_edge,
    "ending": reading.read_edge,
    "summary": reading.outline,
}
_OF_OPTIONS: dict[str, _Gatherer] = {
    **dict.fromkeys(("timestamp", "fact", "list", "visual"), choosing.weigh),
    **dict.fromkeys(("after", "before"), choosing.beside),
}
# A clock time in a question of these kinds is what it counts from, not where its answer lies.
_FROM_A_TIME = ("occurrences", "order", "after", "before")
_OF_VISITS = ("occurrences", "visual", "fact", "list")


def gather(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """The likeliest evidence, and then what else may hold the answer, should that not."""
    question = context.question
    if (footage := context.footage) and plan.kind not in _FROM_A_TIME:
        bounds = context.scope.span.within(footage.span)
        # Where a place is wanted, a time in the question may only be what it counts from.
        typed = None if plan.kind == "timestamp" else named_span(question.text, bounds)
        if named := typed or named_span(plan.subject, bounds):
            yield reading.read_span(context, footage, named, plan.question or question.text)
    if plan.kind in _OF_VISITS:
        yield from counting.count(context, plan)
    is_choice = question.options and not all(map(clock_times, question.options))
    yield from (_GATHERERS | _OF_OPTIONS if is_choice else _GATHERERS)[plan.kind](context, plan)
