"""Answers that are spoken or written."""

import pytest

import emdb
from emdb.models.roles import Extract, Writing
from emdb.query.search.rarity import rarities
from emdb.schemas.footage import Box
from emdb.text.words import coverage
from tests.fakes import FakeReader, FakeTextReader, colour_of
from tests.footage import make_video
from tests.query.conftest import spans, write_subtitles


def test_a_spoken_answer_is_quoted_and_costs_no_frame(meeting):
    pieces = []
    answer = meeting.ask("meeting", "What was decided about the budget?", on_text=pieces.append)
    assert answer.answer == "".join(pieces)
    assert answer.answer.startswith("Forty thousand.")
    assert (answer.evidence[0].quote, spans(answer)) == (
        "The budget that was decided is forty thousand.",
        [(70, 73)],
    )
    assert (answer.stats.frames, meeting._models.calls["answerer"], meeting._models.calls["narrator"]) == (
        0,
        0,
        0,
    )


def test_when_may_ask_for_a_date_or_for_a_moment(meeting):
    assert meeting.ask("meeting", "When is the project deadline?").answer.startswith("The ninth of May.")
    assert meeting.ask("meeting", "When does she mention the budget?").answer.startswith("At 1:10-1:13.")


def test_a_summary_of_one_topic_keeps_to_it(meeting):
    answer = meeting.ask("meeting", "Summarize what was decided about the budget")
    assert "forty thousand" in answer.answer
    assert "deadline" not in answer.answer


def test_what_is_not_said_is_not_found_and_no_model_makes_it_up(meeting):
    answer = meeting.ask("meeting", "What does he say about insurance premiums?")
    assert (answer.found, meeting._models.calls["answerer"]) == (False, 0)


def test_a_reading_that_the_passage_does_not_hold_gives_way_to_the_quote(meeting, monkeypatch):
    monkeypatch.setattr(FakeReader, "read", lambda *_: [Extract("a million euros", 0.9, 0.9)])
    answer = meeting.ask("meeting", "What was decided about the budget?")
    assert answer.answer == "Said at 1:10: \u201cThe budget that was decided is forty thousand.\u201d"


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("What was decided about the budget?", "Said at"),
        ("Was the budget or the rent decided?", "The budget."),
    ],
)
def test_a_reading_in_the_words_of_the_question_answers_only_a_choice(
    meeting, monkeypatch, question, opening
):
    monkeypatch.setattr(FakeReader, "read", lambda *_: [Extract("the budget", 0.9, 0.9)])
    assert meeting.ask("meeting", f"Tell me: {question}").answer.startswith(opening)


def with_slides(db, folder, monkeypatch, **lines):
    """Twelve seconds of each colour, with its lines written on it."""

    def read(_, image, *__):
        shown = lines[colour_of(image)]
        return [Writing(text, Box(0, 12 * row, 40, 12 * row + 10)) for row, text in enumerate(shown)]

    monkeypatch.setattr(FakeTextReader, "read", read)
    db.ingest(make_video(folder / "slides.mp4", [(colour, 12) for colour in lines], fps=1))


def test_a_slide_that_is_called_by_its_heading_beats_one_with_more_of_the_words(db, tmp_path, monkeypatch):
    with_slides(
        db,
        tmp_path,
        monkeypatch,
        red=["Overview of tides", "Where the water goes, the fastest river in this diagram is Severn"],
        blue=[
            "Where the water goes",
            "Among those which drain eastward the fastest river in this diagram is Humber",
        ],
    )
    answer = db.ask("slides", "Which is the fastest river in the Where the water goes diagram?")
    assert answer.answer.startswith("Humber.")


@pytest.mark.parametrize(("other_river", "quote_count"), [("Severn", 1), ("Humber", 2)])
def test_a_rival_passage_is_quoted_only_if_its_quote_adds_something(
    db, tmp_path, monkeypatch, other_river, quote_count
):
    def slide(river, filler):
        return [
            f"The fastest river is the {river}",
            " ".join(filler + letter * 4 for letter in "abcdefgh" * 4),
        ]

    with_slides(db, tmp_path, monkeypatch, red=slide("Severn", "x"), blue=slide(other_river, "y"))
    monkeypatch.setattr(FakeReader, "read", lambda *_: [Extract("", 0.01, 0.01)])
    answer = db.ask("slides", "Which is the fastest river?")
    assert answer.answer.count("The fastest river is the") == quote_count
    assert len(answer.evidence) == 2


def test_a_follow_up_stays_with_the_earlier_answer(meeting):
    first = meeting.ask("meeting", "What are the lodges known for?")
    second = meeting.ask("meeting", "What else do they provide?", after=first)
    assert second.found
    assert "bicycles" in second.answer


