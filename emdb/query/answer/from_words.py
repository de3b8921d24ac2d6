"""Answers that are spoken or written. The reader picks them out, and they are quoted."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from emdb.config import ask as config
from emdb.query.findings import Finding, Span
from emdb.query.footage import spread
from emdb.query.inquiry import Basis, Draft, Inquiry
from emdb.query.odds import logit
from emdb.query.plan import Plan
from emdb.query.properties import Reach
from emdb.query.quotes import quoted, with_quote
from emdb.query.tools.read import spoken
from emdb.schemas.results import Answer
from emdb.text.timecodes import format_span, format_time
from emdb.text.words import content_words, coverage, latin_share, missing_words, words_of

_DATE = re.compile(
    r"\d|\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|tomorrow|tonight|noon|o'clock|week|month|year"
    r"|(?:jan|febr)uary|march|april|may|june|july|august|(?:septem|octo|novem|decem)ber|spring|summer|autumn"
    r"|winter|morning|afternoon|evening)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Reading:
    passage: Finding  # with its support
    answer: str  # empty where the passage can only be quoted
    certainty: float

    @property
    def merit(self) -> float:
        return self.passage.log_odds + config.LEAN_WEIGHT * self.passage.lean


def read(inquiry: Inquiry, found: Sequence[Finding]) -> Draft:
    plan = inquiry.plan
    if plan.wants_more and plan.earlier:
        found = _unsaid(found, _gist(plan.earlier)) or found
    best, *others = readings = _readings(inquiry, found)
    least = best.merit - config.LISTED_MARGIN
    listed = [one for one in readings if one.merit >= least]
    if _is_several(inquiry) and len(listed) > 1 and best.passage.log_odds >= 0:
        return _listed(inquiry, listed)
    fitting = [one for one in readings if one.passage.log_odds >= 0]
    if not best.answer:
        best = replace(best, passage=_continued(best.passage, plan.span))
    agreeing = [one for one in fitting[1:] if best.answer and coverage(best.answer, one.passage.text) == 1]
    rival = None if agreeing or _is_several(inquiry) else _rival(best, others)
    most_words = config.LIST_WORDS - config.QUOTE_WORDS if _is_several(inquiry) else config.QUOTE_WORDS
    if not plan.is_english:  # its words may pick out no line, so the passage is given whole
        rival, most_words = None, max(most_words, config.PASSAGE_WORDS)
    cited = [with_quote(best.passage, plan.query, best.answer, config.PAIR_WORDS[0] if rival else most_words)]
    text = _worded(best.answer, cited[0])
    if rival:
        cited.append(with_quote(rival.passage, plan.query, rival.answer, config.PAIR_WORDS[1]))
        if coverage(cited[1].quote, cited[0].quote) < 1:  # passages that differ can share the quoted line
            text += f"\n{_worded('', cited[1])}"
    cited += [with_quote(one.passage, plan.query, best.answer) for one in agreeing]
    basis: Basis = "listed" if _is_several(inquiry) else "read" if best.answer else "quoted"
    return Draft(text, basis, tuple(cited), cited[0].log_odds, best.certainty)


def _is_several(inquiry: Inquiry) -> bool:
    return inquiry.plan.reach in (Reach.SEVERAL, Reach.WHOLE)


def _readings(inquiry: Inquiry, found: Sequence[Finding]) -> list[_Reading]:
    """Best first. Passages that can only be quoted cost nothing, so they take no turn from the others."""
    most = inquiry.budget.rounds * (2 if _is_several(inquiry) else 1)
    readings: list[_Reading] = []
    for is_readable in (True, False):
        kind = [one for one in found if _is_readable(inquiry, one) == is_readable]
        rivals = [one for one in kind if one.rank >= kind[0].rank - config.READING_MARGIN]
        for passage in spread(rivals, most) if inquiry.plan.reach is Reach.WHOLE else rivals[:most]:
            readings.append(_read(inquiry, passage))
            if not _is_several(inquiry) and readings[-1].passage.log_odds >= config.SETTLED_READING:
                break
    return sorted(readings, key=lambda one: (one.passage.log_odds < 0, -one.merit))


def _continued(passage: Finding, bounds: Span) -> Finding:
    """With the next lines, since what explains a match may come after its passage ends."""
    later = Span(passage.span.end_s, passage.span.end_s + config.EDGE_S).within(bounds)
    lines = [line for line in passage.footage.words_in(later, "speech") if line.start_s >= later.start_s]
    if passage.source != "speech" or not lines or not later.length_s:
        return passage
    rest = spoken(passage.footage, lines)
    return replace(
        passage, text=f"{passage.text}\n{rest.text}", span=Span(passage.span.start_s, rest.span.end_s)
    )


def _rival(best: _Reading, others: Sequence[_Reading]) -> _Reading | None:
    """Where the best is in doubt, another passage that may as well hold the answer."""
    if best.passage.log_odds >= config.SURE_READING:
        return None
    close = (one for one in others if one.merit >= best.merit - config.RIVAL_READING)
    return next((one for one in close if coverage(one.passage.text, best.passage.text) < 0.5), None)


def date(inquiry: Inquiry, found: Sequence[Finding]) -> Draft | None:
    """Where "when" is answered by the words themselves, as with a deadline."""
    if not (inquiry.plan.maybe_date and found[0].is_words):
        return None
    reading = _read(inquiry, replace(found[0], support=None))
    if not _DATE.search(reading.answer):
        return None
    cited = with_quote(reading.passage, inquiry.plan.query, reading.answer)
    return Draft(_worded(reading.answer, cited), "read", (cited,), cited.log_odds, reading.certainty)


def _is_readable(inquiry: Inquiry, passage: Finding) -> bool:
    return inquiry.plan.is_english and latin_share(passage.text) >= config.READABLE_SHARE


def _read(inquiry: Inquiry, passage: Finding) -> _Reading:
    is_hopeless = passage.support is None and passage.score + max(passage.lean, 0) < config.HOPELESS_SCORE
    if is_hopeless or not _is_readable(inquiry, passage):
        return _Reading(_supported(inquiry, passage, None), "", 0.0)
    plan = inquiry.plan
    question = plan.in_context if passage.support is None else plan.question.text
    joint = " " if passage.source == "speech" else "\n"
    [reading] = inquiry.library.models.reader.read(question, [joint.join(passage.text.splitlines())])
    # What the passage does not hold came from the reader's own knowledge.
    is_grounded = coverage(reading.text, passage.text) >= 0.5 or reading.text.lower() in ("yes", "no")
    answer = (
        reading.text if is_grounded and _is_news(plan, reading.text) and reading.answerable >= 0.5 else ""
    )
    said = f"{reading.text or 'no answer'} (answerable {reading.answerable:.2f})"
    inquiry.note("reason", f"{format_span(*passage.span)} reads: {said}")
    certainty = logit(reading.likelihood) if answer else 0.0
    return _Reading(_supported(inquiry, passage, reading.answerable), answer, certainty)


def _is_news(plan: Plan, answer: str) -> bool:
    """Not the earlier answer again, nor the question's own words, unless it offers them as a choice."""
    if plan.earlier and not missing_words(content_words(_gist(plan.earlier)), answer):
        return False
    asked = set(words_of(plan.question.text))
    return "or" in asked or not asked.issuperset(words_of(answer))


