"""A name or a number is found however it is written."""

import unicodedata
from unittest.mock import patch

import pytest

import emdb
from emdb.query.findings import Scope, Span
from emdb.query.search.words import find_words, lines_by_words
from emdb.text.spellings import has_another_number
from tests.fakes import FakeModels, words_of
from tests.footage import make_video
from tests.query.conftest import footage_of, write_subtitles

NAMES = {
    "Łódź": "Lodz",
    "Zoë": "Zoe",
    "Nguyễn": "Nguyen",
    "Tromsø": "Tromso",
    "Hauptstraße": "Hauptstrasse",
    "Dvořák": "Dvorak",
    "Muñoz": "Munoz",
    "Müller": "Muller",
    "Andrés": "Andres",
    "Céline": "Celine",
    "İzmir": "Izmir",
    "Rene\u0301e": "Renee",
    "Jerome": "Jérôme",
    "Γιάννης": "γιαννης",
    "Пётр": "Петр",
}
NUMBERS = {
    "The chairs are in room forty-two.": "room 42",
    "The desks are in room seventeen.": "room 17",
    "The ladders are in room 58.": "room fifty-eight",
    "Flight 815 leaves from the north gate.": "flight eight fifteen",
    "Flight nine hundred leaves from the west gate.": "flight 900",
    "The deposit was $2,500.": "two thousand five hundred",
    "It was built in nineteen eighty-four.": "1984",
    "The bridge cost 2.5 million.": "2,500,000",
    "Die Lampen sind in Zimmer sechsundneunzig.": "96",
}
QUERIES = {**{f"We spoke of {name} today.": query for name, query in NAMES.items()}, **NUMBERS}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spellings")
    video = make_video(folder / "a.mp4", [("gray", 12 * len(QUERIES))], fps=1, moving=False)
    write_subtitles(video, [(12 * place, line) for place, line in enumerate(QUERIES)])
    # The fake reranker then knows words only as they are written.
    with patch("emdb.models.registry.Models", FakeModels), patch("tests.fakes.content_words", words_of):
        db = emdb.open(folder / "db")
        db.ingest(video, only="frames,speech")
        yield db


@pytest.mark.parametrize(("line", "query"), QUERIES.items(), ids=QUERIES.values())
def test_the_line_comes_first_and_is_the_only_strong_match(db, line, query):
    line = unicodedata.normalize("NFC", line)
    assert lines_by_words(db._library, query, None, 3)[0][0].text == line
    assert [moment.text for moment in db.search(query) if not moment.weak] == [line]


def test_a_question_still_finds_the_line_that_corrects_its_number(db):
    assert all(moment.weak for moment in db.search("ladders in room 59"))
    scope = Scope.of(footage_of(db, "a"), Span())
    best = find_words(db._library, ["ladders in room 59"], scope, ["speech"])[0]
    assert "room 58" in best.text and best.score > 0


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("invoice 4471", "Invoice number 44710 is late", True),
        ("500 dollars", "It cost 2,500 dollars", True),
        ("room one", "in room 2", True),
        ("900", "Flight 815", True),
        ("flight 900", "Flight 815 and flight nine hundred", False),
        ("two dogs", "The dogs ran off", False),
        ("which one is the red car", "Three cars came by", False),
        ("Python 3", "Python 3.11", False),
        ("flight 815", "Flight UA815 leaves from gate 4", False),
        ("take 50 mg", "Take 50mg for 3 days", False),
        ("version 3.5", "Version 5.3 is out", True),
        ("5 mg", "The dose is 2.5 mg", True),
    ],
)
def test_another_number_in_the_same_place(query, text, expected):
    assert has_another_number(query, text) == expected
