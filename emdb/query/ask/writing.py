"""The answer from a set of notes: whether they cover the question, its words, and how likely it is right."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from emdb.config import ask as config
from emdb.models.language.conversation import Prompt
from emdb.query.ask import prompts
from emdb.query.ask.citations import grounded_share, has_own_figure, matched
from emdb.query.ask.context import Notes, QueryContext, Verdict
from emdb.query.ask.lists import checked_list
from emdb.query.ask.looking import pictures_of
from emdb.query.ask.streaming import Stream
from emdb.query.findings import Finding
from emdb.query.memory import timeline
from emdb.query.memory.notes import save_notes
from emdb.query.memory.prompts import labelled
from emdb.query.odds import logit, sigmoid, softmax
from emdb.query.options import chance_of_yes, option_scores
from emdb.query.question import LETTERS
from emdb.schemas.footage import Picture
from emdb.text.languages import may_be_english
from emdb.text.words import asked_words, missing_words


def as_prompt(context: QueryContext, notes: Notes, *, with_ends: bool = False) -> Prompt:
    names_video, parts = not context.scope.only_video, list[str | Picture]()
    entries = [*timeline.in_time_order(notes.read_before), *timeline.in_time_order(notes.entries)]
    for place, entry in enumerate(entries):
        if entry.text and any(entry.text == other.text and entry.meets(other) for other in entries[:place]):
            continue
        if entry.text:
            parts += ["\n", timeline.line(entry, names_video=names_video, with_end=with_ends)]
        else:
            parts += labelled(
                pictures_of(context, [entry]), f" of {entry.footage.video.video_id}" * names_video
            )
    return [*parts, *(f"\n{remark}" for remark in notes.remarks)]


def coverage_of(context: QueryContext, notes: Notes) -> float:
    """The log-odds that the notes answer the question. Asked first, so that no guess is written."""
    if notes.support is not None and (notes.support < config.COVERED_LOG_ODDS or context.question.options):
        return notes.support
    if any(entry.option_odds for entry in notes.entries):  # of a span that the question names
        return config.SURE_SUPPORT
    if not (notes.entries or notes.remarks or notes.read_before):
        return -config.SUREST_LOG_ODDS
    asked = [*prompts.notes(as_prompt(context, notes)), prompts.is_covered(context.question)]
    chance = chance_of_yes(context.library.models.answerer, asked)
    if notes.support is not None:  # the index found it, and only a clear no says that more was asked
        context.note("check", f"covers the question: yes {chance:.2f}")
        return notes.support if chance >= config.LOCATED_CHANCE else config.DOUBTED_TIME_LOG_ODDS
    context.note("check", f"covers the question: yes {chance:.2f}, search {notes.prior:+.1f}")
    return logit(chance) + notes.prior


def answer_from(context: QueryContext, notes: Notes, coverage: float, kind: str) -> Verdict | None:
    """None where what the model writes does not stand."""
    context.note("answer", f"from {len(notes.entries)} entries of the timeline")
    if context.question.options:
        return _choice(context, notes, coverage)
    model, question, shown = context.library.models.answerer, context.question, _shown(notes)
    # Where coverage is doubtful, the answer is held back until its words are seen to be the video's.
    is_streamed = kind != "list" and (coverage >= config.SURE_SUPPORT or notes.support is not None)
    may_refuse = not is_streamed and coverage < config.COVERED_LOG_ODDS
    asked = [
        *prompts.notes(as_prompt(context, notes)),
        prompts.answer(question, kind, may_refuse=may_refuse),
    ]
    videos = (entry.footage.video.video_id for entry in shown)
    given = " ".join([prompts.answer(question, kind), *notes.remarks, *videos])
    stream = Stream(context.on_text if is_streamed else None, lambda part: has_own_figure(part, given, shown))
    [text] = model.generate([asked], context.budget.reply_tokens, stream.add if is_streamed else None)
    text = checked_list(text, given, shown) if kind == "list" else stream.finish(text)
    share = grounded_share(text, given, shown)
    if not text or not (is_streamed or _stands(text, share, coverage)):
        context.note("check", f"dropped, as the video does not bear it out: {timeline.quoted(text)}")
        return None
    cited = tuple(notes.moments) or matched(text, question.text, shown)
    _keep_what_was_seen(context, text, notes)
    if notes.support is not None:
        confidence = _confidence(context, "located", coverage, coverage)
    else:
        support = 0.0 if share is None else config.SUREST_LOG_ODDS * (share - 0.5)
        confidence = _confidence(
            context, "read" if cited and cited[0].is_words else "seen", coverage, support
        )
    return Verdict(text, True, confidence, cited, is_streamed=is_streamed, read=_passages(notes))


def _keep_what_was_seen(context: QueryContext, answer: str, notes: Notes) -> None:
    """For later questions, if the vision model said the same of several frames."""
    added = missing_words(asked_words(answer), context.question.text)
    replies = [entry for entry in notes.entries if entry.source == "reply"]
    agreeing = [reply for reply in replies if added and not missing_words(added, reply.text)]
    if context.memories and len(agreeing) > max(len(replies) / 2, 1):
        save_notes(context.library, [(agreeing[0], answer)])


def _choice(context: QueryContext, notes: Notes, coverage: float) -> Verdict:
    model, question = context.library.models.answerer, context.question
    seen = [entry.option_odds for entry in notes.entries if entry.option_odds]
    read = replace(notes, entries=[entry for entry in notes.entries if not entry.option_odds])
    evidence, orders = prompts.notes(as_prompt(context, read)), context.budget.option_orders
    scores = option_scores(model, evidence, prompts.asked(question), question.options, orders)
    chances = softmax(config.READ_WEIGHT * scores + np.mean(seen, axis=0) if seen else scores)
    best = int(chances.argmax())
    text, found = question.options[best], coverage >= config.COVERED_LOG_ODDS
    confidence = _confidence(context, "chosen", coverage, logit(float(chances[best])))
    return Verdict(
        text,
        found,
        confidence if found else min(confidence, 1 / len(question.options)),  # it is a guess
        tuple(notes.moments) or matched(text, question.text, _shown(notes)),
        LETTERS[best],
        read=_passages(notes),
    )


def _shown(notes: Notes) -> list[Finding]:
    return [*notes.entries, *notes.read_before]


def _passages(notes: Notes) -> tuple[Finding, ...]:
    return tuple(entry for entry in notes.read_before or notes.entries if entry.is_words)


def _stands(answer: str, share: float | None, coverage: float) -> bool:
    """The more doubtful the coverage, the more of an answer's words must be the video's."""
    if prompts.REFUSAL in answer:
        return False
    if coverage >= config.COVERED_LOG_ODDS:
        return share is None or share >= config.GROUNDED_SHARE
    return share is not None and share >= config.VOUCHED_SHARE


def not_covered(context: QueryContext, nearest: Notes, coverage: float) -> Verdict:
    text = prompts.NOT_COVERED
    if not may_be_english(context.question.text):
        [text] = context.library.models.answerer.generate(
            [prompts.not_covered_for(context.question)], config.LOOK_TOKENS
        )
    moments = (*nearest.moments, *nearest.entries)[:2]
    return Verdict(text, False, _confidence(context, "absent", coverage, 0.0), moments)


def _confidence(context: QueryContext, basis: str, coverage: float, support: float) -> float:
    coverage, support = (
        min(max(odds, -config.SUREST_LOG_ODDS), config.SUREST_LOG_ODDS) for odds in (coverage, support)
    )
    context.note("check", f"{basis}: coverage {coverage:.2f}, support {support:.2f}")
    bias, of_coverage, of_support = config.CALIBRATION[basis]
    return sigmoid(bias + of_coverage * coverage + of_support * support)
