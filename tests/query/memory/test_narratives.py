"""Episodes as the language model tells them."""

from unittest.mock import Mock

import pytest

from emdb.query.findings import Finding, Span
from emdb.query.memory.narratives import narrate
from emdb.query.memory.slides import telling_words
from emdb.query.memory.summaries import Summariser
from emdb.query.memory.support import supported
from emdb.query.memory.timeline import untimed_line
from tests.fakes import FakeLanguageModel, text_of
from tests.footage import make_video
from tests.query.conftest import footage_of, write_subtitles

SOURCES = "A rabbit leaves its burrow. Then a rabbit smells some flowers."


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("The rabbit smells flowers. A fox watches from behind a tree.", "The rabbit smells flowers."),
        ("The rabbit smells 12 flowers.", ""),
        ("A rabbit" + " rabbit" * 13 + ".", ""),
        ("A rabbit leaves. A rabbit leaves.", "A rabbit leaves."),
    ],
)
def test_a_sentence_that_its_sources_do_not_support_is_dropped(written, kept):
    assert supported(written, SOURCES, 0.75) == kept


def test_a_translation_is_kept():
    assert supported("The rabbit leaves.", "ウサギが巣穴から出てきます。", 0.75) == "The rabbit leaves."


@pytest.fixture
def film(db, tmp_path):
    video = make_video(tmp_path / "film.mp4", (("red", 30), ("green", 30)), fps=1)
    write_subtitles(video, [(40, "Welcome to the garden.")])
    db.ingest(video)
    return db


def narratives(db):
    return [episode.narrative for episode in db.timeline("film").episodes]


def test_an_episode_is_told_from_its_frames_its_words_and_the_one_before(film, monkeypatch):
    monkeypatch.setattr(FakeLanguageModel, "_narrative", lambda *_: "The scene is a green garden.")
    film.remember("film")
    assert narratives(film) == ["The scene is red.", "The scene is a green garden."]
    asked = text_of(film._models.answerer.shown[0])
    assert all(
        part in asked for part in ("The scene is red.", "The scene is green.", "Welcome to the garden.")
    )


def test_a_narrative_that_strays_gives_way_to_what_was_seen(film, monkeypatch):
    monkeypatch.setattr(FakeLanguageModel, "_narrative", lambda *_: "Three foxes chase hens around a barn.")
    film.remember("film")
    assert narratives(film)[1] == "The scene is green."


def test_a_figure_may_be_written_another_way():
    written = "The budget is twenty million."
    assert supported(written, "The budget is 20 million.", 0.75) == written


def test_an_episode_that_is_told_again_replaces_its_old_narrative(film, monkeypatch):
    monkeypatch.setattr(FakeLanguageModel, "_narrative", lambda *_: "The scene is a green garden.")
    film.remember("film")
    monkeypatch.setattr("emdb.query.memory.prompts.MEMORY_VERSION", -1)
    monkeypatch.setattr(FakeLanguageModel, "_narrative", lambda *_: "The garden is green.")
    film.remember("film")
    assert narratives(film)[1] == "The garden is green."


def test_a_remember_that_is_stopped_keeps_the_summary(film, monkeypatch):
    before = film.summary("film")
    monkeypatch.setattr(Summariser, "video", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        film.remember("film")
    assert film.summary("film") == before


def test_the_episode_before_lends_no_sentence(film, monkeypatch):
    footage = footage_of(film, "film")
    monkeypatch.setattr(FakeLanguageModel, "_narrative", lambda *_: "Wolves howl. A lake shines.")
    assert narrate(film._library, footage, Span(0, 30), "A lake shines.", "Wolves howl.") == "A lake shines."


def test_a_page_is_told_from_its_words_alone(slides, monkeypatch):
    db = slides(red=["Rivers of England and how far each of them runs", "Severn and Humber"])
    monkeypatch.setattr(FakeLanguageModel, "_narrative", lambda *_: "The rivers of England are listed.")
    db.remember("slides")
    assert [episode.narrative for episode in db.timeline("slides").episodes] == [
        "The rivers of England are listed."
    ]
    assert not db._models.narrator.shown


def test_a_screens_wrapped_lines_are_read_as_one_sentence():
    screen = Finding(None, Span(), 0, "text", "Rivers\nThe Severn is the\nlongest one\ngit pull\ngit push")
    assert "Rivers / The Severn is the longest one" in untimed_line(screen)
    assert " / git pull / git push" in untimed_line(screen)


def test_a_new_name_reaches_the_narratives(db, tmp_path, monkeypatch):
    video = make_video(tmp_path / "talk.mp4", (("red", 20),), fps=1)
    video.with_suffix(".vtt").write_text("WEBVTT\n\n00:01.000 --> 00:05.000\n<v Marta>I send the budget.\n")
    monkeypatch.setattr(
        FakeLanguageModel, "_narrative", lambda _, prompt: text_of(prompt).rpartition("said: ")[2].strip('"')
    )
    db.ingest(video)
    db.remember("talk")
    db.speakers("talk", rename=("Marta", "Zoe"))
    db.remember("talk")
    assert [episode.narrative for episode in db.timeline("talk").episodes] == ["Zoe: I send the budget."]


def test_of_a_crowded_page_only_the_top_is_summed_up(db, slides, tmp_path):
    write_subtitles(tmp_path / "slides.mp4", [(1, "Now I type the address.")])
    news = [" ".join(f"{letter}{other}news" for other in "abcdefghijklm") for letter in "nopqrstuvw"]
    slides(red=["New tab", "example.org", *news])
    told = [entry.text for entry in telling_words(footage_of(db, "slides"), Span())]
    assert told == ["New tab\nexample.org", "Now I type the address."]
