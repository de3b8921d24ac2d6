"""emdb's own pipeline: plan, gather, answer, check."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from emdb.config.ask import INSTANT_S
from emdb.config.budget import budget_for
from emdb.config.limits import MAX_DURATION_S
from emdb.config.presets import DefaultSettings, PaperSettings
from emdb.errors import InputError
from emdb.models.roles import Prompt
from emdb.models.runtime.usage import metered
from emdb.query import paper
from emdb.query.answer import answer
from emdb.query.answer.from_outline import overview
from emdb.query.check import Verdict, check, is_supported
from emdb.query.evidence import cite, glimpse
from emdb.query.findings import Finding, Scope, Span
from emdb.query.footage import Footage
from emdb.query.gather import gather
from emdb.query.inquiry import Draft, Inquiry
from emdb.query.library import Library
from emdb.query.memory.narratives import Recollection
from emdb.query.plan import Plan, make_plan
from emdb.query.properties import Sense
from emdb.query.question import Question
from emdb.query.tools.search.pictures import likely_videos
from emdb.schemas.results import Answer, Evidence, Stats, Step
from emdb.text.timecodes import format_span, format_time


@dataclass(frozen=True)
class Listeners:
    on_step: Callable[[Step], None] | None = None
    on_text: Callable[[str], None] | None = None
    on_evidence: Callable[[tuple[Evidence, ...]], None] | None = None


def work_out(inquiry: Inquiry) -> Verdict:
    inquiry.note("plan", str(inquiry.plan))
    draft = None if inquiry.is_small else _by_model(inquiry)
    draft = draft or overview(inquiry)
    drafts = [draft] if draft else _by_recipe(inquiry)
    verdict = check(drafts, len(inquiry.plan.question.options))
    inquiry.note(
        "check", f"{'supported' if verdict.found else 'not found'}; confidence {verdict.confidence:.2f}"
    )
    return verdict


def _by_model(inquiry: Inquiry) -> Draft | None:
    from emdb.query.lead import lead  # pydantic is slow to import

    return lead(inquiry)


def _by_recipe(inquiry: Inquiry) -> list[Draft]:
    drafts = []
    for found in gather(inquiry):
        inquiry.note("events", ", ".join(format_span(*one.span) for one in found) or "none")
        inquiry.on_found(found)
        if draft := answer(inquiry, found):
            drafts.append(draft)
            if is_supported(draft) or draft.choice or draft.is_streamed:
                break
    return drafts


def use_tool(library: Library, videos: frozenset[str] | None, name: str, given: Mapping[str, Any]) -> Prompt:
    """One call of a tool, for a model that is not emdb's own."""
    from emdb.query.lead.toolbox import Toolbox

    def note(*_: str) -> None: ...

    footage, plan = _only_footage(library, Scope(videos)), Plan(Question(name), "", "", Span())
    budget = budget_for(
        is_small=False, effort=library.models.choices.effort, named=library.models.choices.budget
    )
    inquiry = Inquiry(library, videos, footage, plan, budget, Recollection(library, note), note, None)
    return Toolbox(inquiry, sees_pictures=True, is_leading=False).call(name, given)


