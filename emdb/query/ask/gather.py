"""Gathers the first evidence: the tools' calls for each kind of plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from emdb.config import ask as config
from emdb.config.search import SAME_PASSAGE_SHARE
from emdb.query.ask import fetch
from emdb.query.ask.checking import all_checked, best_checked
from emdb.query.ask.clock import named_span
from emdb.query.ask.context import Notes, QueryContext
from emdb.query.ask.looking import look
from emdb.query.ask.plan import Plan
from emdb.query.ask.quotes import with_quote
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.query.memory import timeline
from emdb.query.memory.outline import stored_outline
from emdb.query.search.occurrences import find_occurrences, joined, sightings
from emdb.query.search.pages import has_writing, is_page
from emdb.text.timecodes import format_time
from emdb.text.words import coverage, is_wordy


def gather(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """The call's result, and then what else may hold the answer, should that result not."""
    if (footage := context.footage) and plan.kind not in ("moment", "times", "next", "previous", "order"):
        bounds = context.scope.span.within(footage.span)
        if named := named_span(context.question.text, bounds) or named_span(plan.subject, bounds):
            yield _read_span(context, footage, named, plan.question or context.question.text)
    yield from _TOOLS[plan.kind](context, plan)


def search(context: QueryContext, plan: Plan, room: float = 1.0) -> Iterator[Notes]:
    passages, moments = fetch.passages_for(context, plan.subject), fetch.pictures_for(context, plan.subject)
    pages = [moment for moment in moments[:1] if is_page(context.library, moment)]
    # The embedder finds a slide by how it looks, and across languages, where its words may not.
    written = [
        entry
        for page in pages
        for entry in fetch.words_at(page)
        if entry.source == "text" and is_wordy(entry.text)
    ]
    # A narrative is a model's loose account, so it never takes the place of the video's own words.
    narratives = [passage for passage in passages if not passage.is_words][: config.NARRATIVES_READ]
    passages = [passage for passage in passages if passage.is_words]
    if plan.kind != "list" and passages:  # a list's items are seldom called by the question's word for them
        least = max(passages[0].rank - config.PASSAGE_MARGIN, min(passages[0].rank, config.HOPELESS_PASSAGE))
        passages = [passage for passage in passages if passage.rank >= least]
    match = max((passage.score for passage in passages), default=None)
    is_sure = match is not None and match >= config.SURE_SUPPORT
    ranked = [*passages[:2], *([] if is_sure else written), *narratives, *passages[2:]]
    if narratives and match is not None:
        match = max(match, config.EVEN_PASSAGE)
    if any(passage.meets(entry) for passage in passages[:2] for entry in context.read_before):
        new = [passage for passage in ranked if not _is_among(passage, context.read_before)]
        entries = fetch.fitted(context, new, room * config.FOLLOW_UP_ROOM)
        yield Notes(
            [*entries, *fetch.first_frames(context, moments)], read_before=context.read_before, match=match
        )
    elif entries := fetch.fitted(context, [*ranked[:2], *fetch.around_focus(context), *ranked[2:]], room):
        yield Notes([*entries, *fetch.first_frames(context, moments)], match=match)
    if moments and not pages:  # with no question: a vision model would make up a name or a reason
        seen = fetch.look_for(context, moments, plan.subject, "")
        if seen:
            yield Notes([*seen, *entries[:2]], support=fetch.guess_support(seen))


