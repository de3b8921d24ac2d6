from types import SimpleNamespace

import numpy as np
import pytest

from emdb.query.options import option_scores

OPTIONS = ["dog", "cat", "cow", "hen"]


def scores_of(is_picked, order_count):
    def choose(prompts, labels):
        assert len(prompts) == order_count
        return 0.1 + 0.6 * np.array(
            [[is_picked(prompt[-1], label) for label in labels] for prompt in prompts]
        )

    return option_scores(SimpleNamespace(choose=choose), [], "Which?", OPTIONS, order_count)


@pytest.mark.parametrize("order_count", [1, 2, 4])
def test_an_option_keeps_its_score_in_any_order(order_count):
    scores = scores_of(lambda text, label: f"{label}. cat" in text, order_count)
    assert np.exp(scores) == pytest.approx([0.1, 0.7, 0.1, 0.1], abs=1e-3)


def test_a_favourite_letter_cancels_out_over_all_orders():
    scores = scores_of(lambda _, label: label == "A", len(OPTIONS))
    assert scores == pytest.approx([scores[0]] * 4)
