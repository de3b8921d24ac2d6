import pytest

from emdb.query.ask.clock import clock_times, named_span
from emdb.query.findings import Span


@pytest.mark.parametrize(
    ("text", "times_s"),
    [
        ("at 2:28?", [148]),
        ("from 0:05 to 1:02:03.5.", [5, 3723.5]),
        ("\uff11\uff1a\uff13\uff10に", [90]),
        ("75:30-76:00", [4530, 4560]),
        ("16:9, 1:75, 1:234, 12345:00 or 1:02:03:04", []),
    ],
)
def test_clock_times_are_found_in_any_text(text, times_s):
    assert clock_times(text) == times_s


def test_a_named_span_is_held_to_the_bounds():
    bounds = Span(10, 60)
    assert named_span("0:40 back to 0:20", bounds) == (20, 40)
    assert named_span("0:05 to 2:00", bounds) == bounds
    instant = named_span("0:30", bounds)
    assert instant.start_s < 30 < instant.end_s
    assert named_span("lunch at 12:30", bounds) is named_span("no time", bounds) is None


@pytest.mark.parametrize(
    ("question", "plan"), [("At 0:08?", ["visual"]), ("Midway?", ["beginning", "0:07-0:10"])]
)
def test_a_time_in_the_question_or_the_plan_is_looked_at(ingested, ask, sees, question, plan):
    answer = ask(plan, question)
    assert answer.answer == "The scene is green."
    assert 6 <= answer.evidence[0].start_s < answer.evidence[0].end_s <= 12


def test_what_is_said_at_a_time_is_read(meeting, ask):
    assert ask(["fact"], "At 0:23?").answer == "The project deadline is the ninth of May."


@pytest.mark.parametrize("time", ["12:30", "0:10"])
def test_a_time_of_day_does_not_hide_the_answer(meeting, ask, time):
    assert "forty thousand" in ask(["fact", "budget"], f"What budget came of the {time} call?").answer


def test_next_counts_from_a_named_time(ingested, ask):
    assert ask(["after"], "And after 0:11?").answer == "The scene is blue."
