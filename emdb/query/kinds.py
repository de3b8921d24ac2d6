"""Tells the kinds of English question apart."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import StrEnum

from emdb.query.phrasing import HOW_MANY, VIDEO, asks_about_both_ends, content_words, fold, subject_of
from emdb.query.question import Question


class Kind(StrEnum):
    MOMENT = "moment"  # about something that the question describes
    WHEN = "when"  # asks where that thing is
    WHETHER = "whether"  # asks if it is there at all
    COUNT = "count"
    OVERVIEW = "overview"  # about the whole video or span
    BOTH_ENDS = "both ends"  # asks how it begins and ends
    SCENE_BESIDE = "neighbouring scene"  # asks what is shown before or after that thing
    ACTION_BESIDE = "neighbouring action"  # asks what happens before or after it
    ORDER = "order"  # each option is a sequence
    FIRST = "first"  # each option is a thing to find
    LAST = "last"
    PRESENT = "present"
    ABSENT = "absent"
    LONGEST = "longest"
    SHORTEST = "shortest"


@dataclass(frozen=True)
class Reading:
    kind: Kind
    subject: str = ""  # what must be on show; empty when any frame of the span will do
    side: int = 0  # -1 for before or earliest, 1 for after or latest
    sequences: tuple[tuple[str, ...], ...] = ()  # for each option, the things it names, in its order
    category: str = ""  # of what is asked for in a neighbouring scene, as in "what text comes after"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SEEN = (
    r"(?:appear(?:s|ed)?|show(?:s|n|ed)?|see(?:n)?|featur(?:es?|ed)|visible|contains?|includes?|included"
    r"|depict(?:s|ed)?|turns? up)"
)
_HAPPENS = r"(?:happen(?:s|ed)?|occur(?:s|red)?|takes? place)"
# Words that speak of the showing, and name nothing that is shown. They overlap, so a run of them
# is matched with atomic groups: else a long one takes exponential time.
_FILLER = (
    rf"(?:{_SEEN}|{_HAPPENS}|{VIDEO}|comes?|came|cuts?|switch(?:es)?|plays?|played|is|are|was|were|s|be|do|does"
    r"|did|can|we|you|it|to|the|a|of|in|on|at|for|from|up|one|all|these|them|others|rest|three|four|five|some|any"
    r"|point|somewhere|anywhere|ever|screen|scenes?|shots?|clips?|segments?|thing|time|next|then|right|just"
    r"|immediately|directly|straight|shortly|across|according|among|out|following|whole|overall)"
)
# "Which of these animals", but not "what colour is the car that".
_WHICH = (
    r"(?:what|which|who)(?: of (?:these|the following|the))?"
    r"(?: (?!the\b|colou?r (?:is|was))[\w'-]+){0,5}?[ ']"
)
_ASKS = rf"{_WHICH}(?P<showing>(?>{_FILLER}\b\W*)+)"
_BESIDE = [
    _pattern(pattern)
    for pattern in (
        rf"^(?!who is (?:after|before)){_ASKS}"
        r"(?P<side>after|before|(?<!the )(?<!is )(?<!are )following)(?P<anchor> .+)",
        rf"^(?!.*\b(?:is|are) between){_ASKS}(?P<side>between)(?P<anchor> .+?) and ",
        rf"^(?!who){_WHICH}(?:(?:immediately|directly) )?(?P<side>follows|precedes)(?P<anchor> .+)",
        rf"^(?:\w+ )?(?P<side>after|before|following|once|when(?=.+ (?:ends|is over),)) (?P<anchor>.+), "
        rf"{_ASKS}(?:follows\W*)?$",
        r"^(?P<anchor>.+?) (?:is|was) (?:\w+ly )?(?P<side>followed|preceded) by (?:what|which)\b",
        rf"^(?P<anchor>.+?) (?P<side>ends|finishes|is over)\W+(?:and\W+)?(?>{_FILLER}\b\W*)*(?:what|which)\b",
    )
]
_SHOWING = _pattern(rf"\b(?:{_SEEN}|{_HAPPENS}|comes?|came|cuts?|switch\w*|play\w*|is|was|s|next)\b")
_ANCHORING = _pattern(
    r"^ ?(?:the )?(?:scene|shot|clip|part|footage) (?:of|with|where|showing) "
    r"|(?: (?:scene|shot|clip|footage))?(?: ends| finishes| is over)?\W*$"
)
_SIDE = _pattern(r"\b(?:(?P<after>after)|before)\b")
_TURN = _pattern(
    r"(?<!the )(?<!my )(?<! a )\b(?:for )?(?:the (?=\w+ time\b))?"
    r"(?:(?P<last>last)|first)\b(?: time\b)?(?: that\b)?"
)

_ORDER = _pattern(
    r"\b(?:(?:what|which|correct|right|in) (?:\w+ )?(?:order|sequence)|chronolog"
    r"|(?:the|their) (?:\w+ )?(?:order|sequence) (?:of|in which|that|they))"
)
_STEP = _pattern(r"\s*(?:[,;>\u2192]|-+>|\bthen\b|\bfollowed by\b)+\s*(?:(?:and|then|finally|first)\b\s*)*")
_LABEL = re.compile(r"\([a-h1-9]\)|[\u2460-\u2468]|(?<!\S)[a-h1-9][.)](?= )")

_TAKES = r"(?:takes?|gets?|has) (?:up )?(?:the )?"
# A question that names at most a category, and then only a cue, is about its options. The first cue wins.
_OPTION_CUES = {
    Kind.ABSENT: r"not|never|nowhere|nobody|no one|\w+n't|absent|missing",
    Kind.LONGEST: rf"longest|{_TAKES}(?:most|(?:largest|biggest) (?:part|share))",
    Kind.SHORTEST: rf"shortest|briefest|{_TAKES}least",
    Kind.FIRST: r"first|earliest|earlier|before|(?:nearest|closest to) the (?:start|beginning)",
    Kind.LAST: r"last|latest|later|after|(?:nearest|closest to) the end",
    Kind.PRESENT: rf"{_SEEN}|(?:is|are) (?:somewhere )?in {VIDEO}",
}
_ABOUT_OPTIONS = _pattern(
    rf"^(?>{_FILLER}\b\W*)*{_WHICH}"
    rf"(?P<cues>(?>(?:{_FILLER}|{'|'.join(_OPTION_CUES.values())}|lasts|runs|running)\b\W*+)+)$"
)

_THING = _pattern(r"^(?!(?:none|all|both|neither)(?: of (?:the above|these|them))?\W*$).*[^\W\d]{2}")

_WHEN = _pattern(
    rf"^(?:when(?:'s| (?:is|are|was|were|do|does|did|can))|at (?:what|which) (?:time|point|moment)"
    rf"|where in {VIDEO}|find|show me)\b"
)
_WHETHER = _pattern(
    rf"^(?:(?:is|are|was|were) there|(?:does|did) {VIDEO} (?:ever )?{_SEEN}"
    r"|(?:do|can) (?:we|you) (?:ever )?see)\b"
)
_FURTHER_ASKING = _pattern(r"\b(?:what|how many)\b|[?.,] .*\b(?:who|which|where)\b")
_COUNT = _pattern(rf"{HOW_MANY}(?! (?:seconds|minutes|hours|days|years|times)\b)")
_OVERVIEW = _pattern(
    r"\b(?:summari[sz]e|sum up|as a whole|(?:summary|overview|recap|genre)(?= of| for|\W*$)"
    r"|(?:main|primary|overarching|overall) (?:topic|theme|idea|point|subject|goal|purpose|objective|focus))"
)
# Words about the asking or the video itself, which describe nothing that could be looked for.
_META = (
    "going happening happens happened comes see seen showing show shows scene scenes screen object objects "
    "thing things here tell give please describe explain main key event events take takes place filmed set "
    "said say says saying talk talking discussed first last next most mostly mainly overall video footage "
    "all others rest best describes detail details briefly brief list points everything whats thanks "
    "sentence sentences videos short few words"
)
_VAGUE = frozenset(_META.split())


def described(text: str) -> str:
    """What a question describes, if anything."""
    subject = subject_of(text)
    return subject if set(content_words(subject)) - _VAGUE else ""


def read_kind(text: str, question: Question, *, is_instant: bool, about_words: bool) -> Reading:
    """`text` is the question without any time that it names."""
    subject = described(text)
    opening = _WHEN.search(text) or _WHETHER.search(text)
    asks_no_more = opening and subject and not _FURTHER_ASKING.search(text, opening.end())
    if asks_no_more and _WHEN.search(text) and not question.options:
        turn = _TURN.search(text)
        side = 0 if not turn else 1 if turn["last"] else -1
        return Reading(Kind.WHEN, described(_TURN.sub("", text)) or subject, side)
    if asks_no_more and _WHETHER.search(text):
        return Reading(Kind.WHETHER, subject)
    if asks_about_both_ends(text):
        return Reading(Kind.BOTH_ENDS)
    if reading := _beside(text):
        return reading
    if _ORDER.search(text) and (sequences := _sequences(question)):
        return Reading(Kind.ORDER, sequences=sequences)
    # A picture cannot be matched to "1990" or to "none of these".
    are_things = question.options and all(_THING.search(option) for option in question.options)
    if are_things and not is_instant and not about_words and (kind := _asked_of_options(text)):
        return Reading(kind, sequences=tuple((option,) for option in question.options))
    if _COUNT.search(text):
        return Reading(Kind.COUNT, subject)
    if not subject or (_OVERVIEW.search(text) and not (about_words and described(_OVERVIEW.sub("", text)))):
        return Reading(Kind.OVERVIEW)
    beside = _SIDE.search(text)
    return Reading(Kind.MOMENT, subject, 0 if not beside else 1 if beside["after"] else -1)


def _beside(text: str) -> Reading | None:
    """A question that describes one thing, and asks only what is shown next to it in time."""
    for match in filter(None, (pattern.search(text) for pattern in _BESIDE)):
        showing = match.groupdict().get("showing") or "next"
        if _SHOWING.search(showing) and (anchor := described(_ANCHORING.sub("", match["anchor"]))):
            side = -1 if match["side"].lower().startswith(("before", "preced")) else 1
            is_action = re.search(_HAPPENS, showing.lower())
            kind = Kind.ACTION_BESIDE if is_action else Kind.SCENE_BESIDE
            return Reading(kind, anchor, side, category=_category(text))
    return None


def _category(text: str) -> str:
    match = re.search(rf"\b(?:what|which) (?!{_FILLER}\b|follows|precedes)(\w+)", text, re.IGNORECASE)
    return match[1] if match else ""


def _asked_of_options(text: str) -> Kind | None:
    match = _ABOUT_OPTIONS.search(text)
    cues = match["cues"].lower() if match else ""
    kind = next((kind for kind, cue in _OPTION_CUES.items() if re.search(rf"\b(?:{cue})\b", cues)), None)
    # "Which team scores first?" is not settled by which is seen first.
    is_settled = _SHOWING.search(cues) or re.search(r"\bof (?:these|the following)\b", text, re.IGNORECASE)
    return kind if is_settled or kind not in (Kind.FIRST, Kind.LAST) else None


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
