"""What retrieval, words and detections say of each option, as log-odds to add to the answerer's.

A small answerer cannot compare times or read a transcript closely; the index can.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from emdb.config import ask as config
from emdb.query.footage import Footage
from emdb.query.kinds import Kind
from emdb.query.library import Library
from emdb.query.phrasing import content_words, number_of
from emdb.query.plan import Plan
from emdb.query.reason import Judged, logit
from emdb.query.times import CLOCK
from emdb.query.words import coverage, passage_logits
from emdb.schemas.footage import Floats
from emdb.schemas.results import Evidence
from emdb.timecodes import parse_time

_YES_OR_NO = re.compile(r"(?P<yes>yes)\b|no\b", re.IGNORECASE)
_UNLIKELY = 1e-3  # no single vote may rule an option out


def option_votes(
    library: Library,
    plan: Plan,
    options: Sequence[str],
    kept: Sequence[Judged],
    evidence: Sequence[Evidence],
    count: int | None,
) -> dict[str, Floats]:
    """By source, a row of unweighted scores for the options."""
    if plan.items:
        return {"timeline": _timeline_votes(library, plan, kept)}
    sides = [_YES_OR_NO.match(option) for option in options]
    if plan.kind is Kind.WHETHER and all(sides):
        signs = np.array([1 if side and side["yes"] else -1 for side in sides], np.float32)
        return {"found": signs * logit(kept[0].confidence) / 2}
    if kept[0].event.subject and not plan.about_words and (times_s := _named_times(options)):
        event = kept[0].event
        gaps_s = np.array([max(event.start_s - at_s, at_s - event.end_s, 0) for at_s in times_s], np.float32)
        if gaps_s.min() <= config.EDGE_S:  # else they are more likely readings of a clock
            return {"time": -np.log1p(gaps_s)}
    votes = {}
    if count is not None:
        votes["count"] = np.array([number_of(option) == count for option in options], np.float32)
    if plan.kind is not Kind.COUNT:
        votes["pictures" if kept[0].event.subject else "scene"] = _picture_votes(library, options, kept)
    if plan.about_words or kept[0].event.passage:
        votes |= _word_votes(library, plan, options, evidence)
    return votes


def _named_times(options: Sequence[str]) -> list[float]:
    """Each option's time, or the middle of its span; none unless every option has one."""
    clocks = [re.findall(CLOCK, option) for option in options]
    return [float(np.mean([parse_time(clock) for clock in own])) for own in clocks] if all(clocks) else []


def _picture_votes(library: Library, options: Sequence[str], kept: Sequence[Judged]) -> Floats:
    """How well each option, with the question's subject, describes the frames."""
    events = [one.event for one in kept]
    subject = events[0].subject
    rows = [
        np.concatenate(
            [
                library.match(e.footage, f"{subject} {option}".strip())[list(e.frames)]
                for e in events[: 1 if subject else None]
            ]
        )
        for option in options
    ]
    return np.array([(row.max() + row.mean()) / 2 for row in rows], np.float32)


def _word_votes(
    library: Library, plan: Plan, options: Sequence[str], evidence: Sequence[Evidence]
) -> dict[str, Floats]:
    text = "\n".join(part for one in evidence for part in (one.speech, one.screen_text) if part)
    text = text[: config.CONTEXT_CHARS]
    if not text:
        return {}
    # Words that the question or every option has tell the options nothing.
    common = set(content_words(plan.text)) | set.intersection(*(set(content_words(o)) for o in options))
    own = [" ".join(w for w in content_words(option) if w not in common) or option for option in options]
    return {
        "quoted": np.array([coverage(words, text) for words in own], np.float32),
        "meant": np.concatenate([passage_logits(library, f"{plan.subject} {o}", [text]) for o in options]),
    }


def _timeline_votes(library: Library, plan: Plan, kept: Sequence[Judged]) -> Floats:
    confidences = {one.event.subject: one.confidence for one in kept}
    if plan.kind in (Kind.PRESENT, Kind.ABSENT):
        present = np.array([logit(confidences[item]) for (item,) in plan.sequences], np.float32)
        return present if plan.kind is Kind.PRESENT else -present
    footage = kept[0].event.footage
    allowed = footage.frames_in(plan.start_s, plan.end_s)
    scores = {item: library.match(footage, item)[allowed] for item in plan.items}
    if plan.kind in (Kind.LONGEST, Kind.SHORTEST):
        seconds = _seconds_shown(footage, allowed, np.stack([scores[item] for (item,) in plan.sequences]))
        power = np.float32(config.DURATION_POWER if plan.kind is Kind.LONGEST else -config.DURATION_POWER)
        return power * np.log1p(seconds)
    where = {item: softmax(row) for item, row in scores.items()}
    if plan.kind is Kind.ORDER:
        chances = [chance_of_order([where[item] for item in sequence]) for sequence in plan.sequences]
    else:
        step = 1 if plan.kind is Kind.FIRST else -1
        rows = [where[item][::step] for (item,) in plan.sequences]
        chances = [chance_of_first(row, rows[:place] + rows[place + 1 :]) for place, row in enumerate(rows)]
    return np.log(np.array(chances, np.float32) + _UNLIKELY)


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


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()
