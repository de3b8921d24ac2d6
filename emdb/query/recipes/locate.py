"""Finding a plan's subject: its passages, its pictures, or each time that it occurs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emdb.config import ask as config
from emdb.query.findings import Finding
from emdb.query.footage import Footage
from emdb.query.inquiry import Inquiry
from emdb.query.pages import is_page
from emdb.query.plan import Plan
from emdb.query.properties import Form, Sense
from emdb.query.recipes import leans
from emdb.query.recipes.judging import judge, judge_in_turn
from emdb.query.tools import occurrences
from emdb.query.tools.search.pictures import find_pictures, frame_scores, likely_videos
from emdb.query.tools.search.words import find_words, mentioning_videos
from emdb.schemas.footage import Floats
from emdb.text.timecodes import format_span
from emdb.text.words import differ_in_script, letters, words_of

_LISTED = 6  # findings on one line of --explain


def passages(inquiry: Inquiry) -> list[Finding]:
    plan = inquiry.plan
    if not plan.sense.sources:
        return []
    query = f"{plan.query} {plan.earlier.question}" if plan.earlier else plan.query
    query = query if plan.form is Form.PROSE and not plan.question.options else plan.subject
    wordings = [f"{query} {option}" for option in plan.hints] or [query]

    def lean(passage: Finding) -> float:
        is_named = (passage.source, plan.sense) in (("speech", Sense.SAID), ("text", Sense.WRITTEN))
        near = leans.nearness(inquiry, passage.footage, *np.array([passage.span], np.float32).T)
        is_foreign = differ_in_script(plan.question.text, passage.text)
        is_cited = bool(plan.earlier and plan.near and plan.near.meets(passage.span))
        pulls = (
            config.SOURCE_LEAN * is_named,
            -config.SCRIPT_LEAN * is_foreign,
            config.FOLLOW_UP_LEAN * is_cited,
            config.TITLE_LEAN * _is_titled_in(plan.question.text, passage),
        )
        return sum(pulls) + float(near[0])

    found = find_words(inquiry.library, wordings, inquiry.scope, plan.sense.sources, lean, inquiry.on_found)
    return _noted(
        inquiry,
        "words",
        [replace(one, score=_across_languages(plan, one), subject=plan.subject) for one in found],
    )


def _is_titled_in(question: str, passage: Finding) -> bool:
    """Whether the question holds a whole line of the screen, as when it calls a slide by its heading."""
    asked = letters(question)
    titles = (line for line in passage.text.splitlines() if len(words_of(line)) >= config.TITLE_WORDS)
    return passage.source == "text" and any(letters(title) in asked for title in titles)


def _across_languages(plan: Plan, passage: Finding) -> float:
    """English shares no words with another language in its script, which says nothing against it."""
    is_other = not plan.is_english and passage.footage.video.language in (None, "en")
    is_marked_down = is_other and not differ_in_script(plan.question.text, passage.text)
    return passage.score + is_marked_down * config.LITERAL_LOG_ODDS * max(1 - 2 * passage.overlap, 0)


def pictures(inquiry: Inquiry) -> list[Finding]:
    plan = inquiry.plan
    if not plan.sense.allows_pictures:
        return []
    wordings = [(f"{plan.subject} {option}", *plan.cues[1:]) for option in plan.hints] or [plan.cues]

    def lean(footage: Footage, scores: Floats) -> Floats:
        timeline = footage.timeline
        near = leans.nearness(inquiry, footage, timeline.times_s, timeline.ends_s)
        return near + leans.told(inquiry, footage, scores) + leans.anchored(inquiry, footage)

    found = _fairly_scored(inquiry, find_pictures(inquiry.library, wordings, inquiry.scope, lean))
    return _noted(inquiry, "pictures", sorted(found, key=lambda one: -one.rank))


def views(inquiry: Inquiry) -> list[Finding]:
    """The pictures that a small answerer can answer from, judged: of pages, only how they look."""
    seen = pictures(inquiry)
    is_read = (
        seen and inquiry.plan.sense not in (Sense.SEEN, Sense.SHOWN) and is_page(inquiry.library, seen[0])
    )
    return [] if is_read else judge_in_turn(inquiry, seen)


def best(inquiry: Inquiry) -> list[Finding]:
    """Pictures and words in one ranking, judged."""
    if inquiry.plan.nth:
        every = every_time(inquiry)
        surest = max((one.log_odds for one in every if not one.is_words), default=0.0)
        every = [
            one
            for one in every
            if one.log_odds >= min(max(surest - config.ORDINAL_MARGIN, 0), config.SURE_OCCURRENCE)
            or one.is_words
        ]
        nth = inquiry.plan.nth
        if len(every) >= abs(nth):
            return [every[nth - (nth > 0)]]
        if len(every) > 1:  # it happens, but not that often
            return [replace(one, support=config.REFUSED_FIT) for one in every[-2:]]
    toward_words = config.WORDS_LEAN if inquiry.plan.sense.is_verbal else -config.WORDS_LEAN
    words, seen = passages(inquiry), pictures(inquiry)

    def leaned(one: Finding, others: Sequence[Finding]) -> Finding:
        is_read = one.is_words or is_page(inquiry.library, one)
        is_agreed = any(map(one.meets, others[: config.AGREEING]))
        return replace(one, lean=one.lean + toward_words * is_read + config.AGREEMENT_LEAN * is_agreed)

    found = [*(leaned(one, seen) for one in words), *(leaned(one, words) for one in seen)]
    return judge_in_turn(inquiry, sorted(found, key=lambda one: -one.rank))


def every_time(inquiry: Inquiry) -> list[Finding]:
    """Each occurrence in time order; if there is none, the candidates that failed."""
    seen, written = candidate_occurrences(inquiry)
    if any(one.source == "text" for one in written):  # reading a page beats looking at it
        seen = [one for one in seen if not is_page(inquiry.library, one)]
    most = config.OCCURRENCE_CHECKS * inquiry.budget.rounds
    seen = occurrences.judged(seen, lambda one: judge(inquiry, one), most)
    shown = [one for one in seen if one.log_odds >= 0]
    if shown and not inquiry.plan.sense.is_verbal:  # talk of a thing that is seen is not another time of it
        written = [one for one in written if one.source != "speech"]
    if not shown and not written and inquiry.plan.sense.is_verbal:  # it may be put in other words
        alike = [one.unseen() for one in passages(inquiry)]
        return occurrences.joined([one for one in alike if one.log_odds >= 0], 0) or [*alike[:2], *seen]
    return occurrences.joined([*shown, *written], 0) or seen


def candidate_occurrences(inquiry: Inquiry) -> tuple[list[Finding], list[Finding]]:
    """Those in the pictures, unjudged, and those in the words."""
    library, plan = inquiry.library, inquiry.plan
    seen: list[Finding] = []
    written: list[Finding] = []
    pictured = likely_videos(library, plan.cues, inquiry.scope, config.VIDEOS_LISTED)
    for footage in dict.fromkeys([*pictured, *mentioning_videos(library, plan.subject, inquiry.scope)]):
        written += occurrences.mentions(library, footage, plan.subject, plan.span, plan.sense.sources)
        if footage in pictured and plan.sense.allows_pictures and not (written and plan.sense.is_verbal):
            runs = occurrences.sightings(footage, frame_scores(library, footage, plan.cues), plan.span)
            seen += _fairly_scored(inquiry, runs)
    return _noted(inquiry, "sightings", seen), _noted(inquiry, "mentions", written)


def _fairly_scored(inquiry: Inquiry, found: Sequence[Finding]) -> list[Finding]:
    """The embedder reads, so every page of a lecture fits its subject. One counts as it stands out."""
    plan = inquiry.plan
    usual = {
        footage: float(np.median(frame_scores(inquiry.library, footage, plan.cues)))
        for footage in {one.footage for one in found}
    }

    def score(one: Finding) -> float:
        standing = config.EVEN_MATCH + one.score - usual[one.footage] - config.PAGE_CONTRAST
        return min(one.score, standing) if is_page(inquiry.library, one) else one.score

    return [replace(one, score=score(one), subject=plan.subject) for one in found]


def _noted(inquiry: Inquiry, kind: str, found: list[Finding]) -> list[Finding]:
    listed = ", ".join(f"{format_span(*one.span)} {one.rank:.1f}" for one in found[:_LISTED])
    inquiry.note("retrieve", f"{kind}: {listed} ({len(found)} in all)" if found else f"{kind}: none")
    inquiry.on_found(found)
    return found
