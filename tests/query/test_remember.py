import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import emdb
from emdb.query.memory.chapters import chapter_spans
from emdb.query.memory.summaries import Summariser
from tests.fakes import FakeReader
from tests.footage import make_video
from tests.query.conftest import spans, write_subtitles
from tests.query.test_events import timeline_of


@pytest.fixture
def film(db, tmp_path):
    db.ingest(make_video(tmp_path / "film.mp4", (("red", 30), ("green", 30), ("blue", 30)), fps=1))
    return db


def test_chapters_follow_the_pictures_and_the_summary_tells_them_in_order(film):
    outline = film.summary("film")
    assert [(one.start_s, one.summary) for one in outline.chapters] == [
        (0, "The scene is red."),
        (30, "The scene is green."),
        (60, "The scene is blue."),
    ]
    assert outline.summary == "The scene is red. The scene is green. The scene is blue."
    assert film.sql("SELECT summary FROM videos")[0][0].as_py() == outline.summary
    assert film.show("film").chapters == outline.chapters


def test_a_change_of_subject_starts_a_chapter_under_one_picture():
    starts_s = np.arange(0, 300, 5, dtype=np.float32)
    topics = np.eye(3, dtype=np.float32)[(starts_s // 100).astype(int)]
    found = chapter_spans(timeline_of([(0, 10)] * 30), [(starts_s, starts_s + 5, topics)])
    assert [span.start_s for span in found] == [0, 100, 200]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 10)), min_size=1, max_size=110))
def test_chapters_tile_the_video_and_are_few(shots):
    timeline = timeline_of(shots)
    found = chapter_spans(timeline, [])
    assert [span.start_s for span in found] + [timeline.ends_s[-1]] == [0] + [span.end_s for span in found]
    assert len(found) <= 14


def test_the_files_own_marks_and_a_heading_beat_a_made_title(db, tmp_path):
    scenes = (("red", 20), ("yellow", 20))
    db.ingest(make_video(tmp_path / "marked.mp4", scenes, fps=1, chapters=[(0, 10, "Opening"), (10, 40, "")]))
    assert [(one.start_s, one.title) for one in db.summary("marked").chapters] == [
        (0, "Opening"),
        (10, "WET PAINT"),
    ]


def test_all_of_a_long_transcript_is_read_in_passes_that_fit(db, tmp_path, monkeypatch):
    video = make_video(tmp_path / "talk.mp4", (("red", 20),), fps=1)
    lines = [
        f"This is the part of the talk where we go over item number {number} again." for number in range(200)
    ]
    write_subtitles(video, [(1, line) for line in lines])
    db.ingest(video)
    read, generate = [], FakeReader.generate
    monkeypatch.setattr(FakeReader, "generate", lambda *args: read.extend(args[1]) or generate(*args))
    db.summary("talk")
    assert max(len(prompt[0]) for prompt in read) <= 1_900
    assert all(any(line in prompt[0] for prompt in read) for line in lines)


@pytest.mark.parametrize(("is_remembered", "captions"), [(False, 5), (True, 7)])
def test_a_wordless_chapter_costs_a_few_captions_or_reads_its_memories(db, tmp_path, is_remembered, captions):
    scenes = [(colour, 12) for colour in ("red", "green", "blue", "orange", "purple", "cyan", "magenta")]
    marks = [(0, 72, "Most"), (72, 84, "End")]
    db.ingest(make_video(tmp_path / "busy.mp4", scenes, fps=1, chapters=marks))
    if is_remembered:
        db.remember("busy")
    assert db.summary("busy").chapters[0].summary.startswith("The scene is red.")
    assert db._models.calls["narrator"] == captions


def test_a_stored_summary_loads_no_model(film):
    first = film.summary("film")
    fresh = emdb.open(film.path)
    assert (fresh.summary("film"), fresh._models._fakes) == (first, {})


def test_remember_covers_the_video_resumes_and_then_has_nothing_to_do(film, monkeypatch):
    calls, chapter = film._models.calls, Summariser.chapter

    def interrupt(self, footage, span, title):
        if span.start_s:
            raise KeyboardInterrupt
        return chapter(self, footage, span, title)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Summariser, "chapter", interrupt)
        film.remember("film")
    assert film.sql("FROM chapters").num_rows == 0
    progress = []
    [outline] = film.remember(on_progress=progress.append)
    assert (calls["narrator"], calls["reader"], len(outline.chapters)) == (3, 3, 3)
    assert [one.done_s for one in progress] == sorted(one.done_s for one in progress)
    assert progress[-1].done_s == 90
    assert film.sql("SELECT sum(end_s - start_s) FROM memories")[0][0].as_py() == 90
    before = dict(calls)
    assert (film.remember("film"), dict(calls)) == ([outline], before)
    assert film.ask("film", "What is on the green wall?").stats.memories_built == 0


def test_a_stage_that_is_added_later_outdates_the_outline(db, tmp_path):
    video = make_video(tmp_path / "late.mp4", (("yellow", 30),), fps=1)
    db.ingest(video, only="frames")
    assert db.summary("late").chapters[0].title != "WET PAINT"
    db.ingest(video)
    assert db.summary("late").chapters[0].title == "WET PAINT"


def test_a_summary_question_reads_the_outline_and_keeps_to_a_span(film):
    answer = film.ask("film", "What is this video about?")
    assert answer.answer == "0:00 The scene is red.\n0:30 The scene is green.\n1:00 The scene is blue."
    assert spans(answer) == [(0, 30), (30, 60), (60, 90)]
    assert film.ask("film", "Summarise it", start_s=35, end_s=59).answer == "The scene is green."


def test_withheld_memories_are_neither_built_nor_read(film):
    film.remember()
    answer = film.ask("film", "What is on the green wall?", preset="no-recall")
    assert (answer.evidence[0].narrative, answer.stats.memories_reused) == ("", 0)


def test_the_same_database_and_question_give_the_same_answer(film):
    first, second = (film.ask("film", "When is it green?") for _ in range(2))
    assert (first.answer, first.confidence, first.evidence) == (
        second.answer,
        second.confidence,
        second.evidence,
    )
