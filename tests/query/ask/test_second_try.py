"""What is read when the best passages fall short, and which doubtful answers stand."""

import numpy as np
import pytest

from emdb.query.ask.prompts import NOT_COVERED, REFUSAL
from tests.fakes import FakeLanguageModel, FakeReranker, entries_in


@pytest.fixture
def doubting(monkeypatch):
    """The model leans to no on whether the notes cover a question."""
    monkeypatch.setattr(FakeLanguageModel, "choose", lambda *_: np.array([[0.2, 0.8]]))
    monkeypatch.setattr(FakeReranker, "rerank", lambda _, __, texts: np.full(len(texts), -4.0))


@pytest.mark.parametrize(
    ("written", "stands"),
    [
        ("It is forty thousand.", True),
        ("It is 40,000.", True),
        ("At 55:10 it is forty thousand.", False),
        ("It is usually around twelve million pounds.", False),
        ("It is forty thousand and 250.", False),
        (REFUSAL, False),
    ],
)
def test_a_doubted_answer_stands_only_in_the_videos_words(
    meeting, ask, doubting, monkeypatch, written, stands
):
    monkeypatch.setattr(FakeLanguageModel, "_answer", lambda *_: written)
    pieces = []
    answer = ask(["fact", "budget"], "What is the budget?", on_text=pieces.append)
    assert (answer.found, pieces) == (stands, [written if stands else NOT_COVERED])


def test_the_headings_are_read_where_no_passage_matches(slides, ask):
    db = slides(red=["Number theory", "Lesson four"], blue=["Prime factors", "Two and three"])
    ask(["fact", "branch of mathematics"])
    read = [entry for prompt in db._models.answerer.shown for entry in entries_in(prompt)]
    assert {"Number theory", "Prime factors"} <= set(read)


def test_a_list_gets_what_stands_under_a_heading_that_matches(slides, ask):
    db = slides(red=["Rivers of England", "Severn", "Humber"], blue=["Rivers of Wales", "Teifi"])
    ask(["list", "rivers"])
    read = " ".join(entries_in(db._models.answerer.shown[-1]))
    assert all(river in read for river in ("Severn", "Humber", "Teifi"))


def test_a_list_keeps_each_item_once_and_only_if_the_video_has_it(slides, ask, monkeypatch):
    written = "The hosts are:\n1. mail.example.org\n2. 10.2.3.4\n3. 10.4.3.2\n4. Gopher\n5. mail.example.org"
    monkeypatch.setattr(FakeLanguageModel, "_answer", lambda *_: written)
    slides(red=["These are the hosts that we use", "mail.example.org", "10.2.3.4"])
    pieces = []
    answer = ask(["list", "hosts"], on_text=pieces.append)
    assert pieces == [answer.answer] == ["- mail.example.org\n- 10.2.3.4"]


def test_short_items_are_told_apart_and_checked_too(slides, ask, monkeypatch):
    monkeypatch.setattr(FakeLanguageModel, "_answer", lambda *_: "C\nC++\nPHP\nc++")
    slides(red=["These are the languages that we use", "C and C++"])
    assert ask(["list", "languages"]).answer == "- C\n- c++"


def test_a_list_is_not_shown_the_taskbar(slides, ask):
    titles = {"red": "Rivers", "green": "Lakes", "blue": "Seas", "cyan": "Canals"}
    db = slides(
        **{
            colour: [title, f"Cloudy {'Q ' * minute}Search ENG 9:0{minute}"]
            for minute, (colour, title) in enumerate(titles.items())
        }
    )
    ask(["list", "rivers"])
    read = " ".join(entry for prompt in db._models.answerer.shown for entry in entries_in(prompt))
    assert "Canals" in read and "Cloudy" not in read


def test_what_follows_a_topic_is_shown_the_later_headings(slides, ask):
    db = slides(red=["Weaving wool"], green=["Spinning"], blue=["Looms"], cyan=["Shuttles"], purple=["Dyes"])
    ask(["after", "weaving wool"])
    assert any("Dyes" in entries_in(prompt) for prompt in db._models.answerer.shown)
