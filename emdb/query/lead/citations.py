"""Holds a leading model's answer to what the tools returned."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import cast

from emdb.config import ask as config
from emdb.errors import InputError
from emdb.query.english.times import CLOCK
from emdb.query.findings import Finding, Span
from emdb.query.inquiry import Draft
from emdb.query.lead import arguments
from emdb.query.lead.toolbox import Toolbox
from emdb.query.memory.notes import save_notes
from emdb.query.odds import logit
from emdb.query.properties import Reach
from emdb.query.question import LETTERS
from emdb.query.quotes import with_quote
from emdb.query.tools.occurrences import joined
from emdb.text.timecodes import parse_time
from emdb.text.words import coverage, letters

_CITED = re.compile(rf"({CLOCK})(?: ?(?:[-\u2013]|to) ?({CLOCK}))?")


def drafted(toolbox: Toolbox, given: arguments.Answer) -> Draft:
    """Raises InputError, for the model to read, where the answer cannot stand."""
    inquiry = toolbox.inquiry
    pairs = [(_backed(toolbox, one), one.shows) for one in given.citations[: config.MAX_OCCURRENCES]]
    noted = [(one, shows) for one, shows in pairs if one]
    if given.found and not noted:
        raise InputError("cite a moment that a tool returned, or set found to false")
    text, choice = given.text.strip(), None
    if options := inquiry.plan.question.options:
        choice = _letter(text, options)
        text = options[LETTERS.index(choice)]
    elif given.found and not text:
        raise InputError("the answer's text is empty")
    if given.found and inquiry.memories:
        save_notes(inquiry.library, [(one, shows) for one, shows in noted if shows.strip()])
    cited = [one for one, _ in noted] or toolbox.returned[:2]
    if inquiry.plan.reach is Reach.EVERY:
        cited = joined(cited, 0)
    certainty = logit(given.confidence)
    support = config.GIVEN_FIT * len(noted) / len(pairs) if given.found else -max(certainty, 0.1)
    return Draft(
        text, "led", tuple(cited), support, certainty, choice, toolbox.frames, is_refusal=not given.found
    )


def from_words(text: str) -> arguments.Answer:
    """An answer that came as plain text cites the times that it names."""
    spans = [{"start": start, "end": end or parse_time(start) + 1} for start, end in _CITED.findall(text)]
    return cast(arguments.Answer, arguments.checked("answer", {"text": text, "citations": spans}))


def _backed(toolbox: Toolbox, citation: arguments.Citation) -> Finding | None:
    """The part of the cited span that tools returned, with the video's own words for its quote."""
    span = Span(*sorted((citation.start, citation.end)))
    named = (
        one
        for one in toolbox.returned
        if toolbox.inquiry.footage or one.footage.video.video_id == citation.video
    )
    # The model is shown whole seconds, so it cites those.
    backing = [one for one in named if one.span.widened(1).meets(span)]
    if not backing:
        return None
    covered = Span(min(one.span.start_s for one in backing), max(one.span.end_s for one in backing))
    span = Span(span.start_s, max(span.end_s, span.start_s + 1)).within(covered.widened(1))
    span = span.within(backing[0].footage.span).within(toolbox.inquiry.plan.question.span)
    cited = Finding(backing[0].footage, span, sum(span) / 2, support=config.GIVEN_FIT)
    source = max(
        (one for one in backing if one.is_words),
        key=lambda one: coverage(citation.quote, one.text),
        default=None,
    )
    if not source or coverage(citation.quote, source.text) < config.QUOTED_SHARE:
        return cited
    is_exact = " ".join(citation.quote.split()) in " ".join(source.text.split())
    return replace(cited, quote=citation.quote if is_exact else with_quote(source, "", citation.quote).quote)


def _letter(text: str, options: tuple[str, ...]) -> str:
    lettered = dict(zip(LETTERS, options, strict=False))
    spelt = next((letter for letter, option in lettered.items() if letters(option) == letters(text)), None)
    named = re.match(r"\W*([A-Z])(?:\W*$|[.):])", text)
    if named and named[1] in lettered:
        return named[1]
    if spelt is None:
        raise InputError("give the letter of one choice as the text, even if it is a guess")
    return spelt
