"""Whatever the model replies, there is a plan."""

import pytest

from emdb.config.ask import PLAN_TEXTS
from emdb.query.ask.plan import Plan, read_plan
from emdb.query.question import Question

QUESTION = Question("What is the budget?")


@pytest.mark.parametrize(
    ("reply", "plan"),
    [
        ('["timestamp","a dog"]', Plan("timestamp", ("a dog",))),
        ('Here it is:\n```json\n["order", "a", "b"]\n```', Plan("order", ("a", "b"))),
        ('["summary"]', Plan("summary", (QUESTION.text,))),
        ('["visual", 3, null, " ", " a\\n dog "]', Plan("visual", ("a dog",))),
        ('["fact", "a \\ud800"]', Plan("fact", ("a ?",))),
        ('["order"' + ', "a"' * 99 + "]", Plan("order", ("a",) * PLAN_TEXTS)),
    ],
)
def test_a_plan_is_read_and_tidied(reply, plan):
    assert read_plan(reply, QUESTION) == plan


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Sure!",
        "[]",
        "7",
        "null",
        '["timestamp", "a do',
        '["dance", "x"]',
        '[["timestamp"]]',
        pytest.param("[" * 99_999, id="deep"),
    ],
)
def test_a_reply_that_is_no_plan_becomes_a_search_for_the_question(reply):
    assert read_plan(reply, QUESTION) == Plan("fact", (QUESTION.text,))


def test_a_broken_plan_still_gets_an_answer(meeting, ask):
    answer = ask('["timestamp", "bud', QUESTION.text)
    assert answer.found and "forty thousand" in answer.answer


def test_the_plans_topic_is_searched_where_the_question_shares_no_word(meeting, ask):
    assert "ninth of May" in ask(["fact", "project deadline"], "¿Cuándo vence?").answer
