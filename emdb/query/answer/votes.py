"""What retrieval, words and detections say of each option, as log-odds to add to the answerer's.

A small answerer cannot compare times or read a transcript closely; the index can.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from emdb.config import ask as config
from emdb.query.answer.briefing import Briefing
from emdb.query.english.times import CLOCK
from emdb.query.findings import Finding
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.odds import sigmoid, softmax
from emdb.query.plan import Plan
from emdb.query.properties import Contest, Form, Reach
from emdb.query.tools.search.words import passage_logits
from emdb.schemas.footage import Floats
from emdb.text.timecodes import parse_time
from emdb.text.words import content_words, coverage, number_of

_YES_OR_NO = re.compile(r"(?P<yes>yes)\b|no\b", re.IGNORECASE)
_UNLIKELY = 1e-3  # no single vote may rule an option out
_SUREST = 4.6  # log-odds; likewise


def option_votes(
    library: Library, plan: Plan, found: Sequence[Finding], briefing: Briefing
) -> dict[str, Floats]:
    """By source, a row of unweighted scores for the options."""
    options, lead = plan.question.options, found[0]
    if plan.contest:
        return {"timeline": _timeline_votes(library, plan, plan.contest, found)}
    sides = [_YES_OR_NO.match(option) for option in options]
    if plan.form is Form.WHETHER and all(sides):
        signs = np.array([1 if side and side["yes"] else -1 for side in sides], np.float32)
        return {"found": signs * np.clip(lead.log_odds, -_SUREST, _SUREST) / 2}
    if lead.subject and not plan.sense.is_verbal and (times_s := _named_times(options)):
        start_s, end_s = lead.span
        gaps_s = np.array([max(start_s - at_s, at_s - end_s, 0) for at_s in times_s], np.float32)
        if gaps_s.min() <= config.EDGE_S:  # else they are more likely readings of a clock
            return {"time": -np.log1p(gaps_s)}
    votes = {}
    count = sum(one.log_odds >= 0 for one in found) if plan.reach is Reach.EVERY else briefing.count
    if count is not None and plan.form is Form.NUMBER:
        votes["count"] = np.array([number_of(option) == count for option in options], np.float32)
    if plan.form is not Form.NUMBER:
        votes["pictures" if lead.subject else "scene"] = _picture_votes(library, options, found)
    if briefing.words and (plan.sense.is_verbal or lead.is_words):
        votes |= _word_votes(library, plan, briefing.words)
    return votes


def _named_times(options: Sequence[str]) -> list[float]:
    """Each option's time, or the middle of its span; none unless every option has one."""
    clocks = [re.findall(CLOCK, option) for option in options]
    return [float(np.mean([parse_time(clock) for clock in own])) for own in clocks] if all(clocks) else []


def _picture_votes(library: Library, options: Sequence[str], found: Sequence[Finding]) -> Floats:
    """How well each option, with the question's subject, describes the frames."""
    subject = found[0].subject
    moments = found[:1] if subject else found
    rows = [
        np.concatenate(
            [library.match(one.footage, f"{subject} {option}".strip())[one.frames] for one in moments]
        )
        for option in options
    ]
    return np.array([(row.max() + row.mean()) / 2 for row in rows], np.float32)


def _word_votes(library: Library, plan: Plan, text: str) -> dict[str, Floats]:
    options = plan.question.options
    # Words that the question or every option has tell the options nothing.
    common = set(content_words(plan.query)) | set.intersection(*(set(content_words(o)) for o in options))
    own = [" ".join(w for w in content_words(option) if w not in common) or option for option in options]
    return {
        "quoted": np.array([coverage(words, text) for words in own], np.float32),
        "meant": np.concatenate([passage_logits(library, f"{plan.subject} {o}", [text]) for o in options]),
    }


def _timeline_votes(library: Library, plan: Plan, contest: Contest, found: Sequence[Finding]) -> Floats:
    shown = {one.subject: np.clip(one.log_odds, -_SUREST, _SUREST) for one in found}
    present = np.array([shown[entry[0]] for entry in contest.entries], np.float32)
    if contest.by in ("present", "absent"):
        return present if contest.by == "present" else -present
    footage = found[0].footage
    allowed = footage.frames_in(*plan.span)
    scores = {thing: library.match(footage, thing)[allowed] for thing in contest.things}
    where = {thing: softmax(row) for thing, row in scores.items()}
    if contest.by == "order":
        chances = [chance_of_order([where[thing] for thing in entry]) for entry in contest.entries]
        return np.log(np.array(chances, np.float32) + _UNLIKELY)
    # A thing that is never shown is neither the longest nor the shortest, the first nor the last.
    is_shown = np.log(np.array([sigmoid(log_odds - config.LOOSE_FIT) for log_odds in present], np.float32))
    if contest.by in ("longest", "shortest"):
        seconds = _seconds_shown(footage, allowed, np.stack([scores[thing] for (thing,) in contest.entries]))
        power = np.float32(config.DURATION_POWER if contest.by == "longest" else -config.DURATION_POWER)
        return (power * np.log1p(seconds) + 2 * config.DURATION_POWER * is_shown).astype(np.float32)
    rows = [where[thing][:: 1 if contest.by == "first" else -1] for (thing,) in contest.entries]
    chances = [chance_of_first(row, rows[:place] + rows[place + 1 :]) for place, row in enumerate(rows)]
    return np.log(np.array(chances, np.float32) + _UNLIKELY) + config.DURATION_POWER * is_shown


def _seconds_shown(footage: Footage, frames: range, scores: Floats) -> Floats:
    """For each row of scores, the length of the scenes that it fits best, and nearly as well as any."""
    held_s = (footage.timeline.ends_s - footage.timeline.times_s)[frames]
    fits = (scores == scores.max(axis=0)) & (
        scores >= scores.max(axis=1, keepdims=True) - 2 * config.HIT_MARGIN
    )
    return (fits @ held_s).astype(np.float32)


def chance_of_order(whereabouts: Sequence[Floats]) -> float:
    """The chance that things come in this order, given each one's distribution over the frames."""
    reach: np.ndarray = whereabouts[0]
    for where in whereabouts[1:]:
        reach = where * (np.cumsum(reach) - reach / 2)  # a shared frame counts half
    return float(reach.sum())


def chance_of_first(where: Floats, others: Sequence[Floats]) -> float:
    still_to_come = [1 - np.cumsum(other) + other / 2 for other in others]
    return float(np.clip(where * np.prod(still_to_come, axis=0), 0, 1).sum())
