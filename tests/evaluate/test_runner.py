import json
from unittest.mock import Mock

import pytest

import emdb
from emdb.evaluate import evaluate
from tests.footage import make_video


def qa(uid, colour="red", answer="A", time="00:01-00:04"):
    question = f"Which colour is {colour}, in question {uid}?\n(A) {colour}\n(B) purple"
    return {
        "uid": uid,
        "question": question,
        "answer": answer,
        "question_type": [colour],
        "time_reference": time,
    }


@pytest.fixture
def run(db, video, tmp_path):
    """Evaluates LVBench rows by video name. `run.asked` records what reached the pipeline."""

    def run(videos, db=db, **settings):
        file = tmp_path / "questions.jsonl"
        file.write_text("\n".join(json.dumps({"key": key, "qa": rows}) for key, rows in videos.items()))
        return evaluate(db, file, "lvbench", tmp_path, **settings)

    db.ask = run.asked = Mock(wraps=db.ask)
    return run


def test_it_ingests_asks_and_counts_what_it_could_not(run, db, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    too_long = qa(7) | {"question": "why " * 5000 + "\n(A) x\n(B) y"}
    report = run(
        {
            "colours": [qa(1), too_long, qa(2, "blue", answer="B", time="None"), qa(3, answer="")],
            "absent": [qa(4), qa(5)],
            "broken": [qa(6)],
        }
    )
    assert [video.video_id for video in db.videos()] == ["colours"]
    assert [(result.choice, result.correct, result.overlaps) for result in report.results] == [
        ("A", True, True),
        ("A", False, None),
    ]
    assert (report.accuracy, report.skipped, report.missing_videos) == (0.5, 5, ("absent",))
    assert report.skipped_by_reason["video not found"] == 2
    assert "broken.mp4" in report.failed_videos["broken"]


def test_labels_never_reach_the_pipeline(run):
    first = run({"colours": [qa(1, answer="A", time="00:01-00:04")]})
    second = run({"colours": [qa(1, answer="B", time="00:13-00:17") | {"question_type": ["x"]}]}, fresh=True)
    call, again = run.asked.call_args_list
    assert call == again
    assert call.args == ("colours", "Which colour is red, in question 1?", ("red", "purple"))
    assert call.kwargs == {"end_s": None, "preset": "default"}
    assert (first.correct, second.correct) == (1, 0)


def test_an_interrupted_run_resumes_past_a_torn_line(run, db):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    rows = {"colours": [qa(1), qa(2, "green"), qa(3, "blue")]}
    with pytest.raises(KeyboardInterrupt):
        run(rows, on_question=interrupt)
    journal = db.path / "eval-journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])
    resumed = run(rows)
    assert (resumed.resumed, resumed.total, run.asked.call_count) == (1, 3, 4)
    again = run(rows)
    assert (again.resumed, again.results, run.asked.call_count) == (3, resumed.results, 4)
    assert not any(word in journal.read_text() for word in ("colour", "green", "purple"))


def test_an_answer_is_kept_only_for_the_same_setup(run, db, video, monkeypatch):
    rows = {"colours": [qa(1)]}
    assert [run(rows).resumed, run(rows).resumed] == [0, 1]
    assert run(rows, preset="blind").resumed == 0
    assert run(rows, db=emdb.open(db.path, roles={"answerer": "some/other"})).resumed == 0
    make_video(video, (("red", 3),))
    assert run(rows).resumed == 0
    monkeypatch.setattr("emdb.evaluate.runner.version", lambda name: "99")
    assert run(rows).resumed == 0


def test_a_limit_spreads_over_the_questions_that_can_be_asked(run):
    rows = {"absent": [qa(0)] * 20, "colours": [qa(uid) for uid in range(9)]}
    assert [result.question_id for result in run(rows, limit=3, preset="blind").results] == ["1", "4", "7"]


def test_an_ingested_video_needs_no_source(run, ingested, video):
    video.unlink()
    assert run({"colours": [qa(1)]}).correct == 1


def test_a_predictive_question_sees_nothing_past_its_cut(ingested, tmp_path):
    row = {
        "qid": 1,
        "task": "reasoning/predictive",
        "question": "Will it be blue?",
        "answer_1": "blue",
        "answer_2": "purple",
        "correct_answer_label": "A",
        "relevant_timestamps": "00:00:05",
    }
    (tmp_path / "dev.json").write_text(json.dumps({"colours": {"benchmark_dataset": [row]}}))
    [result] = evaluate(ingested, tmp_path / "dev.json", "hourvideo", tmp_path).results
    assert 0 < max(end_s for _, end_s in result.evidence_s) <= 6  # the second that holds the cut
