"""Finds the stretch of video that a question names, as in "at 2:28" or "in the last ten seconds"."""

from __future__ import annotations

import re
from dataclasses import dataclass

from emdb.config.ask import EDGE_S, INSTANT_S
from emdb.query.english.subject import VIDEO
from emdb.text.timecodes import parse_time
from emdb.text.words import NUMBER, number_of

_UNIT = r"(?:hours?|hrs?|minutes?|mins?|seconds?|secs?|(?<=\d)[hm]|(?<!the \d0)(?<!\d{3}0)s)(?![a-z/])"
CLOCK = r"[0-9]{1,3}(?::[0-5][0-9]){1,2}(?:\.[0-9]+)?(?![\d:]| ?[ap]\.?m\b| o'clock)"
_AMOUNT = rf"(?:{NUMBER}(?: and a half)?|an?(?= (?:minute|hour)))(?:st|nd|rd|th)?[ -]?{_UNIT}"
_LENGTH = rf"{_AMOUNT}(?:,? ?(?:and )?{_AMOUNT}){{0,2}}"
_TIME = rf"(?:{CLOCK}|{_LENGTH}|(?:minute|second) {NUMBER})"
_TAIL = rf"(?: mark)?(?: (?:into|in|of) {VIDEO})?"
_NEAR = r"(?:(?:about|around|roughly|approximately|time|timestamp|the) )*"

_RANGE = re.compile(
    rf"\b(?:(?:between|from|during|in|at|after(?= \S+ (?:and|but) before)) {_NEAR}"
    rf"(?P<start>{_TIME}|{NUMBER}(?!-[a-z]))|(?P<clock>{CLOCK}))"
    rf" ?(?:(?:and|but) before|and at|and|to|until|till|through|[-\u2013\u2014~]) ?"
    rf"(?:the )?(?P<end>{_TIME}){_TAIL}",
    re.IGNORECASE,
)
_EDGE = re.compile(
    rf"\b(?:(?:in|during|within|over|at) )?the (?:very )?(?P<edge>first|opening|last|final|closing"
    r"|second(?= half)) "
    rf"(?:(?P<length>{_LENGTH}|minute\b|hour\b)|(?:few )?(?:seconds|moments)"
    rf"|(?P<half>half)(?= of {VIDEO}| ?[?,.]|$)){_TAIL}",
    re.IGNORECASE,
)
_ENDS = re.compile(
    r"\b(?:at|in|near|towards?) the (?:very )?(?P<edge>start|beginning|opening|middle|end|ending)"
    rf"(?: of {VIDEO}|(?= ?[?,.]|$))"
    r"|\b(?:(?:in|during) )?the (?P<part>intro|outro)\b(?! to)"
    rf"|\b(?:{VIDEO}|(?<=how does )it) (?P<verb>start|begin|open|end|finish)(?:e?s)?\b"
    r"|\bthe (?:very )?(?P<shot>first|opening|last|final|closing) "
    r"(?:scene|shot|frame|thing(?= (?:shown|seen|we see|said)))\b"
    r"(?! (?:with|where|in which))",
    re.IGNORECASE,
)
_SIDE = re.compile(
    rf"\b(?P<close>(?:right|just|immediately|shortly) )?(?P<side>after|since|before|until) "
    rf"(?:the )?"
    rf"(?:first (?P<first>{_LENGTH}|minute|hour)|(?P<time>{CLOCK}|{_LENGTH}(?= mark| ?[?,.]|$))){_TAIL}",
    re.IGNORECASE,
)
_INSTANT = re.compile(
    rf"\b(?:(?:at|around|near) {_NEAR}(?P<time>{_TIME}){_TAIL}(?: in\b(?= ?[?,.]|$))?"
    rf"|{_NEAR}(?P<into>{_TIME}) (?:into {VIDEO}|in\b(?= ?[?,.]|$)))",
    re.IGNORECASE,
)
_HALFWAY = re.compile(rf"\b(?:half-?way|midway) (?:through|into)(?: {VIDEO}|(?= ?[?,.]|$))", re.IGNORECASE)
BOTH_ENDS = re.compile(
    rf"{VIDEO} (?:start|begin|open)s?(?: with)?,? and (?:(?:how|what) does it )?(?:end|close|finish)"
    rf"|\b(?:start|beginning|first|opening) and (?:at )?(?:the )?"
    rf"(?:end|ending|last|closing)(?: \w+)? of {VIDEO}",
    re.IGNORECASE,
)
_OPENING = ("first", "opening", "start", "beginning", "begin", "open", "intro")


