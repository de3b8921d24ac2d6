"""Answers a question, and keeps the books: steps, costs and the stored answer. Start at `loop.py`."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from emdb.config.ask import INSTANT_S, JUST_SAID_S
from emdb.config.budget import ROOMY
from emdb.config.presets import DefaultSettings, PaperSettings
from emdb.errors import InputError
from emdb.models.language.conversation import Prompt
from emdb.models.runtime.usage import metered
from emdb.query import paper
from emdb.query.ask.context import QueryContext, Verdict
from emdb.query.ask.evidence import cite, glimpse
from emdb.query.ask.loop import work_out
from emdb.query.findings import Finding, Scope, Span
from emdb.query.library import Library
from emdb.query.memory.builder import MemoryBuilder
from emdb.query.question import Question
from emdb.query.search.ranking import Focus
from emdb.schemas.results import Answer, Evidence, Stats, Step
from emdb.text.timecodes import format_time


@dataclass(frozen=True)
class Listeners:
    on_step: Callable[[Step], None] | None = None
    on_text: Callable[[str], None] | None = None
    on_evidence: Callable[[tuple[Evidence, ...]], None] | None = None


def ask(
    library: Library,
    videos: frozenset[str] | None,
    question: Question,
    settings: DefaultSettings | PaperSettings,
    effort: str,
    listeners: Listeners,
) -> Answer:
    began_s = time.perf_counter()
    steps: list[Step] = []

    def note(name: str, detail: str) -> None:
        steps.append(Step(name, detail))
        if listeners.on_step:
            listeners.on_step(steps[-1])

    def show(found: Sequence[Finding]) -> None:
        if listeners.on_evidence and found:
            listeners.on_evidence(glimpse(found, question.span))

    scope, memories = _checked_scope(library, Scope(videos, question.span)), MemoryBuilder(library, note)
    with metered() as usage:
        if isinstance(settings, PaperSettings):
            run = paper.Run(library, scope, question, settings, memories, note)
            reply, evidence = paper.video_em(run, listeners.on_text)
            verdict = Verdict(
                reply.text, bool(evidence and reply.text), reply.chance, (), reply.choice, not reply.choice
            )
            frames = reply.frames
        else:
            question = _with_playhead_in_scope(library, scope, question)
            budget, recalled = (
                library.models.budget("answerer", effort),
                memories if settings.memories else None,
            )
            focus = _focus(library, scope, question)
            context = QueryContext(
                library,
                question,
                scope,
                budget,
                recalled,
                focus,
                note,
                listeners.on_text,
                show,
                _read_before(library, scope, question),
            )
            verdict = work_out(context)
            evidence, frames = cite(context, verdict.cited), len(context.looked_at)
    if listeners.on_text and not (verdict.choice or verdict.is_streamed):
        listeners.on_text(verdict.text)
    stats = Stats(
        frames, memories.built, memories.reused, time.perf_counter() - began_s, usage.requests, usage.tokens
    )
    answer = Answer(
        question.text,
        verdict.text,
        verdict.choice,
        verdict.confidence,
        verdict.found,
        evidence,
        stats,
        tuple(steps),
    )
    library.last_read = (answer, verdict.read)
    library.store.derived.save_answer(answer)
    return answer


def use_tool(library: Library, videos: frozenset[str] | None, name: str, given: Mapping[str, Any]) -> Prompt:
    """One call of a tool, for a model that is not emdb's own."""
    from emdb.query.ask.tools import Toolbox  # pydantic is slow to import

    scope, choices = _checked_scope(library, Scope(videos)), library.models.choices
    budget = ROOMY.scaled(choices.effort, choices.budget)
    context = QueryContext(library, Question(name), scope, budget, MemoryBuilder(library, lambda *_: None))
    return Toolbox(context, sees_pictures=True).call(name, given)


def _checked_scope(library: Library, scope: Scope) -> Scope:
    if scope.only_video:
        if scope.span.start_s >= (end_s := library.footage(scope.only_video).span.end_s):
            raise InputError(f"the span starts after the video ends, at {format_time(end_s)}")
    elif not library.askable(scope):
        raise InputError("there is no video to ask; ingest one with the frames stage, or widen the filters")
    return scope


def _with_playhead_in_scope(library: Library, scope: Scope, question: Question) -> Question:
    if question.at_s is None or not scope.only_video:
        return replace(question, at_s=None)
    end_s = library.footage(scope.only_video).span.end_s
    if question.at_s > end_s + INSTANT_S:
        raise InputError(f"the playhead is after the video ends, at {format_time(end_s)}")
    at_s = max(min(question.at_s, end_s - INSTANT_S), 0)
    return replace(question, at_s=at_s if scope.span.meets(Span(at_s, at_s)) else None)


def _read_before(library: Library, scope: Scope, question: Question) -> tuple[Finding, ...]:
    answer, entries = library.last_read or (None, ())
    allowed = all(
        (scope.videos is None or entry.footage.video.content_hash in scope.videos)
        and entry.span.within(scope.span) == entry.span
        for entry in entries
    )
    return entries if allowed and question.after == answer else ()


def _focus(library: Library, scope: Scope, question: Question) -> Focus | None:
    """What the last answer cited first, if the question may draw on it, or else what was just played."""
    if question.after and question.after.found:
        hashes = {video.video_id: video.content_hash for video in library.askable(scope)}
        for cited in question.after.evidence:
            if cited.video_id in hashes and scope.span.meets(span := Span(cited.start_s, cited.end_s)):
                return Focus(library.footage(hashes[cited.video_id]), span.within(scope.span))
    if question.at_s is not None and scope.only_video:
        return Focus(
            library.footage(scope.only_video),
            Span(question.at_s - JUST_SAID_S, question.at_s).within(scope.span),
        )
    return None
