"""Findings as the evidence that an answer cites."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from emdb.config.ask import EVIDENCE_FRAMES, SPEECH_CONTEXT_S
from emdb.query.ask.context import QueryContext
from emdb.query.findings import Finding, Span
from emdb.query.search.frames import frames_of
from emdb.schemas.results import Evidence
from emdb.text.speakers import in_turns
from emdb.text.words import without_repeats


def cite(context: QueryContext, found: Sequence[Finding]) -> tuple[Evidence, ...]:
    """No two repeat a span. Each has the stored memory that fits it best, and none is built for this."""
    kept: list[Finding] = []
    for finding in found:
        inside = finding.over(finding.span.within(context.question.span))
        if not any(_repeats(inside, other) for other in kept):
            kept.append(inside)
    return tuple(_with_memory(context, finding) for finding in kept)


def glimpse(found: Sequence[Finding], bounds: Span) -> tuple[Evidence, ...]:
    """Candidates, before any is checked. It reads nothing, so it delays no answer."""
    return tuple(
        Evidence(
            finding.footage.video.video_id,
            *finding.span.within(bounds),
            narrative=finding.text if finding.source == "memory" else "",
            speech=finding.text if finding.source == "speech" else "",
            screen_text=finding.text if finding.source == "text" else "",
            frame_times_s=(finding.time_s,) if finding.footage.video.has_picture else (),
        )
        for finding in found
    )


def _repeats(finding: Finding, other: Finding) -> bool:
    return finding.meets(other) and finding.span.within(other.span).length_s >= finding.span.length_s * 0.8


def _with_memory(context: QueryContext, finding: Finding) -> Evidence:
    bounds = context.question.span
    evidence = _with_words(finding, bounds)
    if memory := context.memories and context.memories.best_for(finding, bounds):
        return replace(
            evidence,
            narrative=memory.narrative,
            object_counts=memory.object_counts,
            relations=memory.relations,
        )
    return evidence


def _with_words(finding: Finding, bounds: Span) -> Evidence:
    """Joined now, not stored, so that a stage that is added later outdates no memory."""
    footage, span = finding.footage, finding.span
    speech = footage.words_in(span.widened(SPEECH_CONTEXT_S).within(bounds), "speech")
    lines = (line for screen in footage.words_in(span, "text") for line in screen.text.splitlines())
    frames = (
        {finding.peak, *frames_of(footage, span, EVIDENCE_FRAMES)} if footage.video.has_picture else set()
    )
    return Evidence(
        footage.video.video_id,
        *span,
        narrative="",
        speech=" ".join(in_turns(speech)),
        screen_text="\n".join(without_repeats(lines)),
        frame_times_s=tuple(map(footage.time_of, sorted(frames))),
        quote=finding.quote,
    )
