import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emdb.text.numbers import numbers_in, ways_to_write, with_figures
from emdb.text.words import content_words, missing_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Room Forty-Two, or 58", "Room 42, or 58"),
        ("two thousand five hundred, twenty-five hundred, $2,500 or 2.500", "2500, 2500, $2500 or 2500"),
        ("2.5 million and a hundred and five", "2500000 and a 105"),
        ("nineteen eighty-four, one oh one, eight one five", "1984, 101, 815"),
        ("the ninth or the 21st", "the 9 or the 21"),
        ("a twenty-five-year-old", "a 25-year-old"),
        ("three point five, 3.5, 10.0.100.200", "3 5, 3 5, 10 0 100 200"),
        ("zweiundvierzig, quatre-vingt-dix, cuarenta y dos", "42, 90, 42"),
    ],
)
def test_numbers_become_plain_figures(text, expected):
    assert with_figures(text) == expected


@pytest.mark.parametrize(
    "text", ["once the rent is due", "hundreds of miles", "oh, in seconds", "un chat, ein Haus", "mp3 B12"]
)
def test_what_only_looks_like_a_number_stays(text):
    assert numbers_in(text) == ()


@pytest.mark.parametrize(
    ("said", "text", "missing"),
    [
        ("forty thousand", "It is $40,000.", []),
        ("40,000", "It is forty thousand.", []),
        ("fifty thousand", "It is $40,000.", ["fifty"]),
        ("2500", "25000 or 12500", ["2500"]),
        ("invoice 4471", "Invoice4471", []),
    ],
)
def test_a_number_is_held_in_either_form_and_only_exactly(said, text, missing):
    assert missing_words(content_words(said), text) == missing


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from([*"019,.: -²٣", "one ", "oh ", "million ", "point ", "th", "9" * 20])))
def test_numbers_never_overlap_and_can_be_written_again(parts):
    numbers = numbers_in("".join(parts))
    edges = [edge for number in numbers for edge in (number.start, number.end)]
    assert edges == sorted(edges) and all(map(ways_to_write, numbers))
