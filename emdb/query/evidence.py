"""Findings as the evidence that an answer cites."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from emdb.config.ask import EVIDENCE_FRAMES, SPEECH_CONTEXT_S
from emdb.config.models import USUAL_LABELS
from emdb.query.findings import Finding, Span
from emdb.query.inquiry import Inquiry
from emdb.query.memory.objects import sight
from emdb.query.memory.relationships import count_evolution, location_evolution
from emdb.query.tools.look import look
from emdb.query.tools.recall import source_of
from emdb.schemas.results import Evidence
from emdb.text.words import singular, without_repeats


def cite(inquiry: Inquiry, found: Sequence[Finding]) -> tuple[Evidence, ...]:
    """No two repeat a span. Each has its episode's memory if that is stored, and none is built for this."""
    bounds, memories = inquiry.plan.question.span, inquiry.memories
    kept: list[Finding] = []
    for one in (one.over(one.span.within(bounds)) for one in found):
        if not any(_repeats(one, other) for other in kept):
            kept.append(one)
    sources = [source_of(memories, one, bounds) for one in kept] if memories else []
    stored = memories.stored(sources) if memories else {}
    evidence = [_with_words(one, bounds) for one in kept]
    for place, source in enumerate(sources):
        if memory := stored.get(source):
            evidence[place] = replace(
                evidence[place],
                narrative=memory.narrative,
                object_counts=memory.object_counts,
                relations=memory.relations,
            )
    if kept and not kept[0].is_words:
        evidence[0] = _with_named_object(inquiry, kept[0], evidence[0])
    return tuple(evidence)


def glimpse(found: Sequence[Finding], bounds: Span) -> tuple[Evidence, ...]:
    """Candidates, before any is judged. It reads nothing, so it delays no answer."""
    return tuple(
        Evidence(
            one.footage.video.video_id,
            *one.span.within(bounds),
            narrative="",
            speech=one.text if one.source == "speech" else "",
            screen_text=one.text if one.source == "text" else "",
            frame_times_s=(one.time_s,) if one.footage.video.has_picture else (),
        )
        for one in found
    )


def _repeats(one: Finding, other: Finding) -> bool:
    return one.meets(other) and one.span.within(other.span).length_s >= one.span.length_s * 0.8


def _with_words(one: Finding, bounds: Span) -> Evidence:
    """Joined now, not stored, so that a stage that is added later outdates no memory."""
    footage = one.footage
    speech = footage.words_in(one.span.widened(SPEECH_CONTEXT_S).within(bounds), "speech")
    lines = (line for screen in footage.words_in(one.span, "text") for line in screen.text.splitlines())
    frames = {one.peak, *look(footage, one.span, EVIDENCE_FRAMES)} if footage.video.has_picture else set()
    return Evidence(
        footage.video.video_id,
        *one.span,
        narrative="",
        speech=" ".join(line.text for line in speech),
        screen_text="\n".join(without_repeats(lines)),
        frame_times_s=tuple(map(footage.time_of, sorted(frames))),
        quote=one.quote,
    )


def _with_named_object(inquiry: Inquiry, one: Finding, evidence: Evidence) -> Evidence:
    """An open-vocabulary detector also looks for what the question names. The memory stays as it is."""
    library, label = inquiry.library, inquiry.plan.named_object
    if not label or singular(label) in USUAL_LABELS or not library.models.open_vocabulary or one.log_odds < 0:
        return evidence
    named = sight(library, one.footage.video.content_hash, evidence.frame_times_s, (label,))
    return replace(
        evidence,
        object_counts="; ".join(filter(None, [count_evolution(named), evidence.object_counts])),
        relations="; ".join(filter(None, [location_evolution(named), evidence.relations])),
    )
