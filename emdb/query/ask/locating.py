"""The first evidence where the index works the answer out: a time, every time, or an order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from emdb.config import ask as config
from emdb.config.search import SAME_PASSAGE_SHARE
from emdb.query.ask import fetch
from emdb.query.ask.checking import all_checked, best_checked
from emdb.query.ask.choosing import things_in
from emdb.query.ask.context import Notes, QueryContext
from emdb.query.ask.plan import Plan
from emdb.query.ask.quotes import with_quote
from emdb.query.ask.reading import beside, look_at, search
from emdb.query.findings import Finding, Span
from emdb.query.memory import timeline
from emdb.query.search.occurrences import find_occurrences, joined, sightings
from emdb.query.search.pages import has_writing, is_page
from emdb.text.timecodes import format_time
from emdb.text.words import coverage


def find(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    if moments := fetch.best_moments(context, plan.subject):
        best = moments[0]
        remark = f"{timeline.quoted(plan.subject)} is at {fetch.when(context, best)}."
        others = [other for other in moments[1:] if other.support >= 0 and not other.meets(best)]
        # With its words, since "at what time" can ask for a time that is said.
        entries = fetch.for_tool_rounds(context, moments) or fetch.fitted(context, [best] * best.is_words)
        yield Notes(entries, [remark], [best, *others], best.support)
        if best.support >= config.COVERED_LOG_ODDS:  # it is there, yet its time was not the answer
            yield from beside(context, replace(plan, kind="after"))


def every(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    seen, mentioned = find_occurrences(context.library, plan.subject, context.scope)
    context.on_found(joined([*seen, *mentioned], 0))
    if any(mention.source == "text" for mention in mentioned):  # reading a page beats looking at it
        seen = [moment for moment in seen if not is_page(context.library, moment)]
    seen = all_checked(context, seen, plan.subject)
    shown = [moment for moment in seen if moment.support >= 0]
    # Talk of a thing that is seen is not another time that it is there.
    mentioned = [
        replace(with_quote(mention, plan.subject), span=mention.span, support=config.SURE_SUPPORT)
        for mention in mentioned
        if not shown or mention.source == "text"
    ]
    if not (found := joined([*shown, *mentioned] or _showings(context, plan), 0)[: config.MAX_OCCURRENCES]):
        yield from find(context, plan)  # it may be put in other words
        return
    times = ", ".join(fetch.when(context, moment) for moment in found[: config.OCCURRENCES_TOLD])
    more = f", and {len(found) - config.OCCURRENCES_TOLD} more" if found[config.OCCURRENCES_TOLD :] else ""
    count = f"{len(found)} time{'s' * (len(found) > 1)}"
    remark = f"{timeline.quoted(plan.subject)} is found {count}: at {times}{more}."
    yield Notes(
        fetch.for_tool_rounds(context, found), [remark], found, max(moment.support for moment in found)
    )


def compare(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """When each thing first appears, and for how long in all."""
    things = things_in(context.question.options) or plan.texts
    if not things[1:]:
        yield from look_at(context, plan)
        return
    likely = fetch.pictures_for(context, " and ".join(things))
    # Videos share no timeline, so the things are compared in the one that fits them best. Pages are read.
    if likely and not all(map(has_writing, likely[: len(things)])):
        footage, runs = likely[0].footage, {}
        for thing in things:
            candidates = sightings(context.library, footage, thing, context.scope.span)
            best = best_checked(context, [max(candidates, key=lambda run: run.score)], thing)[0]
            margin = config.COMPARED_MARGIN
            runs[thing] = [
                replace(run, support=best.support) for run in candidates if run.score >= best.score - margin
            ]
        shown = {thing: found for thing, found in runs.items() if found[0].support >= config.LOOSE_SUPPORT}
        moments = sorted((found[0] for found in shown.values()), key=lambda moment: moment.span)
        if shown:
            yield Notes(fetch.for_tool_rounds(context, moments), _compared(runs, shown), moments)
    yield from search(context, replace(plan, texts=(" ".join(things),)))


def _showings(context: QueryContext, plan: Plan) -> list[Finding]:
    """Each time that the best slide is up, where a slide is described and not quoted."""
    best = next(iter(fetch.best_moments(context, plan.subject)), None)
    if not best or best.source != "text" or best.support < config.COVERED_LOG_ODDS:
        return []
    return [
        best.over(Span(screen.start_s, screen.end_s).within(context.scope.span))
        for screen in best.footage.words_in(context.scope.span, "text")
        if coverage(best.text, screen.text) >= SAME_PASSAGE_SHARE
    ]


def _compared(runs: dict[str, list[Finding]], shown: dict[str, list[Finding]]) -> list[str]:
    seconds = {thing: sum(run.span.length_s for run in found) for thing, found in shown.items()}
    in_order = sorted(shown, key=lambda thing: shown[thing][0].span)
    least_likely = min(runs, key=lambda thing: runs[thing][0].support)
    quoted = timeline.quoted
    return [
        "In order of first appearance: "
        + ", then ".join(
            f"{quoted(thing)} at {format_time(shown[thing][0].span.start_s)}" for thing in in_order
        )
        + ".",
        f"First: {quoted(in_order[0])}. Last: {quoted(in_order[-1])}.",
        f"Longest on screen: {quoted(max(seconds, key=seconds.__getitem__))}. "
        f"Shortest: {quoted(min(seconds, key=seconds.__getitem__))}.",
        *(f"Never shown: {quoted(thing)}." for thing in runs if thing not in shown and thing == least_likely),
    ]