def test_the_playhead_says_what_this_means(meeting):
    assert "ninth of May" in meeting.ask("meeting", "What did she just say?", at_s=26).answer
    answer = meeting.ask("meeting", "What is happening here?", at_s=90)
    assert (answer.answer, spans(answer)) == ("The scene is blue.", [(89, 91)])


def test_every_mention_is_one_entry(meeting):
    assert spans(meeting.ask("meeting", "Find every time she mentions the lodges")) == [(44, 47), (100, 103)]


def test_evidence_on_a_still_slide_keeps_to_the_span_and_is_given_once(meeting):
    for question in ("What is written?", "When is wet paint shown?", "What is shown?"):
        assert spans(meeting.ask("meeting", question, start_s=54, end_s=58)) == [(54, 58)]


def test_words_that_the_reader_cannot_read_are_quoted(db, video):
    line = "\u7de0\u3081\u5207\u308a\u306f\u4e94\u6708\u3067\u3059"
    write_subtitles(video, [(7, line)])
    db.ingest(video)
    answer = db.ask("colours", line)
    assert (answer.found, answer.evidence[0].quote, db._models.calls["reader"]) == (True, line, 0)


def test_scripts_without_spaces_share_words_too():
    assert coverage("\u7de0\u3081\u5207\u308a", "\u6b21\u306e\u7de0\u3081\u5207\u308a\u306f") == 1


def test_a_database_keeps_the_text_embedder_that_it_was_built_with(fake_models, tmp_path, video):
    write_subtitles(video, [(7, "The password is swordfish")])
    emdb.open(tmp_path / "old", roles={"text_embedder": "someone/older"}).ingest(video)
    assert emdb.open(tmp_path / "old").search("swordfish")[0].source == "speech"
    with pytest.raises(emdb.StoreError, match="someone/older"):
        emdb.open(tmp_path / "old", roles={"text_embedder": "someone/newer"}).search("swordfish")


@pytest.mark.parametrize(
    "question", ["What is the deadline of this project?", "When is the deadline for this project?"]
)
def test_a_playhead_does_not_hide_what_is_asked_for_elsewhere(meeting, question):
    assert meeting.ask("meeting", question, at_s=100).answer.startswith("The ninth of May.")


def test_a_playhead_is_held_to_the_video_and_the_span(meeting):
    assert meeting.ask("meeting", "What is this?", at_s=120).answer == "The scene is blue."
    assert meeting.ask("meeting", "What is this?", at_s=100, end_s=20).answer == "The scene is red."
    with pytest.raises(emdb.InputError, match="after the video ends, at 2:00"):
        meeting.ask("meeting", "What is this?", at_s=999)


def test_a_follow_up_keeps_to_the_videos_that_it_is_put_to(meeting, video):
    meeting.ingest(video)
    earlier = meeting.ask("meeting", "When is it blue?")
    answer = meeting.ask("colours", "And before that?", after=earlier)
    assert all(one.video_id == "colours" and one.end_s <= 18 for one in answer.evidence)
    assert "near" not in answer.steps[0].detail


def test_a_span_under_a_second_takes_no_later_word(meeting):
    assert "lodges" not in meeting.ask("meeting", "What is said?", start_s=43.5, end_s=43.6).answer


def test_a_term_weighs_more_than_an_everyday_word_that_is_missing_too(meeting):
    footage = meeting._library.footage(meeting.video("meeting").content_hash)
    weights = rarities(footage, "the DNSSEC site")
    assert weights["dnssec"] > 4 * weights["site"]


def test_a_summary_is_of_what_follows_the_request_and_not_of_its_preamble(meeting):
    assert meeting.ask("meeting", "I was on holiday, summarize it").answer.startswith(
        "0:00 The scene is red."
    )


def test_a_question_in_another_language_gets_a_quote_and_no_english_reading(meeting):
    answer = meeting.ask("meeting", "¿Cuál es el budget?")
    assert ("forty thousand" in answer.evidence[0].quote, meeting._models.calls["reader"]) == (True, 0)


def test_at_the_end_rules_out_the_start(meeting):
    answer = meeting.ask("meeting", "What is on the red wall at the end?")
    assert all(start_s >= 60 for start_s, _ in spans(answer))


def test_a_recap_of_this_meeting_is_of_all_of_it(meeting):
    assert meeting.ask("meeting", "Can you recap this meeting for me?").answer.startswith("0:00 The scene is")


def test_a_phrase_in_quotes_is_what_is_looked_for(meeting):
    answer = meeting.ask("meeting", 'Find every time she mentions that accommodation (the "lodges" one)')
    assert spans(answer) == [(44, 47), (100, 103)]


def test_a_mention_that_is_not_found_shows_the_nearest_passages(meeting):
    answer = meeting.ask("meeting", "Find every time she mentions insurance")
    assert (answer.found, bool(answer.evidence)) == (False, True)
