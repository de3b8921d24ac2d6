"""Multiple choice."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from emdb.config import ask as config
from emdb.models.roles import LanguageModel, Reader
from emdb.query import prompts
from emdb.query.answer.briefing import Briefing, brief
from emdb.query.answer.votes import option_votes
from emdb.query.findings import Finding
from emdb.query.footage import spread
from emdb.query.inquiry import Draft, Inquiry
from emdb.query.odds import logit, softmax
from emdb.query.properties import Form, Sense
from emdb.query.question import LETTERS
from emdb.query.quotes import with_quote
from emdb.schemas.footage import Floats, Picture
from emdb.text.words import latin_share


def choose(inquiry: Inquiry, found: Sequence[Finding]) -> Draft:
    """The index votes only beside a small answerer. A capable one is told what it knows, and decides."""
    plan, options = inquiry.plan, inquiry.plan.question.options
    briefing = brief(inquiry, found)
    context = briefing.context
    if plan.contest and not inquiry.is_small:
        context = [*context, *(prompts.sighting(one.subject, one.time_s, one.log_odds >= 0) for one in found)]
    answerer = inquiry.library.models.answerer
    votes = {"answerer": option_scores(answerer, context, plan.in_context, options, orders_for(answerer))}
    if found and inquiry.is_small:
        votes |= option_votes(inquiry.library, plan, found, briefing)
        if _is_for_the_reader(inquiry, briefing):
            notes, reader = [f"{briefing.notes}\n\n"], inquiry.library.models.reader
            votes["reader"] = option_scores(reader, notes, plan.in_context, options, config.READER_ORDERS)
    for source, scores in votes.items():
        inquiry.note("answer", f"{source}: {' '.join(f'{score:.2f}' for score in scores)}")
    weights = config.VOTE_WEIGHTS | ({"answerer": config.OUTVOTED_WEIGHT} if "timeline" in votes else {})
    chances = softmax(np.sum([weights[source] * scores for source, scores in votes.items()], axis=0))
    best = int(chances.argmax())
    cited = tuple(
        with_quote(one, plan.query, options[best]) if one.is_words else one
        for one in found[: config.MAX_OCCURRENCES]
    )
    least = 0.0 if plan.form is Form.WHETHER else config.LOOSE_FIT
    support = max((one.log_odds for one in found), default=2 * config.LOOSE_FIT) - least
    return Draft(
        options[best], "chosen", cited, support, logit(float(chances[best])), LETTERS[best], briefing.frames
    )


def _is_for_the_reader(inquiry: Inquiry, briefing: Briefing) -> bool:
    """It knows what is plausible, as a small answerer does not, but nothing of looks, counts or times."""
    plan = inquiry.plan
    is_told = plan.form is Form.PROSE and plan.sense is not Sense.SEEN and not plan.contest
    return is_told and plan.is_english and latin_share(briefing.notes) >= config.READABLE_SHARE


def orders_for(answerer: LanguageModel) -> int:
    return config.OPTION_ORDERS if answerer.is_small else 1


def option_scores(
    model: LanguageModel | Reader,
    context: Sequence[str | Picture],
    question: str,
    options: Sequence[str],
    order_count: int,
) -> Floats:
    """Each option's mean log-probability over rotations of their order: only two, if both are sure of one."""
    count = len(options)

    def scored(shifts: Sequence[int]) -> list[Floats]:
        orders = [[*range(shift, count), *range(shift)] for shift in shifts]
        asked = [[*context, prompts.multiple_choice(question, [options[i] for i in own])] for own in orders]
        chances = model.choose(asked, list(LETTERS[:count]))
        return [row[np.argsort(order)] for row, order in zip(chances, orders, strict=True)]

    shifts = spread(range(count), order_count) if order_count > 1 else [0]
    rows = scored(shifts[::2] if len(shifts) > 2 else shifts)
    if len(shifts) > 2 and np.min(rows, axis=0).max() < config.AGREED_CHANCE:
        rows += scored(shifts[1::2])
    return np.log(np.array(rows) + 1e-4).mean(axis=0)
