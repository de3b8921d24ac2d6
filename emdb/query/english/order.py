"""Order in a question: before and after, the second or last time, and things to rank on the timeline."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from emdb.query.english.subject import AUXILIARY, VIDEO, described
from emdb.query.properties import Anchor, Contest
from emdb.text.words import fold


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SEEN = (
    r"(?:appear(?:s|ed)?|show(?:s|n|ed)?|see(?:n)?|featur(?:es?|ed)|visible|contains?|includes?|included"
    r"|depict(?:s|ed)?|turns? up)"
)
_HAPPENS = r"(?:happen(?:s|ed)?|occur(?:s|red)?|takes? place)"
_SHOWING = _pattern(rf"\b(?:{_SEEN}|{_HAPPENS}|comes?|came|cuts?|switch\w*|play\w*|is|was|s|next)\b")

_RANKS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1, "final": -1}
_NTH = _pattern(
    rf"(?:\bfor )?(?:\bthe (?=\w+ time\b))?\b(?P<rank>{'|'.join(_RANKS)})\b(?: time\b)?(?: that\b)?"
)

_CLOSELY = r"(?:(?:right|just|immediately|directly|straight|shortly|soon) )?"
_BESIDE = [
    _pattern(pattern)
    for pattern in (
        rf"^{_CLOSELY}(?P<side>after|before|following|once|when(?=[^,]+ (?:ends|is over),)) "
        r"(?P<anchor>[^,]+), (?P<rest>.+)",
        rf"^(?!who is (?:after|before))(?P<rest>(?:what|which|who|how|where|why|show me)\b.*?) {_CLOSELY}"
        r"(?P<side>after|before|once|(?<!the )(?<!is )(?<!are )following) (?P<anchor>.+)",
        r"^(?!.*\b(?:is|are) between)(?P<rest>(?:what|which)\b.*?) (?P<side>between) (?P<anchor>.+?) and ",
        rf"^(?P<rest>(?:what|which)\b.*?) {_CLOSELY}(?P<side>follows|precedes) (?P<anchor>.+)",
        r"^(?P<anchor>.+?) (?:is|was) (?:\w+ly )?(?P<side>followed|preceded) by (?P<rest>(?:what|which)\b.*)",
        r"^(?P<anchor>.+?) (?P<side>ends|finishes|is over)\W+(?P<rest>.*\b(?:what|which)\b.*)",
    )
]
_ANCHORING = _pattern(
    r"^(?:the )?(?:scene|shot|clip|part|footage) (?:of|with|where|showing) "
    r"|(?: (?:scene|shot|clip|footage))?(?: ends| finishes| is (?:over|finished|done))?\W*$"
)
_SCENE_WORDS = _pattern(r"\b(?:cuts?|switch\w*|clips?|shots?|segments?|play\w*|text|follows)\b")
_ACTING = _pattern(rf"\b(?:{_HAPPENS}|do|doing)\b(?! (?:we|you|i)\b)")

# Words that speak of the showing, and name nothing that is shown. They overlap, so a run of them
# is matched with atomic groups: else a long one takes exponential time.
_FILLER = (
    rf"(?:{_SEEN}|{_HAPPENS}|{VIDEO}|comes?|came|plays?|played|is|are|was|were|s|be|do|does|did|can|we|you|it"
    r"|to|the|a|of|in|on|at|for|from|up|one|all|these|them|others|rest|three|four|five|some|any|point|somewhere"
    r"|anywhere|ever|screen|scenes?|shots?|clips?|segments?|thing|time|across|according|among|out|following"
    r"|whole|overall)"
)
# "Which of these animals", but not "what colour is the car that".
_WHICH = (
    r"(?:what|which|who)(?: of (?:these|the following|the))?"
    r"(?: (?!the\b|colou?r (?:is|was))[\w'-]+){0,5}?[ ']"
)
_TAKES = r"(?:takes?|gets?|has) (?:up )?(?:the )?"
# A question that names at most a category, and then only a cue, is about its options. The first cue wins.
_CUES: dict[Any, str] = {
    "absent": r"not|never|nowhere|nobody|no one|\w+n't|absent|missing",
    "longest": rf"longest|{_TAKES}(?:most|(?:largest|biggest) (?:part|share))",
    "shortest": rf"shortest|briefest|{_TAKES}least",
    "first": r"first|earliest|earlier|before|(?:nearest|closest to) the (?:start|beginning)",
    "last": r"last|latest|later|after|(?:nearest|closest to) the end",
    "present": rf"{_SEEN}|(?:is|are) (?:somewhere )?in {VIDEO}",
}
_ABOUT_OPTIONS = _pattern(
    rf"^(?>{_FILLER}\b\W*)*{_WHICH}"
    rf"(?P<cues>(?>(?:{_FILLER}|{'|'.join(_CUES.values())}|lasts|runs|running)\b\W*+)+)$"
)
_SCREEN_TIME = _pattern(rf"\b(?:{_SEEN}|screen|scenes?|shots?|clips?|segments?|lasts|runs|running|{_TAKES})")
_THING = _pattern(r"^(?!(?:none|all|both|neither)(?: of (?:the above|these|them))?\W*$).*[^\W\d]{2}")
_NAMED_RIVALS = _pattern(
    r"^(?:which|what|who)\b[^,:?]*?\b(?P<by>first|earlier|last|later)\b[^,:?]*[,:?-] "
    r"(?P<things>.+ or .+?)\W*$"
)
_EITHER_SIDE = _pattern(
    rf"^{AUXILIARY} (?P<one>.+?)(?: (?:{_HAPPENS}|{_SEEN}|comes?))? "
    r"(?:before(?: or after)?|after(?: or before)?) (?P<other>.+?)\W*$"
)

_ORDER = _pattern(
    r"\b(?:(?:what|which|correct|right|in) (?:\w+ )?(?:order|sequence)|chronolog"
    r"|(?:the|their) (?:\w+ )?(?:order|sequence) (?:of|in which|that|they))"
)
_STEP = _pattern(r"\s*(?:[,;>\u2192]|-+>|\bthen\b|\bfollowed by\b)+\s*(?:(?:and|then|finally|first)\b\s*)*")
_LABEL = re.compile(r"\([a-h1-9]\)|[\u2460-\u2468]|(?<!\S)[a-h1-9][.)](?= )")


def nth_of(text: str) -> tuple[int, str]:
    """Which occurrence is meant (0 for any), and the text without the words that say so."""
    match = _NTH.search(text)
    if not match:
        return 0, text
    return _RANKS[match["rank"].lower()], " ".join(f"{text[: match.start()]} {text[match.end() :]}".split())


def anchor_of(text: str) -> tuple[Anchor, str] | None:
    """What the answer lies beside, and the rest of the question. "After that" leaves the subject empty."""
    for match in filter(None, (pattern.search(text) for pattern in _BESIDE)):
        nth, named = nth_of(_ANCHORING.sub("", match["anchor"]))
        side = -1 if match["side"].lower().startswith(("before", "preced")) else 1
        asked = _SCENE_WORDS.sub("", match["rest"])
        past_cut = not described(asked) and not _ACTING.search(asked)
        if not past_cut and re.search(r"\b(?:finishe[sd]|is over|is done)\b", match["anchor"]):
            nth = -1
        return Anchor(described(named), side, nth, past_cut, bool(described(asked))), asked
    return None


def contest_of(text: str, whole_text: str, options: Sequence[str]) -> Contest | None:
    """`text` is the question without any time that it names."""
    if not options:
        return _named_contest(text)
    if _ORDER.search(text) and (sequences := _sequences(whole_text, options)):
        return Contest("order", sequences)
    match = _ABOUT_OPTIONS.search(text)
    # A picture cannot be matched to "1990" or to "none of these".
    if not match or not all(_THING.search(option) for option in options):
        return None
    by = next((by for by, cue in _CUES.items() if re.search(rf"\b(?:{cue})\b", match["cues"].lower())), None)
    # Neither "Which team scores first?" nor "Which river is the longest?" is settled by the timeline.
    if (
        by in ("first", "last")
        and not re.search(rf"{_SHOWING.pattern}", match["cues"])
        and " of the" not in text
    ):
        return None
    if by is None or (by in ("longest", "shortest") and not _SCREEN_TIME.search(text)):
        return None
    return Contest(by, tuple((option,) for option in options))


def _named_contest(text: str) -> Contest | None:
    if match := _NAMED_RIVALS.search(text):
        things = re.split(r",? or |, ", match["things"])
    elif match := _EITHER_SIDE.search(text):
        things = [match["one"], match["other"]]
    if not match or not all(map(described, things)) or len(set(map(described, things))) < 2:
        return None
    is_last = match.groupdict().get("by", "").lower() in ("last", "later")
    return Contest("last" if is_last else "first", tuple((described(thing),) for thing in things))


def _sequences(text: str, options: Sequence[str]) -> tuple[tuple[str, ...], ...]:
    """Each option's steps: spelled out, or as labels such as (a) that the question explains."""
    _, *parts = _LABEL.split(text)
    labels = [fold(label).strip("().") for label in _LABEL.findall(text)]
    legend = {label: part.strip(" ,;.?") for label, part in zip(labels, parts, strict=True)}
    sequences = []
    for option in map(fold, options):
        marks = re.findall(r"\w", option)
        if marks and set(marks) <= set(legend):
            sequences.append(tuple(legend[mark] for mark in marks))
        else:
            steps = (re.sub(r"^(?:first|an?|the) ", "", step.strip(" .")) for step in _STEP.split(option))
            sequences.append(tuple(step for step in steps if step))
    return tuple(sequences) if all(len(sequence) > 1 for sequence in sequences) else ()