def _supported(inquiry: Inquiry, passage: Finding, answerable: float | None) -> Finding:
    """By the reader and search together, or by the telling words alone: OCR's scraps defeat the reader."""
    if answerable is None:
        # Speech in another script is often a transcriber's guesswork, which fits any question a little.
        doubt = min(passage.lean, 0) if passage.source == "speech" else 0
        support = config.UNREAD_WEIGHT * (passage.score - config.EVEN_UNREAD + doubt)
    else:
        support = logit(min(answerable, config.SUREST_READING))
        support += config.RERANK_WEIGHT * (passage.score - config.EVEN_RERANK)
        if (
            inquiry.plan.reach is Reach.SEVERAL
        ):  # it looks for one answer, and a passage may hold part of many
            support = max(support, config.RERANK_WEIGHT * (passage.score - config.EVEN_LISTED))
    support = max(support, min(config.OVERLAP_WEIGHT * (passage.overlap - config.EVEN_OVERLAP), 1))
    given = passage.support
    return replace(passage, support=support if given is None else max(given, min(support, given + 1)))


def _listed(inquiry: Inquiry, readings: Sequence[_Reading]) -> Draft:
    """A quote from each passage that adds something. What one leaves of its share goes to the next."""
    cited: list[Finding] = []
    spare_words, kept = config.LIST_WORDS, readings[: config.LIST_WORDS // config.LEAST_QUOTE_WORDS]
    for place, one in enumerate(kept):
        share = spare_words // (len(kept) - place) + config.LEAST_QUOTE_WORDS * (not place)
        rests = _unsaid([one.passage], " ".join(other.text for other in cited))
        for passage in (rest for rest in rests if 2 * len(rest.text) > len(one.passage.text)):
            cited.append(with_quote(passage, inquiry.plan.query, one.answer, share))
            spare_words -= len(quoted(cited[-1].quote).split()) + 1
    lines = (
        f"{format_time(one.span.start_s)} {quoted(one.quote)}"
        for one in sorted(cited, key=lambda one: one.span)
    )
    return Draft("\n".join(lines), "listed", tuple(cited), cited[0].log_odds)


def _worded(answer: str, cited: Finding) -> str:
    where = "Said" if cited.source == "speech" else "On screen"
    source = f"{where} at {format_time(cited.span.start_s)}: {quoted(cited.quote)}"
    is_short = (
        answer and len(answer.split()) <= config.QUOTE_WORDS // 2 and coverage(cited.quote, answer) < 0.8
    )
    opening = answer[:1].upper() + answer[1:] if answer.partition(" ")[0].isalpha() else answer
    return f"{opening.rstrip('.')}. {source}" if is_short else source


def _gist(earlier: Answer) -> str:
    """The answer itself, without the quote that follows it."""
    return re.split(r"\. (?:Said|On screen) at \d", earlier.answer)[0]


def _unsaid(found: Sequence[Finding], said: str) -> list[Finding]:
    """The passages without the lines that have been given already."""

    def is_new(line: str) -> bool:
        return not said or max(coverage(line, said), coverage(said, line)) < 0.9

    rests = ((one, list(filter(is_new, one.text.splitlines()))) for one in found)
    return [replace(one, text="\n".join(lines)) for one, lines in rests if lines]
