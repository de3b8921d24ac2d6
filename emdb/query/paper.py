"""Algorithm 1 of Video-EM, step for step. Its ablations and baselines leave steps out."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from emdb.config import paper as config
from emdb.config.presets import PaperSettings
from emdb.errors import InputError
from emdb.query import paper_prompts as prompts
from emdb.query.findings import Scope, Span
from emdb.query.footage import Footage, spread
from emdb.query.library import Library
from emdb.query.memory import events
from emdb.query.memory.builder import MemoryBuilder
from emdb.query.odds import softmax
from emdb.query.options import chance_of_yes, option_scores
from emdb.query.question import LETTERS, Question
from emdb.query.search.pictures import likely_videos
from emdb.schemas.results import Evidence
from emdb.text.timecodes import format_span, format_time


@dataclass(frozen=True)
class Run:
    library: Library
    scope: Scope
    question: Question
    settings: PaperSettings
    memories: MemoryBuilder
    note: Callable[[str, str], None]


@dataclass(frozen=True)
class Event:
    footage: Footage
    span: Span
    frames: Sequence[int]

    def over(self, span: Span) -> Event:
        return Event(self.footage, span, self.footage.frames_in(*span))


@dataclass(frozen=True)
class EpisodicMemory:
    event: Event
    evidence: Evidence
    confidence: float | None = None  # the reasoner's, that it answers the question


@dataclass(frozen=True)
class Reply:
    text: str
    choice: str | None
    chance: float  # that it is right, as the answerer sees it
    frames: int


Cues = tuple[str, str, str]  # question, object, scene


def video_em(run: Run, on_text: Callable[[str], None] | None) -> tuple[Reply, tuple[Evidence, ...]]:
    queries = decompose(run)
    keyframes = top_k(run, queries)
    key_events = event_segmentation(keyframes)
    expanded = event_expansion(run, key_events)
    memories = epi_mem_construct(run, expanded)
    if run.settings.reasoning:
        judged = [cot_recurse(run, memory, depth=1) for memory in memories]
        judged.sort(key=lambda memory: -(memory.confidence or 0))
        memories = [memory for memory in judged if _is_valid(run, memory)] or judged[:1]
    return video_llm(run, memories, on_text), tuple(memory.evidence for memory in memories)


def decompose(run: Run) -> Cues:
    text = thing = place = run.question.text
    if run.settings.decompose:
        thing, place = run.library.models.reasoner.generate(prompts.cues(text), config.CUE_TOKENS)
    run.note("plan", f"object: {thing}; scene: {place}")
    return text, thing or text, place or text


def top_k(run: Run, queries: Cues) -> dict[Footage, list[int]]:
    """By Eq. 1. The baselines take evenly spaced frames, or none."""
    settings, span = run.settings, run.scope.span
    if settings.keyframes == "uniform" and not run.scope.only_video:
        raise InputError("evenly spaced frames need one video; name it, or change the preset")
    # One search with this vector equals the weighted sum of three.
    vector = np.asarray(config.CUE_WEIGHTS, np.float32) @ np.stack(
        list(map(run.library.text_vector, queries))
    )
    keyframes = {}
    for footage in likely_videos(run.library, vector, run.scope) if settings.keyframes != "none" else []:
        if settings.keyframes == "uniform":
            seconds = range(int(span.start_s), math.ceil(min(span.end_s + 0.5, footage.span.end_s)))
            keyframes[footage] = [footage.frame_at(second) for second in spread(seconds, settings.top_k)]
        else:
            allowed = footage.frames_in(*span)
            scores = footage.timeline.vectors[allowed] @ vector
            keyframes[footage] = [
                allowed[place] for place in np.argsort(-scores, kind="stable")[: settings.top_k]
            ]
    times = (format_time(footage.time_of(frame)) for footage, frames in keyframes.items() for frame in frames)
    run.note("retrieve", ", ".join(times) or "no frames")
    return keyframes


def event_segmentation(keyframes: dict[Footage, list[int]]) -> list[Event]:
    return [
        Event(footage, footage.span_of(run), run)
        for footage, frames in keyframes.items()
        for run in events.event_segmentation(footage, frames)
    ]


def event_expansion(run: Run, key_events: Sequence[Event]) -> list[Event]:
    expanded = []
    for event in key_events:
        span = events.event_expansion(event.footage, event.span, run.settings.expansion_s).within(
            run.scope.span
        )
        expanded.append(event.over(span) if run.settings.expansion_s else replace(event, span=span))
    run.note("events", ", ".join(format_span(*event.span) for event in expanded) or "none")
    return expanded


def epi_mem_construct(run: Run, found: Sequence[Event]) -> list[EpisodicMemory]:
    settings = run.settings
    sources = [
        run.memories.paper_source(event.footage, event.span, settings.memory_frames) for event in found
    ]
    evidence = [
        Evidence(event.footage.video.video_id, *event.span, "", frame_times_s=source.times_s)
        for event, source in zip(found, sources, strict=True)
    ]
    for place, memory in enumerate(
        run.memories.memories(sources) if settings.narrative or settings.relationships else []
    ):
        if settings.narrative:
            evidence[place] = replace(evidence[place], narrative=memory.narrative)
        if settings.relationships:
            evidence[place] = replace(
                evidence[place], object_counts=memory.object_counts, relations=memory.relations
            )
    return list(map(EpisodicMemory, found, evidence))


def cot_recurse(run: Run, memory: EpisodicMemory, depth: int) -> EpisodicMemory:
    """The first part of an event that suffices, earlier half first; failing that, its best part."""
    best = replace(memory, confidence=predict_cot(run, memory))
    run.note(
        "reason", f"{'  ' * (depth - 1)}{format_span(*memory.event.span)} confidence {best.confidence:.2f}"
    )
    if _is_valid(run, best) or depth >= run.settings.max_depth:
        return best
    halves = [memory.event.over(span) for span in events.cluster(memory.event.footage, memory.event.span)]
    for half in epi_mem_construct(run, halves):
        part = cot_recurse(run, half, depth + 1)
        if _is_valid(run, part):
            return part
        best = max(best, part, key=lambda judged: judged.confidence or 0)
    return best


def predict_cot(run: Run, memory: EpisodicMemory) -> float:
    """A reasoner that can think does, and states its confidence. Another gives its chance of saying yes."""
    reasoner, text = run.library.models.reasoner, _as_text(memory.evidence)
    if reasoner.can_think:
        asked = prompts.suffices(text, run.question.text, thinks=True)
        [reply] = reasoner.generate([asked], config.JUDGEMENT_TOKENS, think=True)
        if stated := re.findall(r"(?<![\d.])(?:0?\.\d+|[01](?:\.0+)?)(?![\d%]|\.\d)", reply):
            return float(stated[-1])
    asked = prompts.suffices(text, run.question.text, thinks=False)
    return chance_of_yes(reasoner, asked)


def video_llm(run: Run, memories: Sequence[EpisodicMemory], on_text: Callable[[str], None] | None) -> Reply:
    library, question = run.library, run.question
    in_order = sorted(memories, key=lambda memory: (memory.evidence.video_id, memory.event.span))
    frames = dict.fromkeys(
        (memory.event.footage, frame) for memory in in_order for frame in memory.event.frames
    )
    shown = spread(list(frames), run.settings.answer_frames)
    pictures = [picture for footage, frame in shown for picture in library.pictures(footage, [frame])]
    notes = list(filter(None, (_as_text(memory.evidence) for memory in in_order)))
    context = prompts.context(
        pictures, notes, in_order[0].event.footage.span.end_s if run.scope.only_video and shown else None
    )
    run.note("answer", f"frames shown: {len(pictures)}; characters of memory: {sum(map(len, notes))}")
    # The paper's answerer is a video model. Where ours reads text only, the narrator stands in.
    role = "answerer" if library.models.answerer.sees_pictures else "narrator"
    answerer, orders = getattr(library.models, role), library.models.budget(role).option_orders
    if question.options:
        chances = softmax(
            option_scores(answerer, context, f"Question: {question.text}", question.options, orders)
        )
        best = int(chances.argmax())
        text, choice, chance = question.options[best], LETTERS[best], float(chances[best])
    else:
        [text], choice = (
            answerer.generate([[*context, question.text]], config.ANSWER_TOKENS, on_text),
            None,
        )
        checked = [*context, prompts.is_supported(question.text, text)]
        chance = chance_of_yes(answerer, checked)
    return Reply(text, choice, chance, len(pictures))


def _is_valid(run: Run, memory: EpisodicMemory) -> bool:
    return (memory.confidence or 0) >= run.settings.enough_confidence


def _as_text(memory: Evidence) -> str:
    parts = {"": memory.narrative, "Object counts: ": memory.object_counts, "Positions: ": memory.relations}
    lines = [label + text for label, text in parts.items() if text]
    return f"[{format_span(memory.start_s, memory.end_s)}] " + "\n".join(lines) if lines else ""
