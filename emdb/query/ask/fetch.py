"""Passages, pictures and spans of the timeline, within a question's scope and budget."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from emdb.config import ask as config
from emdb.config.search import HIT_MARGIN
from emdb.query.ask.checking import best_checked
from emdb.query.ask.clock import named_span
from emdb.query.ask.context import QueryContext
from emdb.query.ask.looking import frames_to_see, look
from emdb.query.ask.plan import Plan
from emdb.query.ask.quotes import with_quote
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.query.memory import timeline
from emdb.query.memory.slides import headings
from emdb.query.search.frames import frames_of
from emdb.query.search.occurrences import sightings
from emdb.query.search.pictures import find_pictures
from emdb.query.search.skim import skim
from emdb.query.search.words import find_words
from emdb.text.timecodes import format_span, format_time
from emdb.text.words import letters


def passages_for(context: QueryContext, subject: str) -> list[Finding]:
    question = context.question
    wordings = tuple(dict.fromkeys([subject, " ".join([question.text, *question.options])]))
    if (key := (wordings, context.scope)) not in context.passages:
        found = find_words(context.library, wordings, context.scope, context.sources, context.focus)
        # Narratives exist only where earlier questions looked, so one that merely comes nearest is left out.
        found = [passage for passage in found if passage.is_words or passage.score >= config.EVEN_PASSAGE]
        context.passages[key] = _noted(context, "words", found)
    return context.passages[key]


def pictures_for(context: QueryContext, subject: str, *, as_asked: bool = False) -> list[Finding]:
    """The question's own words may count too, since a plan can leave out what tells two scenes apart."""
    answered = [f"{context.question.text} {option}" for option in context.question.options]
    wordings = answered or [context.question.text if as_asked else subject]
    cue = "" if wordings == [subject] else subject
    found = find_pictures(context.library, wordings, context.scope, context.focus, cue)
    return _noted(context, "pictures", found)


def _noted(context: QueryContext, kind: str, found: list[Finding]) -> list[Finding]:
    listed = ", ".join(f"{format_span(*finding.span)} {finding.rank:.1f}" for finding in found[:6])
    context.note("retrieve", f"{kind}: {listed or 'none'}")
    return found


def best_moments(context: QueryContext, subject: str) -> list[Finding]:
    """Pictures and words in one ranking, checked."""
    passages, pictures = passages_for(context, subject), pictures_for(context, subject)
    # A check costs seconds, so none is spent on words that rank far below the pictures.
    least = pictures[0].rank - config.CHECKED_MARGIN if pictures else -math.inf
    words = best_checked(context, [passage for passage in passages if passage.rank >= least], subject)
    seen = best_checked(context, pictures, subject)

    def merit(moment: Finding) -> float:
        is_agreed = any(map(moment.meets, (pictures if moment.text else passages)[:3]))
        return moment.support + config.AGREEMENT_BOOST * is_agreed + config.MATCH_WEIGHT * moment.boost

    quoted = [with_quote(passage, subject) if passage.is_words else passage for passage in words]
    moments = sorted([*quoted, *seen], key=lambda moment: -merit(moment))
    context.on_found(moments)
    return moments


def at_playhead(context: QueryContext, moments: Sequence[Finding], subject: str) -> Finding | None:
    """The frame on the user's screen, unless another fits the subject far better."""
    at_s, footage = context.question.at_s, context.footage
    if at_s is None or not footage or not moments:
        return None
    span = Span(at_s, at_s).widened(config.INSTANT_S).within(context.scope.span.within(footage.span))
    here = Finding(footage, span, at_s)
    return (
        here if context.library.match(footage, subject)[here.peak] >= moments[0].score - HIT_MARGIN else None
    )