def list_all(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    return search(context, plan, config.LIST_ROOM)


def look_at(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    moments = fetch.pictures_for(context, plan.subject)
    question = plan.question or context.question.text
    if here := fetch.at_playhead(context, moments, plan.subject):
        yield Notes([*look(context, [here], question), *fetch.words_at(here)])
    elif moments and has_writing(moments[0]):  # shown a page, a vision model makes up what it says
        yield from search(context, plan)
    seen = fetch.look_for(context, moments, plan.subject, question)
    passages = [
        passage
        for passage in fetch.passages_for(context, plan.subject)
        if passage.rank >= config.HOPELESS_PASSAGE
    ]
    if seen:
        beside = fetch.fitted(context, [*fetch.words_at(seen[0]), *passages[:1]], config.BESIDE_ROOM)
        sure = seen[0].support if seen[0].support >= config.SURE_SUPPORT else None
        yield Notes([*seen, *beside], support=fetch.guess_support(seen), match=sure)
    absent = [] if seen or not moments else [f"No frame of the video shows {timeline.quoted(plan.subject)}."]
    if not seen or (passages[1:] and fetch.guess_support(seen) is None):
        yield Notes([*seen, *fetch.fitted(context, passages, 1 - config.BESIDE_ROOM)], absent)


def find(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    if moments := fetch.best_moments(context, plan.subject):
        best = moments[0]
        remark = f"{timeline.quoted(plan.subject)} is at {_when(context, best)}."
        others = [other for other in moments[1:] if other.support >= 0 and not other.meets(best)]
        # With its words, since "at what time" can ask for a time that is said.
        entries = fetch.for_tool_rounds(context, moments) or fetch.fitted(context, [best] * best.is_words)
        yield Notes(entries, [remark], [best, *others], best.support)
        if best.support >= config.COVERED_LOG_ODDS:  # it is there, yet its time was not the answer
            yield from beside(context, replace(plan, kind="next"))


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
    times = ", ".join(_when(context, moment) for moment in found[: config.OCCURRENCES_TOLD])
    more = f", and {len(found) - config.OCCURRENCES_TOLD} more" if found[config.OCCURRENCES_TOLD :] else ""
    count = f"{len(found)} time{'s' * (len(found) > 1)}"
    remark = f"{timeline.quoted(plan.subject)} is found {count}: at {times}{more}."
    yield Notes(
        fetch.for_tool_rounds(context, found), [remark], found, max(moment.support for moment in found)
    )


def beside(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """What lies after a moment, or before it."""

    def side(moment: Finding, length_s: float) -> Span:
        start_s, end_s = moment.span
        span = Span(end_s, end_s + length_s) if plan.kind == "next" else Span(start_s - length_s, start_s)
        return span.within(context.scope.span.within(moment.footage.span))

    if (anchor := fetch.anchor_of(context, plan)) and side(anchor, config.BESIDE_S).length_s:
        footage = anchor.footage
        entries = fetch.timeline_of(context, footage, side(anchor, config.BESIDE_S))
        entries = fetch.fitted(
            context,
            [*([anchor] if anchor.text else []), *(entries if plan.kind == "next" else entries[::-1])],
        )
        if not anchor.text or not any(entry.source == "speech" for entry in entries):
            question = plan.question
            entries = [
                *look(
                    context,
                    fetch.spread_frames(context, footage, side(anchor, config.BESIDE_SEEN_S)),
                    question,
                ),
                *entries,
            ]
        yield Notes(entries, [f"{timeline.quoted(plan.subject)} is at {_when(context, anchor)}."])
    yield from search(context, plan)


def compare(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """When each thing first appears, and for how long in all."""
    things = (
        plan.texts
        if plan.texts[1:] and not _are_things(context.question.options)
        else context.question.options or plan.texts
    )
    likely = fetch.pictures_for(context, " and ".join(things))
    # Videos share no timeline, so the things are compared in the one that fits them best. Pages are read.
    if likely and not has_writing(likely[0]):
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


def read_edge(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    if footage := context.footage:
        start_s, end_s = bounds = context.scope.span.within(footage.span)
        edge_s = min(config.EDGE_SHARE * bounds.length_s, config.LONGEST_EDGE_S)
        span = Span(start_s, start_s + edge_s) if plan.kind == "opening" else Span(end_s - edge_s, end_s)
        yield _read_span(context, footage, span, plan.question or context.question.text)
    yield from search(context, plan)


def outline(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """The stored chapters where there are some. Otherwise the timeline, thinned to fit."""
    chosen = [video.content_hash for video in context.library.askable(context.scope)]
    if len(chosen) > config.VIDEOS_OUTLINED:
        yield from search(context, plan, config.LIST_ROOM)
        return
    entries = []
    for footage in map(context.library.footage, chosen):
        span = context.scope.span.within(footage.span)
        room_bytes = int(config.OUTLINE_ROOM * context.budget.context_chars / len(chosen))
        stored = (
            stored_outline(context.library, footage.video)
            if context.memories and span == footage.span
            else None
        )
        own = [
            Finding(
                footage,
                Span(chapter.start_s, chapter.end_s),
                chapter.start_s,
                "chapter",
                f"{chapter.title}: {chapter.summary}",
            )
            for chapter in (stored.chapters if stored else ())
        ] or fetch.timeline_of(context, footage, span)
        if not stored and not _is_mostly_told(own, span):
            count = max(round(config.OUTLINE_ROOM * context.budget.frames / len(chosen)), 1)
            frames = fetch.spread_frames(context, footage, span, count)
            own += [
                entry
                for frame in frames
                for entry in look(context, [frame.over(footage.span_of([frame.peak]))], "")
            ]
        entries += [entry for entry in own if not entry.text] + timeline.thinned(
            [entry for entry in own if entry.text], room_bytes
        )
    yield Notes(entries)
    if plan.subject != context.question.text:  # it has a topic, which may be a detail that was thinned out
        yield from search(context, plan)


_TOOLS: dict[str, Callable[[QueryContext, Plan], Iterator[Notes]]] = {
    "moment": find,
    "times": every,
    "seen": look_at,
    "next": beside,
    "previous": beside,
    "list": list_all,
    "order": compare,
    "opening": read_edge,
    "ending": read_edge,
    "summary": outline,
    "fact": search,
}


def _read_span(context: QueryContext, footage: Footage, span: Span, question: str) -> Notes:
    around = span.widened(config.SPEECH_CONTEXT_S).within(context.scope.span)
    entries = timeline.thinned(fetch.timeline_of(context, footage, around), context.budget.context_chars)
    frames = fetch.spread_frames(context, footage, span, min(context.budget.frames, config.FIRST_FRAMES))
    is_read = frames and all(is_page(context.library, frame) for frame in frames)
    return Notes([*look(context, frames, "" if is_read else question), *entries])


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


def _is_mostly_told(entries: Sequence[Finding], span: Span) -> bool:
    return sum(entry.span.length_s for entry in entries) >= span.length_s / 2


def _are_things(options: Sequence[str]) -> bool:
    """Options that list several things in some order are not things themselves."""
    return bool(options) and not all(option.count(",") for option in options)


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


def _is_among(passage: Finding, entries: Sequence[Finding]) -> bool:
    return any(timeline.repeats(passage, entry) for entry in entries)


def _when(context: QueryContext, moment: Finding) -> str:
    video = "" if context.scope.only_video else f" in {moment.footage.video.video_id}"
    return f"{format_time(moment.span.start_s)}{video}"
