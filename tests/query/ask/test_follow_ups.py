"""What the answer before, and the playhead, add to a question."""

import pytest

from emdb import InputError
from tests.fakes import FakeLanguageModel, entries_in, text_of
from tests.footage import make_video
from tests.query.conftest import spans, text_shown, write_subtitles


def test_the_planner_and_the_answerer_are_told_what_went_before(meeting, ask):
    first = ask(["fact", "lodges known"], "What are the lodges known for?")
    shown = meeting._models.answerer.shown
    shown.clear()
    assert "bicycles" in ask(["fact", "free bicycles"], "What else?", after=first).answer
    for prompt in (shown[0], shown[-1]):
        assert first.question in text_of(prompt) and first.answer in text_of(prompt)


@pytest.fixture
def prices(db, tmp_path, ask):
    """The answer to a first question, and the passages that it was written from."""
    video = make_video(tmp_path / "prices.mp4", (("red", 120),), fps=1)
    write_subtitles(video, [(5, "Breakfast costs nine euros."), (90, "The cabin costs sixty euros.")])
    db.ingest(video)
    answer = ask(["fact", "cabin"], "How much is the cabin?")
    assert entries_in(db._models.answerer.shown[-1]) == ["The cabin costs sixty euros."]
    return answer


def test_a_follow_up_gets_the_last_notes_first_and_unchanged(db, prices, ask):
    shown = db._models.answerer.shown
    last_notes = text_of(shown[-1]).partition('euros."')[0]
    assert ask(["fact", "costs euros"], "And the rest?", after=prices).found
    assert text_of(shown[-1]).startswith(last_notes)
    assert entries_in(shown[-1]) == ["The cabin costs sixty euros.", "Breakfast costs nine euros."]


def test_a_new_question_gets_its_notes_in_time_order(db, prices, ask):
    ask(["fact", "costs euros"], "And the rest?")
    assert entries_in(db._models.answerer.shown[-1])[0] == "Breakfast costs nine euros."


def test_the_last_notes_are_not_reused_outside_the_new_span(db, prices, ask):
    shown = db._models.answerer.shown
    shown.clear()
    assert ask(["fact", "costs euros"], "And the rest?", after=prices, end_s=60).found
    assert {entry for prompt in shown for entry in entries_in(prompt)} == {"Breakfast costs nine euros."}


def test_a_follow_up_prefers_the_moment_that_was_cited(db, tmp_path, ask):
    db.ingest(make_video(tmp_path / "twice.mp4", [("red", 8), ("green", 40), ("blue", 8), ("red", 8)], fps=1))
    assert spans(ask(["timestamp", "red"]))[0] == (0, 8)
    assert spans(ask(["timestamp", "red"], after=ask(["timestamp", "blue"])))[0] == (56, 64)


def test_a_follow_up_keeps_to_the_videos_that_it_is_put_to(meeting, video, ask):
    meeting.ingest(video)
    earlier = ask(["fact", "budget"], video="meeting")
    shown = meeting._models.answerer.shown
    shown.clear()
    answer = ask(["fact", "green"], after=earlier, video="colours")
    assert {cited.video_id for cited in answer.evidence} == {"colours"}
    assert {entry for prompt in shown for entry in entries_in(prompt)} == {"The scene is green."}


def test_the_playhead_says_what_this_means(meeting, ask):
    assert "ninth of May" in ask(["fact"], "What was that?", at_s=26).answer
    assert "0:26" in text_shown(meeting)
    early, late = (ask(["visual", "the scene"], at_s=at_s).answer for at_s in (20, 115))
    assert ("red" in early, "blue" in early, "red" in late, "blue" in late) == (True, False, False, True)


def test_what_is_seen_at_the_playhead_is_not_what_was_seen_just_before(ingested, ask):
    assert ask(["visual", "the scene"], at_s=14).answer == "The scene is blue."


def test_a_playhead_does_not_hide_what_is_asked_for_elsewhere(meeting, ask):
    assert "ninth of May" in ask(["fact", "project deadline"], at_s=100).answer


def test_a_playhead_is_held_to_the_video_and_the_span(meeting, ask):
    assert "blue" in ask(["visual", "the scene"], at_s=120).answer
    assert ask(["visual", "the scene"], at_s=100, end_s=20).answer == "The scene is red."
    with pytest.raises(InputError, match="after the video ends, at 2:00"):
        ask(["visual", "the scene"], at_s=999)


def test_a_follow_up_is_answered_as_a_whole_question(meeting, ask, plans, monkeypatch):
    first = ask(["fact", "deadline"], "When is the deadline?")
    monkeypatch.setattr(FakeLanguageModel, "_narrative", lambda *_: "What is the budget?")
    plans["What is the budget?"] = ["fact", "budget"]
    answer = meeting.ask("meeting", "and the money?", after=first)
    assert (answer.question, "forty thousand" in answer.answer) == ("and the money?", True)
    assert "Earlier" not in text_of(meeting._models.answerer.shown[-1])
    meeting.ask("meeting", "why?", after=answer)
    assert any(
        "Earlier question: What is the budget?" in text_of(it) for it in meeting._models.answerer.shown
    )
