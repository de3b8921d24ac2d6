"""Algorithm 1 of Video-EM. Presets only set its switches."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from emdb.config.ask import AskSettings
from emdb.query import prompts
from emdb.query.answer import Answerer
from emdb.query.events import Event
from emdb.query.library import Library
from emdb.query.locate import locate
from emdb.query.memory import Recollection
from emdb.query.neighbours import step_aside
from emdb.query.plan import Plan, decompose
from emdb.query.question import Question
from emdb.query.reason import Reasoner
from emdb.query.retrieve import Hit, retrieve
from emdb.schemas.results import Answer, Stats, Step, Video
from emdb.timecodes import format_span, format_time

_LISTED = 8  # hits or events on one line of --explain


def ask(
    library: Library,
    video: Video | None,
    question: Question,
    settings: AskSettings,
    on_step: Callable[[Step], None] | None,
    on_text: Callable[[str], None] | None,
) -> Answer:
    began_s = time.perf_counter()
    steps: list[Step] = []

    def note(name: str, detail: str) -> None:
        steps.append(Step(name, detail))
        if on_step:
            on_step(steps[-1])

    plan = decompose(
        library, question, library.footage(video.content_hash).end_s if video else None, settings
    )
    note("plan", _describe_plan(plan))
    hits = retrieve(library, video, plan, question.options, settings)
    note("retrieve", _describe_hits(hits))
    events = locate(library, video, plan, hits, settings)
    note("events", _describe_events(events))
    recollection = Recollection(library, settings, question, plan.named_object, note)
    kept = Reasoner(library, plan, settings, recollection, note).select(events)
    kept = step_aside(library, kept, plan)
    evidence = recollection.remember([one.event for one in kept])
    for memory in filter(None, map(prompts.recalled, evidence)):
        note("remember", memory)
    reply = Answerer(library, plan, settings, video is None, note).answer(
        question.options, kept, evidence, on_text
    )

    stats = Stats(reply.frames, recollection.built, recollection.reused, time.perf_counter() - began_s)
    answer = Answer(
        question.text,
        reply.text,
        reply.choice,
        reply.confidence,
        reply.found,
        tuple(evidence),
        stats,
        tuple(steps),
    )
    library.store.save_answer(answer)
    return answer


def _describe_plan(plan: Plan) -> str:
    _, thing, place = plan.cues
    sought = "; ".join(plan.items) or (plan.subject and f"{plan.subject} (object: {thing}; scene: {place})")
    span = f"to {format_time(plan.end_s)}" if plan.end_s < float("inf") else "to the end"
    return f"{plan.kind} question, from {format_time(plan.start_s)} {span}" + (
        sought and f", seeking {sought}"
    )


def _describe_hits(hits: Sequence[Hit]) -> str:
    listed = (
        f"{format_time(hit.time_s)} {hit.passage.source if hit.passage else 'visual'} {hit.score:.1f}"
        for hit in hits[:_LISTED]
    )
    return f"{', '.join(listed)} ({len(hits)} in all)" if hits else "no search by the question's own words"


def _describe_events(events: Sequence[Event]) -> str:
    listed = (format_span(event.start_s, event.end_s) for event in events[:_LISTED])
    return f"{', '.join(listed)} ({len(events)} in all)" if events else "none"
