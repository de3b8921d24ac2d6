"""The first evidence where the answer must be read from the timeline, or seen."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from emdb.config import ask as config
from emdb.config.search import SLIDE_S, THINNED_SCREEN_BYTES
from emdb.query.ask import fetch
from emdb.query.ask.context import Notes, QueryContext
from emdb.query.ask.looking import look
from emdb.query.ask.plan import Plan
from emdb.query.ask.quotes import with_quote
from emdb.query.findings import Finding, Scope, Span
from emdb.query.footage import Footage
from emdb.query.memory import timeline
from emdb.query.memory.outline import stored_outline
from emdb.query.search.pages import is_page
from emdb.text.words import is_wordy


def search(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """The best passages; then lines from all over the video; then a look."""
    moments = fetch.pictures_for(context, plan.subject)
    frames = fetch.first_frames(context, moments)
    passages, match = likeliest(context, plan, moments)
    read: Sequence[Finding] = []
    if any(passage.meets(entry) for passage in passages[:2] for entry in context.read_before):
        new = [passage for passage in passages if not _is_among(passage, context.read_before)]
        new, read = fetch.fitted(context, new, config.FOLLOW_UP_ROOM), context.read_before
        yield Notes([*new, *frames], read_before=read, prior=_prior(match))
    elif context.focus or _is_hopeful(match):
        read = fetch.fitted(context, [*passages[:2], *fetch.around_focus(context), *passages[2:]])
        yield Notes([*read, *frames], prior=_prior(match))
    if lines := _wider(context, plan, [] if read else passages[:1], read):
        yield Notes([*lines, *frames], read_before=read, prior=config.SKIM_PRIOR)
    # With no question, since a vision model would make up a name or a reason.
    if _shows_a_scene(context, moments) and (seen := fetch.look_for(context, moments, plan.subject, "")):
        yield Notes([*seen, *read[:2]])


def list_all(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """A list's items are seldom called by the question's word for them, nor all in one passage."""
    moments = fetch.pictures_for(context, plan.subject)
    passages, match = likeliest(context, plan, moments)
    if _shows_a_scene(context, moments) and not _is_hopeful(match):
        yield from look_at(context, plan)
    spoken = [passage for passage in passages if passage.source != "text"]
    best = fetch.fitted(context, spoken, config.LIST_ROOM / 2)
    room = config.LIST_ROOM - timeline.size_bytes(best) / context.budget.context_chars
    if entries := [*best, *fetch.skimmed(context, plan.subject, room, best)]:
        yield Notes([*entries, *fetch.first_frames(context, moments)], prior=_prior(match))
    if lines := fetch.contents(context, entries):
        yield Notes(lines, read_before=entries, prior=config.SKIM_PRIOR)


def likeliest(
    context: QueryContext, plan: Plan, moments: Sequence[Finding]
) -> tuple[list[Finding], float | None]:
    """The passages that are worth reading, best first, and search's score for the best."""
    found = fetch.passages_for(context, plan.subject)
    # A narrative is a model's loose account, so it never takes the place of the video's own words.
    narratives = [passage for passage in found if not passage.is_words][: config.NARRATIVES_READ]
    if passages := [passage for passage in found if passage.is_words]:
        least = max(passages[0].rank - config.PASSAGE_MARGIN, min(passages[0].rank, config.HOPELESS_PASSAGE))
        passages = [passage for passage in passages if passage.rank >= least]
    if any(passage.source == "speech" for passage in passages):
        # OCR mangles formulas, which are slow to read and are spoken too.
        passages = [
            passage
            for passage in passages
            if passage.source == "speech" or is_wordy(passage.text) or passage.score >= config.EVEN_PASSAGE
        ]
    match = max((passage.score for passage in passages), default=None)
    # The embedder finds a slide by how it looks, and across languages, where its words may not.
    written = [
        entry
        for page in moments[:1]
        if is_page(context.library, page) and (match is None or match < config.SURE_SUPPORT)
        for entry in fetch.words_at(page)
        if entry.source == "text" and is_wordy(entry.text)
    ]
    if narratives:
        match = max(match or config.EVEN_PASSAGE, config.EVEN_PASSAGE)
    passages = [_gist(passage, plan.subject) for passage in passages]
    return [
        *passages[:2],
        *written,
        *narratives,
        *passages[2:4],
        *_sequel(context, passages[:1]),
        *passages[4:],
    ], match


def _gist(passage: Finding, subject: str) -> Finding:
    """Of a screen that is only passed, the lines that matched. The rest is menus and advertisements."""
    is_passed = passage.source == "text" and passage.span.length_s < SLIDE_S
    return replace(passage, text=with_quote(passage, subject).quote) if is_passed else passage


def _sequel(context: QueryContext, passages: Sequence[Finding]) -> list[Finding]:
    """What is said next. A speaker often puts a question, and then answers it."""
    return [
        entry
        for said in passages
        if said.source == "speech"
        for span in [Span(said.span.end_s, said.span.end_s + config.FOCUS_READ_S).within(context.scope.span)]
        for entry in islice(timeline.read_speech(said.footage, span), bool(span.length_s))
    ]


def _prior(match: float | None) -> float:
    return 0.0 if match is None else config.COVERAGE_MATCH_WEIGHT * (match - config.EVEN_PASSAGE)


