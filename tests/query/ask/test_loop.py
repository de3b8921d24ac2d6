"""A question from start to end: what is streamed, what it costs, and when there is no answer."""

import pytest

import emdb
from emdb import InputError
from emdb.query.ask.prompts import KINDS, NOT_COVERED
from tests.fakes import TRANSLATED_REFUSAL, FakeLanguageModel
from tests.footage import make_video
from tests.query.conftest import MEETING, pictures_shown, spans, write_subtitles

BUDGET = "The budget that was decided is forty thousand."


def test_what_is_seen_is_answered_with_its_moment(ingested, ask, sees):
    pieces = []
    answer = ask(["visual", "green wall"], on_text=pieces.append)
    assert answer.found and len(pieces) > 1
    assert answer.answer == "".join(pieces) == "The scene is green."
    assert spans(answer)[0] == (6, 12)
    assert {"plan", "retrieve", "check", "answer"} <= {step.name for step in answer.steps}
    models = ingested._models
    assert (bool(pictures_shown(models.answerer)), bool(pictures_shown(models.narrator))) == (sees, not sees)


def test_the_laptops_answerer_has_the_narrator_look_for_it(ingested, ask):
    answer = ask(["visual", "green wall", "What hangs there?"])
    assert any("What hangs there?" in str(prompt[-1]) for prompt in ingested._models.narrator.shown)
    assert answer.evidence[0].narrative == "The scene is green."
    assert answer.stats.frames and not pictures_shown(ingested._models.answerer)


def test_a_spoken_answer_is_quoted_and_costs_no_frame(meeting, ask):
    answer = ask(["fact", "budget"])
    assert (answer.answer, answer.evidence[0].quote, spans(answer)[0]) == (BUDGET, BUDGET, (70, 73))
    assert (answer.stats.frames, meeting._models.calls["narrator"]) == (0, 0)


def test_evidence_comes_before_any_model_ranks_or_reads(meeting, ask):
    calls, events = meeting._models.calls, []
    ask(
        ["fact", "budget"],
        "What is the budget?",
        on_evidence=lambda found: events.append((found, set(+calls))),
        on_text=events.append,
    )
    [first, *_], used = events[0]
    assert first.speech == BUDGET and isinstance(events[-1], str)
    assert not used & {"reranker", "answerer", "narrator"} and calls["answerer"]


@pytest.mark.parametrize("kind", ["fact", "list", "visual", "timestamp", "occurrences"])
def test_what_is_not_there_is_not_found_and_no_guess_is_printed(meeting, ask, kind, sees):
    pieces = []
    answer = ask([kind, "purple insurance"], on_text=pieces.append)
    assert (answer.found, answer.answer, pieces) == (False, NOT_COVERED, [NOT_COVERED])
    assert answer.confidence > 0.4  # that it is not there; a doubtful "not covered" gets about 0.3


def test_what_is_not_found_has_the_nearest_moments(ingested, ask):
    answer = ask(["timestamp", "purple wall"])
    assert not answer.found and answer.evidence


def test_not_found_is_said_in_the_script_of_the_question(meeting, ask):
    answer = ask(["fact", "insurance"], "保険はいくらですか")
    assert (answer.found, answer.answer) == (False, TRANSLATED_REFUSAL)


def test_an_empty_reply_is_no_answer(meeting, ask, monkeypatch):
    monkeypatch.setattr(FakeLanguageModel, "_answer", lambda *_: "")
    answer = ask(["fact", "budget"])
    assert not answer.found and answer.answer


def test_what_the_words_do_not_cover_is_sought_in_the_pictures(meeting, ask, sees):
    answer = ask(["fact", "blue wall"])
    assert (answer.found, answer.answer) == (True, "The scene is blue.")
    assert spans(answer)[0][0] >= 80


