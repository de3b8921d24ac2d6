"""Tells the kinds of English question apart."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import StrEnum

from emdb.query.phrasing import VIDEO, content_words, fold, subject_of
from emdb.query.question import Question


class Kind(StrEnum):
    MOMENT = "moment"  # about something that the question describes
    WHEN = "when"  # asks where that thing is
    WHETHER = "whether"  # asks if it is there at all
    COUNT = "count"
    OVERVIEW = "overview"  # about the whole video or span
    SCENE_BESIDE = "neighbouring scene"  # asks what is shown before or after that thing
    ACTION_BESIDE = "neighbouring action"  # asks what happens before or after it
    ORDER = "order"  # each option is a sequence
    FIRST = "first"  # each option is a thing to find
    LAST = "last"
    PRESENT = "present"
    ABSENT = "absent"
    LONGEST = "longest"


@dataclass(frozen=True)
class Reading:
    kind: Kind
    subject: str = ""  # what must be on show; empty when any frame of the span will do
    side: int = 0  # -1 for before or earliest, 1 for after or latest
    sequences: tuple[tuple[str, ...], ...] = ()  # for each option, the things it names, in its order


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SEEN = r"(?:appears?|appeared|shown|seen|featured?|features|visible)"
_HAPPENS = r"(?:happens?|happened|occurs?|occurred)"
_SHOWN = rf"(?:{_SEEN}|{_HAPPENS}|comes?|came)"
_CLOSE = r"(?:(?:right|just|immediately|directly|straight|shortly|next) )?"
_WHERE = rf"(?: next| on screen| in {VIDEO})?"
_BESIDE = _pattern(
    rf"^(?:what|which)\b[\w' ]{{0,40}}?\b(?:(?P<verb>{_SHOWN}|see|show|is|cuts? to|plays?){_WHERE} "
    rf"{_CLOSE}(?P<side>after|before)|(?P<step>follows|precedes)(?= ))(?P<anchor> .+)"
)
_BESIDE_FIRST = _pattern(
    rf"^{_CLOSE}(?P<side>after|before|following) (?P<anchor>.+), (?:what|which)\b[\w' ]{{0,30}}?"
    rf"\b(?P<verb>{_SHOWN}|see|show|cuts? to|(?P<step>follows)){_WHERE}\W*$"
)
_SCENE_OF = _pattern(r"^ ?(?:the )?(?:scene|shot|clip|part|footage) (?:of|with|where|showing) ")
_SIDE = _pattern(r"\b(?:(?P<after>after)|before)\b")
_TURN = _pattern(
    r"\b(?:for )?(?:the )?(?:(?P<last>last)|first)(?: time)?"
    r"(?=\W*$| (?:appear|see|show|we|that))"
)

_ORDER = _pattern(
    r"\b(?:(?:what|which|correct|right|in) (?:\w+ )?(?:order|sequence)|(?:order|sequence) (?:of|in|that)"
    r"|chronolog)"
)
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
    Kind.LONGEST: r"(?:(?:the )?most (?:of the )?(?:screen |running )?time"
    rf"|(?:{_SEEN}|screen|lasts|runs) (?:for )?(?:the )?longest)\b",
    Kind.ABSENT: rf"(?:(?:{VIDEO} )?(?:not|never|\w+n't)(?: be)? (?:{_SHOWN}|{_CONTAIN}){_ANYWHERE}"
    rf"|(?:not in|(?:absent|missing) from) {VIDEO})",
    Kind.PRESENT: rf"(?:{_SEEN}|{VIDEO} {_CONTAIN}){_ANYWHERE}",
}
_OPTION_KINDS = {kind: _pattern(_WHICH + ending) for kind, ending in _OPTION_PATTERNS.items()}

_WHEN = _pattern(
    rf"^(?:when(?:'s| (?:is|are|was|were|do|does|did|can))|at (?:what|which) (?:time|point|moment)"
    rf"|where in {VIDEO}|find|show me)\b"
)
_WHETHER = _pattern(
    rf"^(?:(?:is|are|was|were) there|(?:does|did) {VIDEO} (?:ever )?{_CONTAIN}"
    r"|(?:do|can) (?:we|you) (?:ever )?see)\b"
)
_COUNT = _pattern(r"\bhow many\b(?! (?:seconds|minutes|hours|days|years|times)\b)")
_OVERVIEW = _pattern(
    r"\b(?:summari[sz]e|(?:summary|overview|recap|genre)(?= of| for|\W*$)|about\W*$"
    r"|(?:main|primary|overarching|overall) (?:topic|theme|idea|point|subject|goal|purpose|objective|focus))"
)
# Words about the asking or the video itself, which describe nothing that could be looked for.
_META = (
    "going happening happens happened comes see seen showing show shows scene scenes screen object objects "
    "thing things here tell give please describe explain main key event events take takes place filmed set "
    "said say says saying talk talking discussed first last next most mostly mainly overall video footage"
)
_VAGUE = frozenset(_META.split())


def described(text: str) -> str:
    """What a question describes, if anything."""
    subject = subject_of(text)
    return subject if set(content_words(subject)) - _VAGUE else ""


def read_kind(text: str, question: Question, *, is_instant: bool, about_words: bool) -> Reading:
    """`text` is the question without any time that it names."""
    subject = described(text)
    if subject and not question.options and _WHEN.search(text):
        turn = _TURN.search(text)
        side = 0 if not turn else 1 if turn["last"] else -1
        return Reading(Kind.WHEN, described(_TURN.sub("", text)) or subject, side)
    if subject and _WHETHER.search(text):
        return Reading(Kind.WHETHER, subject)
    if (match := _BESIDE.search(text) or _BESIDE_FIRST.search(text)) and (
        anchor := described(_SCENE_OF.sub("", match["anchor"]))
    ):
        side = -1 if (match["side"] or match["step"]).lower() in ("before", "precedes") else 1
        is_action = re.fullmatch(_HAPPENS, (match["verb"] or "").lower())
        return Reading(Kind.ACTION_BESIDE if is_action else Kind.SCENE_BESIDE, anchor, side)
    if _ORDER.search(text) and (sequences := _sequences(question)):
        return Reading(Kind.ORDER, sequences=sequences)
    if question.options and not is_instant and not about_words:
        for kind, pattern in _OPTION_KINDS.items():
            if pattern.search(text):
                return Reading(kind, sequences=tuple((option,) for option in question.options))
    if _COUNT.search(text):
        return Reading(Kind.COUNT, subject)
    if not subject or (_OVERVIEW.search(text) and not (about_words and described(_OVERVIEW.sub("", text)))):
        return Reading(Kind.OVERVIEW)
    beside = _SIDE.search(text)
    return Reading(Kind.MOMENT, subject, 0 if not beside else 1 if beside["after"] else -1)


def _sequences(question: Question) -> tuple[tuple[str, ...], ...]:
    """Each option's steps: spelled out, or as labels such as (a) that the question explains."""
    _, *parts = _LABEL.split(question.text)
    labels = [fold(label).strip("().") for label in _LABEL.findall(question.text)]
    legend = {label: part.strip(" ,;.?") for label, part in zip(labels, parts, strict=True)}
    sequences = []
    for option in map(fold, question.options):
        marks = re.findall(r"\w", option)
        if marks and set(marks) <= set(legend):
            sequences.append(tuple(legend[mark] for mark in marks))
        else:
            steps = (re.sub(r"^(?:first|an?|the) ", "", step.strip(" .")) for step in _STEP.split(option))
            sequences.append(tuple(step for step in steps if step))
    return tuple(sequences) if all(len(sequence) > 1 for sequence in sequences) else ()
