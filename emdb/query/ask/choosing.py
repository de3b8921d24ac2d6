"""The first evidence for a question with options. Each option is a clue to where the answer lies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from emdb.config import ask as config
from emdb.config.search import EVEN_MATCH
from emdb.query.ask import fetch, reading
from emdb.query.ask.context import Notes, QueryContext
from emdb.query.ask.looking import frames_to_see, look
from emdb.query.ask.plan import Plan
from emdb.query.findings import Finding, Span
from emdb.query.memory import timeline
from emdb.query.search.pages import is_page


def weigh(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """Words and pictures together, since an answer must be given either way."""
    moments = fetch.pictures_for(context, plan.subject)
    passages, match = reading.likeliest(context, plan, moments)
    is_told = match is not None and match >= (0 if plan.kind == "visual" else config.HOPEFUL_PASSAGE)
    words = passages if is_told else []
    supports = [config.MATCH_WEIGHT * (match - config.HOPEFUL_PASSAGE)] if match is not None else []
    seen: list[Finding] = []
    if moments and not (is_told and plan.kind != "visual" and supports[0] >= config.SURE_SUPPORT):
        best = moments[0]
        supports.append(config.MATCH_WEIGHT * (best.score - EVEN_MATCH) - config.LOOSE_SUPPORT)
        if plan.kind == "visual" or not is_page(context.library, best):
            seen = look(context, frames_to_see(moments, context.first_frame_count), "")
        words = [*fetch.words_at(best), *words]
    entries = fetch.fitted(context, words, config.BESIDE_ROOM if plan.kind == "visual" else 1.0)
    entries = [*(seen or fetch.first_frames(context, moments)), *entries]
    yield Notes(entries, support=max(supports, default=-config.SUREST_LOG_ODDS))


def beside(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    """What follows a sight may be the rest of its own action, or the next scene. Likewise before it."""
    anchor = fetch.anchor_of(context, plan)
    if not anchor or anchor.text:
        yield from (reading.beside if anchor else weigh)(context, plan)
        return
    bounds, (start_s, end_s) = context.scope.span.within(anchor.footage.span), anchor.span
    if plan.kind == "after":
        sides = [Span(anchor.time_s, end_s), Span(end_s, end_s + config.NEXT_SCENE_S)]
    else:
        sides = [Span(start_s - config.NEXT_SCENE_S, start_s), Span(start_s, anchor.time_s)]
    sides = [side.within(bounds) for side in sides if side.within(bounds).length_s] or [anchor.span]
    span, count = Span(sides[0].start_s, sides[-1].end_s), max(context.first_frame_count // len(sides), 1)
    frames = [
        replace(frame, span=span)
        for side in sides
        for frame in fetch.spread_frames(context, anchor.footage, side, count)
    ]
    words = fetch.fitted(context, timeline.read(anchor.footage, span), config.BESIDE_ROOM)
    remark = f"{timeline.quoted(plan.subject)} is at {fetch.when(context, anchor)}."
    yield Notes([*look(context, frames, ""), *words], [remark], support=anchor.support - config.LOOSE_SUPPORT)


def things_in(options: Sequence[str]) -> tuple[str, ...]:
    """The options, or their parts where each lists the same things in another order."""
    parts = [sorted(part.strip().lower() for part in option.split(",")) for option in options]
    return tuple(parts[0] if parts and all(own == parts[0] for own in parts) else options)
