"""Questions with options."""

import pytest

from emdb.query.ask.choosing import things_in
from tests.query.conftest import spans, text_shown


@pytest.mark.parametrize(
    ("plan", "question", "chosen"),
    [
        (["timestamp", "something at 0:14"], "What is at 0:14?", "blue"),
        (["after", "green"], "What is next?", "blue"),
        (["before", "green"], "What leads to it?", "red"),
        (["summary", "0:01"], "What is it about at first?", "red"),
    ],
)
def test_the_frames_of_the_right_place_decide(ingested, ask, plan, question, chosen):
    answer = ask(plan, question, ["purple", "blue", "red"])
    assert (answer.found, answer.answer) == (True, chosen)


def test_a_strong_match_in_the_words_spares_the_look(meeting, ask):
    answer = ask(["fact", "project deadline"], "When?", ["the first of June", "the ninth of May"])
    assert (answer.choice, answer.stats.frames, spans(answer)[0]) == ("B", 0, (22, 25))


def test_options_that_are_orders_are_compared_by_their_parts(ingested, ask):
    ask(["order", "a map", "a swing"], "Which order?", ["Blue, red, green", "Red, green, blue"])
    assert '"red" at 0:00, then "green" at 0:06, then "blue" at 0:12' in text_shown(ingested)


def test_options_with_commas_may_still_be_things():
    assert things_in(["a big, red bus", "a small, red car"]) == ("a big, red bus", "a small, red car")