def ask(
    library: Library,
    videos: frozenset[str] | None,
    question: Question,
    settings: DefaultSettings | PaperSettings,
    effort: str,
    listeners: Listeners,
) -> Answer:
    """Runs a preset's pipeline, and keeps the books: steps, costs and the stored answer."""
    began_s = time.perf_counter()
    steps: list[Step] = []

    def note(name: str, detail: str) -> None:
        steps.append(Step(name, detail))
        if listeners.on_step:
            listeners.on_step(steps[-1])

    def show(found: Sequence[Finding]) -> None:
        if listeners.on_evidence and found:
            listeners.on_evidence(glimpse(found, question.span))

    footage = _only_footage(library, Scope(videos, question.span))
    question = _within_scope(library, videos, footage, question)
    memories = Recollection(library, note)
    evidence: tuple[Evidence, ...]
    with metered() as usage:
        if isinstance(settings, PaperSettings):
            run = paper.Run(library, Scope(videos, question.span), question, settings, memories, note)
            verdict, evidence = paper.video_em(run, listeners.on_text)
        else:
            models = library.models
            budget = budget_for(
                is_small=models.is_small("answerer"), effort=effort, named=models.choices.budget
            )
            if not footage and (footage := _scene_of_contest(library, videos, question)):
                videos = frozenset([footage.video.content_hash])
            plan = make_plan(question, footage.span.end_s if footage else None)
            if footage and not footage.video.has_picture:
                plan = _in_words_alone(plan)
            recalled = memories if settings.memories else None
            inquiry = Inquiry(library, videos, footage, plan, budget, recalled, note, listeners.on_text, show)
            verdict = work_out(inquiry)
            evidence = cite(inquiry, verdict.draft.cited if verdict.draft else ())
    draft = verdict.draft
    if listeners.on_text and not (
        draft and (draft.choice or (draft.is_streamed and draft.text == verdict.text))
    ):
        listeners.on_text(f"\n{verdict.text}" if draft and draft.is_streamed else verdict.text)
    seconds = time.perf_counter() - began_s
    stats = Stats(
        draft.frames if draft else 0, memories.built, memories.reused, seconds, usage.requests, usage.tokens
    )
    choice = draft.choice if draft else None
    result = Answer(
        question.text, verdict.text, choice, verdict.confidence, verdict.found, evidence, stats, tuple(steps)
    )
    library.store.derived.save_answer(result)
    return result


def _within_scope(
    library: Library, videos: frozenset[str] | None, footage: Footage | None, question: Question
) -> Question:
    """Without a playhead or earlier evidence that lies outside what the question may draw on."""
    at_s, after = question.at_s if footage else None, question.after
    if footage and at_s is not None:
        if at_s > footage.span.end_s + INSTANT_S:
            raise InputError(f"the playhead is after the video ends, at {format_time(footage.span.end_s)}")
        at_s = max(min(at_s, footage.span.end_s - INSTANT_S), 0)
        at_s = at_s if question.span.meets(Span(at_s, at_s)) else None
    if after:
        known = (record.video for record in library.store.ledger.records())
        ids = {video.video_id for video in known if videos is None or video.content_hash in videos}
        inside = (
            one
            for one in after.evidence
            if one.video_id in ids and question.span.meets(Span(one.start_s, one.end_s))
        )
        after = replace(after, evidence=tuple(inside))
    return replace(question, at_s=at_s, after=after)


def _in_words_alone(plan: Plan) -> Plan:
    """Options are ranked in time by their pictures, so without any the answerer is left to read."""
    sense = Sense.SAID if plan.sense is Sense.SAID else Sense.TOLD
    return replace(plan, sense=sense, contest=None if plan.question.options else plan.contest)


def _scene_of_contest(library: Library, videos: frozenset[str] | None, question: Question) -> Footage | None:
    """Videos share no timeline, so "which comes first" is put to the one that best fits all the things."""
    if question.options or not (contest := make_plan(question, MAX_DURATION_S).contest):
        return None
    sought = " and ".join(contest.things)
    likely = likely_videos(library, (sought, sought, sought), Scope(videos, question.span))
    return max(
        likely, key=lambda one: min(library.match(one, thing).max() for thing in contest.things), default=None
    )


def _only_footage(library: Library, scope: Scope) -> Footage | None:
    if not scope.only_video:
        records = (
            one
            for one in library.store.ledger.records()
            if scope.videos is None or one.video.content_hash in scope.videos
        )
        if not any(one.is_askable for one in records):
            raise InputError(
                "there is no video to ask; ingest one with the frames stage, or widen the filters"
            )
        return None
    footage = library.footage(scope.only_video)
    if scope.span.start_s >= footage.span.end_s:
        raise InputError(f"the span starts after the video ends, at {format_time(footage.span.end_s)}")
    return footage