def anchor_of(context: QueryContext, plan: Plan) -> Finding | None:
    """The moment that "before" or "after" counts from, for as long as it lasts."""
    if (footage := context.footage) and (span := named_span(context.question.text, footage.span)):
        return Finding(footage, span, span.start_s)
    moments = best_moments(replace(context, question=replace(context.question, options=())), plan.subject)
    if not moments or moments[0].support < config.LOOSE_SUPPORT:
        return None
    best = moments[0]
    runs = [] if best.text else sightings(context.library, best.footage, plan.subject, context.scope.span)
    return next((best.over(run.span) for run in runs if run.span.meets(Span(best.time_s, best.time_s))), best)


def look_for(context: QueryContext, moments: Sequence[Finding], subject: str, question: str) -> list[Finding]:
    """A look at the best of the moments; nothing if none shows the subject."""
    if context.library.models.answerer.sees_pictures:
        return first_frames(context, moments)
    best = best_checked(context, moments, subject)[:1]
    if not best or best[0].support < config.LOOSE_SUPPORT:
        return []
    ranked = [*best, *(moment for moment in moments if moment.span != best[0].span)]
    context.on_found(ranked[:3])
    return look(context, frames_to_see(ranked, context.first_frame_count), question)


def first_frames(context: QueryContext, moments: Sequence[Finding]) -> list[Finding]:
    """The best frame of each of the best moments, for a model that sees."""
    count = context.first_frame_count * context.library.models.answerer.sees_pictures
    return list(moments[:count])


def for_tool_rounds(context: QueryContext, moments: Sequence[Finding]) -> list[Finding]:
    """The moments themselves, for a model that checks them on its own."""
    frames = first_frames(context, [moment for moment in moments if not moment.text])
    return (
        [*frames, *fitted(context, [moment for moment in moments if moment.text])]
        if context.budget.rounds
        else []
    )


def spread_frames(
    context: QueryContext, footage: Footage, span: Span, count: int = config.FIRST_FRAMES
) -> list[Finding]:
    frames = frames_of(footage, span, count) if footage.video.has_picture else []
    return [Finding(footage, span, footage.time_of(frame)) for frame in frames]


def timeline_of(context: QueryContext, footage: Footage, span: Span) -> list[Finding]:
    return timeline.read(footage, span, context.seen_in(footage, span))


def words_at(moment: Finding) -> list[Finding]:
    """What is on the screen and being said at a moment's best instant."""
    instant = Span(moment.time_s, moment.time_s).widened(config.INSTANT_S).within(moment.span)
    return [
        entry.over(moment.span) if entry.source == "text" else entry
        for entry in timeline.read(moment.footage, instant)
    ]


def around_focus(context: QueryContext) -> list[Finding]:
    """What "this" and "that" are likely to mean."""
    if not (focus := context.focus):
        return []
    span = Span(focus.span.start_s, focus.span.end_s + config.FOCUS_READ_S).within(context.scope.span)
    return timeline.thinned(timeline_of(context, focus.footage, span), context.budget.context_chars // 3)


def fitted(context: QueryContext, entries: Sequence[Finding], room: float = 1.0) -> list[Finding]:
    return timeline.best_that_fit(entries, int(room * context.budget.context_chars))


def when(context: QueryContext, moment: Finding) -> str:
    video = "" if context.scope.only_video else f" in {moment.footage.video.video_id}"
    return f"{format_time(moment.span.start_s)}{video}"


def skimmed(context: QueryContext, subject: str, room: float, read: Sequence[Finding] = ()) -> list[Finding]:
    wordings = list(dict.fromkeys([subject, context.question.text]))
    room_bytes = int(room * context.budget.context_chars)
    return _noted(context, "lines", skim(context.library, wordings, context.scope, room_bytes, read))


def contents(context: QueryContext, read: Sequence[Finding] = (), span: Span | None = None) -> list[Finding]:
    """The screens' headings that have not been read. They tell what comes where."""
    if not (footage := context.footage):
        return []
    known = letters(" ".join(entry.text for entry in read if entry.source == "text"))
    found = headings(footage, (span or footage.span).within(context.scope.span))
    return fitted(context, [line for line in found if letters(line.text) not in known], config.CONTENTS_ROOM)
