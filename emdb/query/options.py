"""Multiple choice."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from emdb.models.language.conversation import Prompt
from emdb.models.roles import LanguageModel
from emdb.query.footage import spread
from emdb.query.question import LETTERS
from emdb.schemas.footage import Floats

YES_NO = ("Yes", "No")


def option_scores(
    model: LanguageModel, context: Prompt, question: str, options: Sequence[str], order_count: int
) -> Floats:
    """Each option's mean log-probability over rotations of their order."""
    count = len(options)
    shifts = spread(range(count), order_count) if order_count > 1 else [0]
    orders = [[*range(shift, count), *range(shift)] for shift in shifts]
    prompts = [
        [*context, f"{question}\nChoices:\n{lettered([options[i] for i in order])}Answer with the letter."]
        for order in orders
    ]
    chances = model.choose(prompts, list(LETTERS[:count]))
    rows = [row[np.argsort(order)] for row, order in zip(chances, orders, strict=True)]
    return np.log(np.array(rows) + 1e-4).mean(axis=0)


def chance_of_yes(model: LanguageModel, prompt: Prompt) -> float:
    return float(model.choose([prompt], YES_NO)[0, 0])


def lettered(options: Sequence[str]) -> str:
    return "".join(f"{letter}. {option}\n" for letter, option in zip(LETTERS, options, strict=False))
