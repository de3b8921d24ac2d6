"""Step 1, Decompose: what kind of question this is, what to look for, and where."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from emdb.config.ask import CUE_TOKENS, AskSettings
from emdb.errors import InputError
from emdb.query import phrasing, prompts
from emdb.query.library import Library
from emdb.query.phrasing import VIDEO, content_words, split_subject, subject_of
from emdb.query.question import Question
from emdb.query.times import named_time
from emdb.timecodes import format_time


class Kind(StrEnum):
    MOMENT = "moment"  # about something that the question describes
    WHEN = "when"  # asks where that thing is, or whether it is there
    COUNT = "count"
    OVERVIEW = "overview"  # about the whole video or span
    BEFORE = "before"  # asks for the neighbour of what it describes
    AFTER = "after"
    ORDER = "order"  # each option is a sequence
    FIRST = "first"  # each option is a thing to find
    LAST = "last"
    PRESENT = "present"
    ABSENT = "absent"
    LONGEST = "longest"


@dataclass(frozen=True)
class Plan:
    kind: Kind
    text: str  # the question as the answerer gets it
    subject: str  # what must be on show; empty when any frame of the span will do
    cues: tuple[str, str, str]  # question, object, scene
    start_s: float
    end_s: float
    sequences: tuple[tuple[str, ...], ...] = ()  # for each option, the things it names, in its order
    about_words: bool = False  # asks what is said or written

    @property
    def named_object(self) -> str:
        """The object cue's first words, as a label for a detector."""
        return phrasing.first_phrase(self.cues[1]) if self.subject else ""

    @property
    def items(self) -> list[str]:
        return list(dict.fromkeys(item for sequence in self.sequences for item in sequence))


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SHOWN = r"(?:appears?|appeared|shown|seen|comes?|came|happens?|happened|occurs?|featured?|features|visible)"
_CLOSE = r"(?:(?:right|just|immediately|directly|straight|shortly|next) )?"
_NEIGHBOUR = _pattern(
    rf"^(?:what|which)\b[\w' ]{{0,40}}?\b(?:(?:{_SHOWN}|see|show|is|cuts? to|plays?)"
    rf"(?: next| on screen| in {VIDEO})? "
    rf"{_CLOSE}(?P<side>after|before|following)|(?P<verb>follows|precedes)) (?P<anchor>.+)"
)
_NEIGHBOUR_FIRST = _pattern(
    rf"^{_CLOSE}(?P<side>after|before|following) (?P<anchor>.+), (?:what|which)\b[\w' ]{{0,30}}?"
    rf"\b(?P<verb>{_SHOWN}|see|show|cuts? to|follows)(?: next| on screen| in {VIDEO})?\W*$"
)
_ORDER = _pattern(r"\b(?:order(?:ed|ing)?|sequence|chronolog\w+)\b")
_STEP = _pattern(r"\s*(?:[,;>\u2192]|-+>|\bthen\b|\bfollowed by\b)+\s*(?:(?:and|then|finally|first)\b\s*)*")
_LABEL = re.compile(r"\([a-h1-9]\)|[\u2460-\u2468]|(?<!\S)[a-h1-9][.)](?= )")
# "Which of these animals", but not "what colour is the car that": the options must be what is sought.
_WHICH = (
    rf"^(?:(?:according to|in) {VIDEO}, )?(?:what|which|who)(?: one)?(?: of (?:these|the following|the))?"
    r"(?: (?!the\b|colou?r\b)[\w'-]+){0,5}? "
)
_ANYWHERE = rf"(?: somewhere| anywhere| at all| at (?:some|any) point| on screen)?(?: in {VIDEO})?\W*$"
_OTHERS = r"(?:all )?the (?:others|rest)"
_CONTAIN = r"(?:show|contain|include|feature)"
_OPTION_PATTERNS = {
    Kind.FIRST: rf"(?:{_SHOWN}|see) (?:the )?(?:first|earliest|before {_OTHERS}){_ANYWHERE}",
    Kind.LAST: rf"(?:{_SHOWN}|see) (?:the )?(?:last|latest|after {_OTHERS}){_ANYWHERE}",
    Kind.LONGEST: r"(?:(?:the )?most (?:of the )?(?:screen |running )?time|(?:the )?longest)\b",
    Kind.ABSENT: rf"(?:(?:{VIDEO} )?(?:not|never|\w+n't)(?: be)? (?:{_SHOWN}|{_CONTAIN}){_ANYWHERE}"
    rf"|(?:not in|(?:absent|missing) from) {VIDEO})",
    Kind.PRESENT: rf"(?:{_SHOWN}|{VIDEO} {_CONTAIN}){_ANYWHERE}",
}
_OPTION_KINDS = {kind: _pattern(_WHICH + ending) for kind, ending in _OPTION_PATTERNS.items()}
_WHEN = _pattern(
    rf"^(?:when|at (?:what|which) (?:time|point|moment)|where in {VIDEO}|find|show me)\b"
    r"(?!.*, (?:what|who|which|how|why|where))"
)
_COUNT = _pattern(r"\bhow many\b(?! (?:seconds|minutes|hours|days|years|times)\b)")
_OVERVIEW = _pattern(
    rf"\b(?:summar(?:y|i[sz]e)|overview|overall|genre|(?:main|primary|overarching) (?:topic|theme|idea|point|"
    rf"subject|goal|purpose|objective|focus)|{VIDEO} (?:\w+ )?about)\b"
)
_VAGUE = frozenset(
    {"going", "happening", "happens", "see", "seen", "scene", "screen", "object", "thing", "here"}
)