@pytest.mark.parametrize(
    ("plan", "options", "choice"),
    [
        (["visual", "green wall"], ["blue", "red", "green"], "C"),
        (["fact", "password"], ["tuna", "marlin"], "B"),
    ],
)
def test_options_are_chosen_from_what_is_seen_or_said(db, video, ask, sees, plan, options, choice):
    write_subtitles(video, [(13, "The password is marlin")])
    db.ingest(video)
    pieces = []
    answer = ask(
        plan, "Which?", options, end_s=12 if plan[0] == "visual" else None, start_s=6, on_text=pieces.append
    )
    assert (answer.found, answer.choice, answer.answer) == (True, choice, options["ABC".index(choice)])
    assert not pieces


def test_options_help_to_find_the_moment(ingested, ask):
    answer = ask(["visual", "paint"], "Which?", ["purple", "blue", "cyan"])
    assert (answer.answer, spans(answer)[0]) == ("blue", (12, 18))


def test_a_forced_choice_with_nothing_found_is_a_guess(ingested, ask):
    answer = ask(["visual", "purple wall"], "Which?", ["a clock", "a map", "a hook", "a lamp"])
    assert not answer.found and answer.choice in list("ABCD")
    assert answer.confidence < 0.5


def test_the_same_database_and_question_give_the_same_answer(ingested, ask):
    first, second = (ask(["visual", "green"]) for _ in range(2))
    assert first.found and first.evidence
    assert (first.answer, first.confidence, first.evidence) == (
        second.answer,
        second.confidence,
        second.evidence,
    )


@pytest.mark.parametrize("setting", ["frames = 1", "frames = 2"])
def test_a_named_budget_of_frames_stands_at_any_effort(db, tmp_path, plans, setting):
    colours = ("red", "green", "blue", "yellow", "purple", "cyan", "magenta", "orange")
    db.ingest(make_video(tmp_path / "many.mp4", [(colour, 4) for colour in colours]), only="frames")
    plans["From 0:00 to 0:31?"] = ["fact"]
    (db.path / "emdb.toml").write_text(f'effort = "high"\n{setting}')
    answer = emdb.open(db.path).ask("many", "From 0:00 to 0:31?")
    assert answer.found and answer.stats.frames == int(setting[-1])


def test_effort_scales_what_is_looked_at(db, tmp_path, ask):
    colours = ("red", "green", "blue", "yellow", "purple", "cyan", "magenta", "orange")
    db.ingest(make_video(tmp_path / "many.mp4", [(colour, 4) for colour in colours]), only="frames")
    db._models.answerer.sees_pictures = True
    low, high = (ask(["summary"], effort=effort).stats.frames for effort in ("low", "high"))
    assert 0 < low < high
    with pytest.raises(InputError, match="effort"):
        ask(["summary"], effort="most")


def test_the_budget_of_context_bounds_what_is_read(meeting, plans):
    plans["Well?"] = ["summary"]

    def lines_read(setting):
        (meeting.path / "emdb.toml").write_text(setting)
        answer = emdb.open(meeting.path).ask("meeting", "Well?", preset="no-recall")
        return sum(line in answer.answer for _, line in MEETING)

    assert 0 < lines_read("context_chars = 100") < lines_read("context_chars = 5000") == len(MEETING)


def test_every_kind_of_plan_is_answered_in_a_video_and_in_the_library(meeting, video, ask, sees):
    meeting.ingest(video)
    for kind in KINDS:
        for asked in ("meeting", None):
            answer = ask([kind, "yellow", *["red"] * (kind == "order")], video=asked)
            assert answer.found and answer.evidence, (kind, asked)


def test_what_several_frames_agree_on_is_kept_for_later_questions(ingested, ask, monkeypatch):
    monkeypatch.setattr(
        "emdb.query.ask.looking.replies_about", lambda _, shown, __: ["A lantern."] * len(shown)
    )
    monkeypatch.setattr(FakeLanguageModel, "_answer", lambda *_: "A lantern.")
    monkeypatch.setattr(FakeLanguageModel, "_agrees", lambda *_: True)
    assert ask(["visual", "what hangs there"], "What hangs there from 0:01 to 0:17?").answer == "A lantern."
    assert [(moment.source, moment.text) for moment in ingested.search("lantern", k=1)] == [
        ("memory", "A lantern.")
    ]
