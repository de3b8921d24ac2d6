import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emdb.errors import InputError
from emdb.query.english.times import named_time
from emdb.text.timecodes import format_time, parse_time

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


@pytest.mark.parametrize(
    ("typed", "time_s"),
    [
        ("95", 95),
        ("12:30", 750),
        ("1:02:03", 3723),
        ("75:30", 4530),
        (" 0:07.5 ", 7.5),
        ("\uff11:\uff13\uff10", 90),
    ],
)
def test_reads_typed_times(typed, time_s):
    assert parse_time(typed) == time_s


@pytest.mark.parametrize("typed", ["", "-3", "1:75", "1:2:3:4", "nan", "inf", "1e3", "noon"])
def test_refuses_what_is_no_time(typed):
    with pytest.raises(InputError, match="not a time"):
        parse_time(typed)


@seeded
@given(st.integers(0, 10**6))
def test_a_printed_time_reads_back(time_s):
    assert parse_time(format_time(time_s)) == time_s


@pytest.mark.parametrize(
    ("question", "span_s"),
    [
        ("Who speaks at 3:10?", (189, 192)),
        ("Who speaks at around 1:00:00?", (3599, 3602)),
        ("What happens from 01:58-02:46?", (118, 166)),
        ("What happens 4:00\u20135:00?", (240, 300)),
        ("What is built between 2 and 3 minutes?", (120, 180)),
        ("What is built from minute 2 to minute 3?", (120, 180)),
        ("What is drawn 2 minutes and 5 seconds into the video?", (124, 127)),
        ("Who enters at the twenty-five second mark?", (24, 27)),
        ("Who enters at 1m30s?", (89, 92)),
        ("Who enters about two minutes in?", (119, 122)),
        ("What is said in the first minute?", (0, 60)),
        ("What is said in the final 30 seconds of the video?", (7170, 7200)),
        ("What is cooked in the first half of the video?", (0, 3600)),
        ("What happens after 50:00?", (3000, 7200)),
        ("What happens just before 50:00?", (2990, 3000)),
        ("What happens after the first minute?", (60, 7200)),
        ("What happens before 2 minutes?", (0, 120)),
        ("Who scores in the second half?", (3600, 7200)),
        ("What is shown in the middle of the video?", (2400, 4800)),
        ("How does it end?", (7190, 7200)),
        ("How does the video end?", (7190, 7200)),
        ("What is in the opening shot?", (0, 10)),
    ],
)
def test_finds_the_named_span(question, span_s):
    named = named_time(question, 0, 7200)
    assert (named.start_s, named.end_s) == span_s


@pytest.mark.parametrize(
    "question",
    [
        "Why is the meeting at 10:30 am?",
        "Who left at 9:15:00?",
        "What does John 3:16 say?",
        "What boils for 5 minutes?",
        "Why does he look at a second screen?",
        "What moves at 5 m/s?",
        "What changed from the 70s to the 80s?",
        "Who looks at two men?",
        "Where is the ball at the end of the rally?",
    ],
)
def test_other_numbers_name_no_span(question):
    assert named_time(question, 0, 7200) is None


@seeded
@given(
    st.lists(
        st.sampled_from(
            ["at", "from", "to", "the", "last", "3", "1:30", "99:59", "two", "a", "minute", "s", "?"]
        )
        | st.text(max_size=4),
        max_size=8,
    ),
    st.floats(1, 10_000),
)
def test_a_named_span_lies_within_the_video(words, duration_s):
    named = named_time(" ".join(words), 0, duration_s)
    assert named is None or 0 <= named.start_s <= named.end_s <= duration_s
