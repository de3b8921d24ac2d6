"""Step 1, Decompose: what kind of question this is, what to look for, and where."""

from __future__ import annotations

from dataclasses import dataclass, replace

from emdb.config.ask import CUE_TOKENS, EDGE_S, AskSettings
from emdb.config.limits import MAX_DURATION_S
from emdb.errors import InputError
from emdb.query import phrasing, prompts
from emdb.query.kinds import Kind, Reading, described, read_kind
from emdb.query.library import Library
from emdb.query.question import Question
from emdb.query.times import named_time
from emdb.timecodes import format_time

_ACROSS_VIDEOS = (Kind.MOMENT, Kind.WHEN, Kind.WHETHER, Kind.COUNT, Kind.SCENE_BESIDE, Kind.ACTION_BESIDE)


@dataclass(frozen=True, kw_only=True)
class Plan(Reading):
    text: str  # the question as the answerer gets it
    cues: tuple[str, str, str]  # question, object, scene
    start_s: float
    end_s: float
    is_instant: bool = False  # the question names a time so narrow that it needs no search
    about_words: bool = False  # it asks what is said or written

    @property
    def named_object(self) -> str:
        """The object cue's first words, as a label for a detector."""
        return phrasing.first_phrase(self.cues[1]) if self.subject else ""

    @property
    def items(self) -> list[str]:
        return list(dict.fromkeys(item for sequence in self.sequences for item in sequence))


def decompose(library: Library, question: Question, duration_s: float | None, settings: AskSettings) -> Plan:
    """`duration_s` is None for a question about the whole library, where no timeline is shared."""
    if duration_s is not None and question.start_s >= duration_s:
        raise InputError(f"the span starts after the video ends, at {format_time(duration_s)}")
    text = question.text
    plan = Plan(
        Kind.MOMENT, text, text=text, cues=(text,) * 3, start_s=question.start_s, end_s=question.end_s
    )
    if settings.planning:
        plan = _plan_by_kind(plan, question, duration_s)
    if settings.cues == "rules" and plan.subject:
        return replace(plan, cues=(plan.subject, *phrasing.split_subject(plan.subject)))
    if settings.cues == "model":
        thing, place = library.models.reasoner.generate(prompts.cues(text), CUE_TOKENS)
        return replace(plan, cues=(text, thing or text, place or text))
    return plan


def _plan_by_kind(plan: Plan, question: Question, duration_s: float | None) -> Plan:
    text = phrasing.plainly(question.text)
    named = None if duration_s is None else named_time(text, plan.start_s, min(plan.end_s, duration_s))
    if duration_s is not None and not named:
        _check_time_exists(text, duration_s)
    # "Where is the ball at the end?" is about the ball's scene, wherever that ends.
    if named and (named.is_exact or not described(named.rest)):
        is_instant = named.end_s - named.start_s <= 2 * EDGE_S
        plan = replace(plan, start_s=named.start_s, end_s=named.end_s, is_instant=is_instant)
        text = named.rest
    about_words = phrasing.asks_about_speech(text) or phrasing.asks_about_writing(text)
    reading = read_kind(text, question, is_instant=plan.is_instant, about_words=about_words)
    if duration_s is None and reading.kind not in _ACROSS_VIDEOS:
        reading = Reading(Kind.MOMENT, described(text) or " ".join(question.options))
    if reading.kind in (Kind.SCENE_BESIDE, Kind.ACTION_BESIDE):
        plan = replace(plan, text=prompts.about_these_frames(reading.category))
    return replace(plan, **vars(reading), about_words=about_words)


def _check_time_exists(text: str, duration_s: float) -> None:
    """Beside a description, a time past the end may be a time of day. Alone it is a mistake."""
    named = named_time(text, 0, MAX_DURATION_S)
    if named and named.start_s >= duration_s and not described(named.rest):
        raise InputError(f"the question names a time after the video ends, at {format_time(duration_s)}")