def _wider(
    context: QueryContext, plan: Plan, first: Sequence[Finding], read: Sequence[Finding]
) -> list[Finding]:
    """The headings, and the nearest lines that have not been read."""
    first = [
        *fetch.fitted(context, [entry for entry in first if entry.source == "speech"]),
        *fetch.contents(context, read),
    ]
    return [*first, *fetch.skimmed(context, plan.subject, config.SKIM_ROOM, [*read, *first])]


def look_at(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    moments = fetch.pictures_for(context, plan.subject, as_asked=not context.question.after)
    question = plan.question or context.question.text
    here = fetch.at_playhead(context, moments, plan.subject)
    is_read = not here and bool(moments) and is_page(context.library, moments[0])
    if here:
        yield Notes([*look(context, [here], question), *fetch.words_at(here)])
    elif is_read:
        # Shown a page, a vision model makes up what it says.
        yield from islice(search(context, plan), 1)
    passages = [
        passage
        for passage in fetch.passages_for(context, plan.subject)
        if passage.rank >= config.HOPELESS_PASSAGE
    ]
    if is_read:  # the embedder matches every page to the topic, and the words tell them apart
        moments.sort(
            key=lambda page: -page.rank - config.AGREEMENT_BOOST * any(map(page.meets, passages[:1]))
        )
    if seen := fetch.look_for(context, moments, plan.subject, question):
        beside = fetch.fitted(context, [*fetch.words_at(seen[0]), *passages[:1]], config.BESIDE_ROOM)
        sure = seen[0].support if seen[0].support >= config.SURE_SUPPORT else None
        yield Notes([*seen, *beside], prior=_prior(sure))
    absent = [] if seen or not moments else [f"No frame of the video shows {timeline.quoted(plan.subject)}."]
    if not is_read and (not seen or passages[1:]):
        yield Notes([*seen, *fetch.fitted(context, passages, 1 - config.BESIDE_ROOM)], absent)


def beside(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """What lies after a moment, or before it."""

    def side(moment: Finding, length_s: float) -> Span:
        start_s, end_s = moment.span
        span = Span(end_s, end_s + length_s) if plan.kind == "after" else Span(start_s - length_s, start_s)
        return span.within(context.scope.span.within(moment.footage.span))

    if (anchor := fetch.anchor_of(context, plan)) and side(anchor, config.BESIDE_S).length_s:
        footage = anchor.footage
        entries = [
            timeline.cut_to(entry, THINNED_SCREEN_BYTES)
            if entry.source == "text" and entry.span.length_s < SLIDE_S
            else entry
            for entry in fetch.timeline_of(context, footage, side(anchor, config.BESIDE_S))
        ]
        entries = fetch.fitted(
            context,
            [*([anchor] if anchor.text else []), *(entries if plan.kind == "after" else entries[::-1])],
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
        if anchor.text:  # a topic can go on for minutes past the passage that names it best
            entries += fetch.contents(context, entries, side(anchor, math.inf))
        yield Notes(entries, [f"{timeline.quoted(plan.subject)} is at {fetch.when(context, anchor)}."])
        # A further search must not answer from the wrong side of it.
        context = replace(
            context, scope=Scope.of(footage, side(anchor, math.inf)), focus=None, read_before=()
        )
    yield from search(context, plan)


def read_edge(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    if footage := context.footage:
        start_s, end_s = bounds = context.scope.span.within(footage.span)
        edge_s = min(config.EDGE_SHARE * bounds.length_s, config.LONGEST_EDGE_S)
        span = Span(start_s, start_s + edge_s) if plan.kind == "beginning" else Span(end_s - edge_s, end_s)
        yield read_span(context, footage, span, plan.question or context.question.text)
    yield from search(context, plan)


def outline(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """The stored chapters where there are some. Otherwise the timeline, thinned to fit."""
    chosen = [video.content_hash for video in context.library.askable(context.scope)]
    if len(chosen) > config.VIDEOS_OUTLINED:
        yield from list_all(context, plan)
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
    has_topic = plan.subject != context.question.text
    prior = 0.0 if has_topic else config.OUTLINE_PRIOR
    yield Notes([*entries, *fetch.contents(context, entries)], prior=prior)
    if has_topic:  # which may be a detail that was thinned out
        yield from search(context, plan)


def read_span(context: QueryContext, footage: Footage, span: Span, question: str) -> Notes:
    around = span.widened(config.SPEECH_CONTEXT_S).within(context.scope.span)
    entries = timeline.thinned(fetch.timeline_of(context, footage, around), context.budget.context_chars)
    frames = fetch.spread_frames(context, footage, span, context.first_frame_count)
    is_read = frames and all(is_page(context.library, frame) for frame in frames)
    return Notes([*look(context, frames, "" if is_read else question), *entries])


def _is_mostly_told(entries: Sequence[Finding], span: Span) -> bool:
    return sum(entry.span.length_s for entry in entries) >= span.length_s / 2


def _is_hopeful(match: float | None) -> bool:
    return match is not None and match >= config.HOPEFUL_PASSAGE


def _shows_a_scene(context: QueryContext, moments: Sequence[Finding]) -> bool:
    return bool(moments) and not is_page(context.library, moments[0])


def _is_among(passage: Finding, entries: Sequence[Finding]) -> bool:
    return any(timeline.repeats(passage, entry) for entry in entries)