def decompose(library: Library, question: Question, duration_s: float | None, settings: AskSettings) -> Plan:
    """`duration_s` is None for a question about the whole library, where no timeline is shared."""
    if duration_s is not None and question.start_s >= duration_s:
        raise InputError(f"the span starts after the video ends, at {format_time(duration_s)}")
    text = question.text
    plan = Plan(Kind.MOMENT, text, subject_of(text), (text, text, text), question.start_s, question.end_s)
    if settings.planning:
        plan = plan_by_kind(plan, question, duration_s)
    if settings.cues == "rules" and plan.subject:
        return replace(plan, cues=(plan.subject, *split_subject(plan.subject)))
    if settings.cues == "model":
        thing, place = library.models.reasoner.generate(prompts.cues(text), CUE_TOKENS)
        return replace(plan, cues=(text, thing or text, place or text))
    return plan


def plan_by_kind(plan: Plan, question: Question, duration_s: float | None) -> Plan:
    text = question.text
    is_timed = False
    if duration_s is not None and (named := named_time(text, duration_s)):
        start_s, end_s = max(named.start_s, plan.start_s), min(named.end_s, plan.end_s)
        # "Where is the ball at the end?" is about the ball's scene, wherever that ends.
        if start_s < end_s and (named.is_exact or not _described(named.rest)):
            plan, text, is_timed = replace(plan, start_s=start_s, end_s=end_s), named.rest, True
    about_words = phrasing.asks_about_speech(text) or phrasing.asks_about_writing(text)
    plan = replace(plan, subject=_described(text), about_words=about_words)

    if _WHEN.search(text) and plan.subject and not question.options:
        return replace(plan, kind=Kind.WHEN)
    if duration_s is None:
        return plan
    if match := _NEIGHBOUR.search(text) or _NEIGHBOUR_FIRST.search(text):
        is_before = (match["side"] or match["verb"]).lower() in ("before", "precedes")
        anchor = re.sub(
            r"^(?:the )?(?:scene|shot|clip|part|footage) (?:of|with|where|showing) ", "", match["anchor"]
        )
        if subject := _described(anchor):
            kind = Kind.BEFORE if is_before else Kind.AFTER
            return replace(plan, kind=kind, subject=subject, text=prompts.NEIGHBOUR_QUESTION)
    if _ORDER.search(text) and (sequences := _sequences(question)):
        return replace(plan, kind=Kind.ORDER, subject="", sequences=sequences)
    if question.options and not is_timed:
        for kind, pattern in _OPTION_KINDS.items():
            if pattern.search(text):
                return replace(plan, kind=kind, subject="", sequences=tuple((o,) for o in question.options))
    if _COUNT.search(text):
        return replace(plan, kind=Kind.COUNT)
    if _OVERVIEW.search(text) or not plan.subject:
        return replace(plan, kind=Kind.OVERVIEW, subject="")
    return plan


def _described(text: str) -> str:
    subject = subject_of(text)
    return subject if set(content_words(subject)) - _VAGUE else ""


def _sequences(question: Question) -> tuple[tuple[str, ...], ...]:
    """Each option's steps: spelled out, or as labels such as (a) that the question explains."""
    _, *parts = _LABEL.split(question.text)
    labels = [phrasing.fold(label).strip("().") for label in _LABEL.findall(question.text)]
    legend = {label: part.strip(" ,;.?") for label, part in zip(labels, parts, strict=True)}
    sequences = []
    for option in map(phrasing.fold, question.options):
        marks = re.findall(r"\w", option)
        if marks and set(marks) <= set(legend):
            sequences.append(tuple(legend[mark] for mark in marks))
        else:
            steps = (re.sub(r"^(?:first|an?|the) ", "", step.strip(" .")) for step in _STEP.split(option))
            sequences.append(tuple(step for step in steps if step))
    return tuple(sequences) if all(len(sequence) > 1 for sequence in sequences) else ()