@dataclass(frozen=True)
class NamedTime:
    start_s: float
    end_s: float
    rest: str  # the question without the words that named it
    is_loose: bool = False  # "at the end" is a leaning, where "the last ten seconds" is a bound


def named_time(text: str, first_s: float, last_s: float) -> NamedTime | None:
    """The named part of a span. None also for a time outside it, which is more likely a time of day."""
    is_loose = False
    if match := _RANGE.search(text):
        end = match["end"]
        start_s, end_s = sorted((_seconds(match["start"] or match["clock"], unit_from=end), _seconds(end)))
    elif match := _SIDE.search(text):
        time_s, reach_s = _seconds(match["time"] or match["first"]), EDGE_S if match["close"] else last_s
        is_after = match["side"].lower() in ("after", "since")
        start_s, end_s = (time_s, time_s + reach_s) if is_after else (time_s - reach_s, time_s)
    elif match := _EDGE.search(text):
        length_s = _seconds(match["length"]) if match["length"] else EDGE_S
        start_s, end_s = _edge(
            match["edge"], (last_s - first_s) / 2 if match["half"] else length_s, first_s, last_s
        )
    elif match := _INSTANT.search(text):
        time_s = _seconds(match["time"] or match["into"])
        start_s, end_s = time_s - INSTANT_S, time_s + 1 + INSTANT_S
    elif match := _HALFWAY.search(text):
        start_s, end_s = (first_s + last_s - EDGE_S) / 2, (first_s + last_s + EDGE_S) / 2
    elif (match := _ENDS.search(text)) and not BOTH_ENDS.search(text):
        start_s, end_s = _edge(match[match.lastgroup or 0], EDGE_S, first_s, last_s)
        is_loose = bool(match["edge"] or match["part"])
    else:
        return None
    start_s, end_s = max(start_s, first_s), min(end_s, last_s)
    rest = " ".join(f"{text[: match.start()]} {text[match.end() :]}".split())
    return NamedTime(start_s, end_s, rest, is_loose) if start_s < end_s else None


def _edge(word: str, length_s: float, first_s: float, last_s: float) -> tuple[float, float]:
    if word.lower() == "middle":
        return (2 * first_s + last_s) / 3, (first_s + 2 * last_s) / 3
    return (first_s, first_s + length_s) if word.lower() in _OPENING else (last_s - length_s, last_s)


def _seconds(text: str, unit_from: str = "s") -> float:
    """A bare number, as the 10 of "from 10 to 20 minutes", takes its unit from its partner."""
    if ":" in text:
        return parse_time(text)
    text = re.sub(r"^(minute|second) (.+)", r"\2 \1", text.lower())
    text = re.sub(rf"({NUMBER}) and a half", lambda half: f"{number_of(half[1]) or 0:.0f}.5", text)
    amounts = re.findall(rf"({NUMBER}|\ban?(?= )|^)(?:st|nd|rd|th)?[ -]?({_UNIT})", text)
    if not amounts:
        unit = re.search(rf"(?<![a-z]){_UNIT}", unit_from.lower())
        amounts = [(text, unit[0] if unit else "s")]
    counted = ((number_of(count), {"h": 3600, "m": 60, "s": 1}[unit[0]]) for count, unit in amounts)
    return sum((1 if count is None else count) * unit_s for count, unit_s in counted)
