import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import emdb
from emdb.query.memory.chapters import chapter_spans
from emdb.query.memory.summaries import Summariser
from tests.fakes import FakeLanguageModel, entries_in, text_of
from tests.footage import make_video
from tests.query.conftest import write_subtitles
from tests.query.memory.test_events import timeline_of


@pytest.fixture
def film(db, tmp_path):
    db.ingest(make_video(tmp_path / "film.mp4", (("red", 30), ("green", 30), ("blue", 30)), fps=1))
    return db


def test_chapters_follow_the_pictures_and_the_summary_tells_them_in_order(film):
    outline = film.summary("film")
    assert [(chapter.start_s, chapter.summary) for chapter in outline.chapters] == [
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


def test_the_files_own_title_is_kept_and_the_model_writes_the_others(db, tmp_path):
    scenes = (("red", 20), ("green", 20))
    db.ingest(make_video(tmp_path / "marked.mp4", scenes, fps=1, chapters=[(0, 20, "Opening"), (20, 40, "")]))
    chapters = db.summary("marked").chapters
    assert [(chapter.start_s, chapter.title) for chapter in chapters] == [(0, "Opening"), (20, "On green")]


def test_a_long_chapter_is_read_from_all_along_it_within_the_budget(db, tmp_path):
    video = make_video(
        tmp_path / "talk.mp4", (("red", 200),), fps=1, chapters=[(0, 195, "A"), (195, 200, "B")]
    )
    write_subtitles(video, [(at_s, f"This is where we go over item {at_s} again.") for at_s in range(197)])
    db.ingest(video)
    db.summary("talk")
    read = " ".join(entries_in(db._models.answerer.shown[0]))
    items = [int(word) for word in read.split() if word.isdigit()]
    assert min(items) < 50 and max(items) > 150
    assert len(read) <= db._models.budget("answerer").context_chars


def test_every_chapter_reaches_the_summary_in_passes_that_fit(db, monkeypatch):
    monkeypatch.setattr(FakeLanguageModel, "_reply", lambda *_: "Part.")
    room_chars = db._models.budget("answerer").context_chars
    chapters = [emdb.Chapter(0, 1, "", f"Part {place}: " + "x" * (room_chars // 2)) for place in range(20)]
    assert Summariser(db._library, None).video(chapters) == "Part."
    read = list(map(text_of, db._models.answerer.shown))
    assert all(sum(chapter.summary in text for text in read) == 1 for chapter in chapters)
    assert max(map(len, read)) < sum(len(chapter.summary) for chapter in chapters) / 2


def test_a_wordless_chapter_costs_a_few_captions_or_reads_its_memories(db, tmp_path):
    colours = ("red", "green", "blue", "orange", "purple", "cyan", "magenta")
    marks = [(0, 72, "Most"), (72, 84, "End")]
    video = make_video(tmp_path / "busy.mp4", [(colour, 12) for colour in colours], fps=1, chapters=marks)
    remembered = emdb.open(tmp_path / "remembered")
    for library in (db, remembered):
        library.ingest(video)
    assert "The scene is" in db.summary("busy").chapters[0].summary
    assert db._models.calls["narrator"] < len(colours)
    [outline] = remembered.remember("busy")
    assert db.remember("busy") == [outline]
    assert all(colour in outline.chapters[0].summary for colour in colours[:-1])


def test_a_stored_summary_loads_no_model(film):
    first = film.summary("film")
    fresh = emdb.open(film.path)
    assert (fresh.summary("film"), fresh._models._fakes) == (first, {})


def test_remember_covers_the_video_resumes_and_then_has_nothing_to_do(film, monkeypatch):
    calls, chapters, written = film._models.calls, Summariser.chapters, []

    def interrupt(self, footage, bare):
        if len(written) == 1:
            written.append(None)
            raise KeyboardInterrupt
        written.append(bare[0].start_s)
        return chapters(self, footage, bare)

    monkeypatch.setattr("emdb.query.memory.outline.CHAPTERS_AT_ONCE", 1)
    monkeypatch.setattr(Summariser, "chapters", interrupt)
    with pytest.raises(KeyboardInterrupt):
        film.remember("film")
    assert film.sql("FROM chapters").num_rows == 0
    progress = []
    [outline] = film.remember(on_progress=progress.append)
    assert (calls["narrator"], written, len(outline.chapters)) == (3, [0, None, 30, 60], 3)
    assert [step.done_s for step in progress] == sorted(step.done_s for step in progress)
    assert progress[-1].done_s == 90
    assert film.sql("SELECT sum(end_s - start_s) FROM memories")[0][0].as_py() == 90
    before = dict(calls)
    assert (film.remember("film"), dict(calls)) == ([outline], before)
    assert film.ask("film", "When is it green?").evidence[0].narrative == "The scene is green."


def test_a_stage_that_is_added_later_outdates_the_outline(db, tmp_path):
    video = make_video(tmp_path / "late.mp4", (("yellow", 30),), fps=1)
    db.ingest(video, only="frames")
    assert "WET PAINT" not in db.summary("late").summary
    db.ingest(video)
    assert "WET PAINT" in db.summary("late").summary
