"""Nothing outside a question's videos and span reaches a model or the answer."""

import pytest

from emdb import InputError
from emdb.query.ask.prompts import KINDS
from tests.footage import make_video
from tests.query.conftest import pictures_shown, spans, text_shown


def test_no_kind_of_plan_reads_or_cites_outside_the_span(meeting, ask, sees):
    meeting.remember()
    models, early = meeting._models, []
    models.answerer.shown.clear()
    models.narrator.shown.clear()
    cited = []
    for kind in KINDS:
        for topic in ("yellow", "lodges", "red", "blue", "budget"):
            cited += ask([kind, topic], start_s=41, end_s=60, on_evidence=early.extend).evidence
    assert cited and early
    assert all(41 <= moment.start_s <= moment.end_s <= 60 for moment in [*cited, *early])
    read = text_shown(meeting) + " ".join(moment.speech + moment.narrative for moment in cited)
    assert "bicycles" in read
    assert not [words for words in ("ninth of May", "forty", "Back to", "is red", "is blue") if words in read]
    times_s = {
        picture.time_s for role in (models.answerer, models.narrator) for picture in pictures_shown(role)
    }
    assert times_s and all(40 <= time_s < 60 for time_s in times_s)  # a keyframe stands for what follows it


@pytest.mark.parametrize(("topic", "span"), [("red", {"start_s": 45}), ("budget", {"end_s": 65})])
def test_what_lies_outside_the_span_is_not_found(meeting, ask, topic, span):
    assert ask(["timestamp", topic]).found
    assert not ask(["timestamp", topic], **span).found


@pytest.mark.parametrize("plan", [["after", "yellow"], ["after"]])
def test_what_comes_next_is_not_taken_from_past_the_span(meeting, ask, plan):
    question = "And then?" if plan[1:] else "And after 1:19?"
    assert ask(plan, question).found
    meeting._models.narrator.shown.clear()
    assert not ask(plan, question, end_s=80).found
    assert not [
        picture.time_s for picture in pictures_shown(meeting._models.narrator) if picture.time_s >= 80
    ]


def test_a_span_under_a_second_takes_no_later_word(meeting, ask):
    assert not ask(["fact", "lodges"], start_s=43.5, end_s=43.6).found
    assert "known to provide" not in text_shown(meeting)
    assert ask(["fact", "lodges"], start_s=44.5, end_s=44.6).found


@pytest.mark.parametrize("plan", [["fact", "wet paint"], ["timestamp", "wet paint"], ["visual", "yellow"]])
def test_evidence_on_a_still_slide_keeps_to_the_span_and_is_given_once(meeting, ask, plan):
    answer = ask(plan, start_s=54, end_s=58)
    assert answer.found and spans(answer) == [(54, 58)]


def test_a_span_after_the_end_is_refused(ingested):
    with pytest.raises(InputError, match="after the video ends"):
        ingested.ask("colours", "What is shown?", start_s=700)


def test_an_empty_library_says_so(db):
    with pytest.raises(InputError, match="ingest"):
        db.ask(None, "What is green?")


def test_the_library_answers_from_each_video_and_names_it(ingested, tmp_path, ask):
    ingested.ingest(make_video(tmp_path / "other.mp4", (("yellow", 5), ("green", 5))))
    answer = ask(["occurrences", "green"], video=None)
    assert [(cited.video_id, cited.start_s) for cited in answer.evidence] == [("colours", 6), ("other", 5)]
    assert "colours" in answer.answer and "other" in answer.answer
    assert ask(["fact", "wet paint"], video=None).evidence[0].video_id == "other"


def test_filters_bound_asking(ingested, tmp_path, ask):
    ingested.ingest(make_video(tmp_path / "trip" / "other.mp4", (("yellow", 5), ("green", 5))))
    ingested.tag("other", "work")
    for only in ({"tag": "work"}, {"folder": tmp_path / "trip"}, {"video": ["other"]}):
        answer = ask(["occurrences", "green"], **{"video": None, **only})
        assert {cited.video_id for cited in answer.evidence} == {"other"}
    with pytest.raises(InputError, match="filters"):
        ingested.ask(None, "What is green?", since="2020")
