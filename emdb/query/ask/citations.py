"""Holds an answer to what the model was shown: every citation was, and every quote is in the video."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from emdb.config import ask as config
from emdb.query.ask.clock import clock_times
from emdb.query.ask.quotes import with_quote
from emdb.query.findings import Finding, Span
from emdb.text.languages import may_be_english
from emdb.text.words import asked_words, content_words, coverage, is_figure, letters, missing_words

_ADDRESS = re.compile(r"\w+(?:\.\w\w*){2,}", re.ASCII)  # or a version or a date: its parts say little
_CLOCK_TIME = re.compile(r"\b\d{1,6}(?::\d\d){1,2}\b")


def matched(answer: str, question: str, shown: Sequence[Finding]) -> tuple[Finding, ...]:
    """The entries that an answer's words come from, or else the best. A small model miscites them."""
    wanted = set(missing_words(content_words(answer), question))
    held = {entry: wanted - set(missing_words(wanted, entry.text)) for entry in shown if entry.text}
    cited: list[Finding] = []
    while held and len(cited) < config.MAX_MATCHED:
        best = max(held, key=lambda entry: sum(map(len, held[entry] & wanted)))
        if sum(map(len, held[best] & wanted)) < (config.MATCHED_LETTERS if cited else 1):
            break
        wanted -= held.pop(best)
        cited.append(best)
    # A translation or a "yes" shares no words with its source, nor does what was seen in a frame.
    likeliest = shown if all(entry.text for entry in shown) else sorted(shown, key=lambda entry: -entry.rank)
    cited += [entry for entry in likeliest[: 1 if cited else 2] if entry not in cited]
    return tuple(with_quote(entry, question, answer) if entry.is_words else entry for entry in cited)


def grounded_share(
    answer: str, question: str, shown: Sequence[Finding], least_words: int = config.GROUNDED_WORDS
) -> float | None:
    """Of the words that an answer adds to the question, the share that is the video's own.

    None where words cannot tell. A figure or a time that is nowhere in the evidence makes it 0.
    """
    if has_own_figure(answer, question, shown):
        return 0.0
    added = missing_words(asked_words(_CLOCK_TIME.sub(" ", answer)), question)
    added = [word for word in added if len(word) > config.SHORT_WORD_LETTERS or is_figure(word)]
    written = " ".join(entry.text for entry in shown if entry.is_words)
    share = 1 - len(missing_words(added, written)) / len(added) if added else 0.0
    # A translation, a short paraphrase and what was seen in a frame have words of their own too.
    is_comparable = (
        all(entry.is_words for entry in shown) and may_be_english(answer) and may_be_english(written)
    )
    can_tell = share >= config.GROUNDED_SHARE or (is_comparable and len(added) >= least_words)
    return share if can_tell else None


def has_own_figure(answer: str, question: str, shown: Sequence[Finding]) -> bool:
    """A figure or a time that is not in the evidence. One that was seen in a frame cannot be checked."""
    figures = filter(is_figure, asked_words(_CLOCK_TIME.sub(" ", answer)))
    words = " ".join([question, *(entry.text for entry in shown)])
    return all(entry.text for entry in shown) and bool(
        missing_words(figures, words)
        or not all(_is_shown(time, question, shown) for time in _CLOCK_TIME.findall(answer))
    )


def has_own_address(text: str, written: str) -> bool:
    return any(letters(address) not in letters(written) for address in _ADDRESS.findall(text))


def _is_shown(time: str, question: str, shown: Sequence[Finding]) -> bool:
    """In the video's words, or as a place in the video that an entry covers."""
    words = " ".join([question, *(entry.text for entry in shown)])
    return not missing_words([part for part in asked_words(time) if int(part)], words) or any(
        entry.span.widened(1).meets(Span(at_s, at_s)) for at_s in clock_times(time) for entry in shown
    )


def backed(span: Span, quote: str, shown: Sequence[Finding]) -> Finding | None:
    """The part of a span that a model cites and was shown, with the video's own words for its quote."""
    # The model is shown whole seconds, so it cites those.
    backing = [entry for entry in shown if entry.span.widened(1).meets(span)]
    if not backing:
        return None
    covered = Span(min(entry.span.start_s for entry in backing), max(entry.span.end_s for entry in backing))
    span = Span(span.start_s, max(span.end_s, span.start_s + 1)).within(covered.widened(1))
    span = span.within(backing[0].footage.span)
    cited = Finding(backing[0].footage, span, sum(span) / 2)
    passages = (entry for entry in backing if entry.is_words)
    source = max(passages, key=lambda passage: coverage(quote, passage.text), default=None)
    if not source or coverage(quote, source.text) < config.QUOTED_SHARE:
        return cited
    is_exact = " ".join(quote.split()) in " ".join(source.text.split())
    return replace(cited, quote=quote if is_exact else with_quote(source, "", quote).quote)
