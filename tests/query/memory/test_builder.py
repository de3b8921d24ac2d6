"""The memories that a question builds, and what they cost."""

import pytest

import emdb
from tests.fakes import FakeDetector, FakeLanguageModel

QUESTION = "What is on the green wall?"


def test_memories_are_built_once_and_shared_after_the_source_is_gone(db, video):
    db.ingest(video)
    video.unlink()
    first = db.ask("colours", QUESTION).stats
    assert (first.memories_built, first.memories_reused) == (1, 0)
    later = db.ask("colours", "Who stands by the green wall?").stats
    assert (later.memories_built, later.memories_reused) == (0, 1)
    assert db.ask("colours", "When is it green?").evidence[0].narrative == "The scene is green."
    assert db.sql("SELECT narrative FROM memories").to_pylist() == [{"narrative": "The scene is green."}]
    assert db.sql("FROM answers").num_rows == 3


def test_another_narrator_builds_its_own_memories_and_changing_back_is_free(ingested):
    other = emdb.open(ingested.path, roles={"narrator": "someone/else"})
    built = [db.ask("colours", QUESTION).stats.memories_built for db in (ingested, other, ingested)]
    assert built == [1, 1, 0]


def test_withheld_memories_are_neither_built_nor_read(ingested):
    assert ingested.ask("colours", QUESTION, preset="no-recall").found
    assert ingested.sql("FROM memories").num_rows == 0
    assert ingested.ask("colours", QUESTION).evidence[0].narrative
    answer = ingested.ask("colours", QUESTION, preset="no-recall")
    assert (answer.evidence[0].narrative, answer.stats.memories_reused) == ("", 0)


def test_an_object_that_the_narrator_does_not_name_stays_out_of_the_memory(ingested, monkeypatch):
    assert ingested.ask("colours", QUESTION).evidence[0].object_counts == ""
    monkeypatch.setattr(FakeLanguageModel, "_scene", lambda *_, **__: "Two squares on red.")
    assert (
        ingested.ask("colours", "What is on the red wall?").evidence[0].object_counts.startswith("square: 1")
    )


@pytest.mark.parametrize(("narrated", "detected"), [("green", True), ("zebra", False)])
def test_the_detector_runs_only_where_a_narrative_names_what_it_knows(
    db, video, monkeypatch, narrated, detected
):
    monkeypatch.setattr(FakeDetector, "labels", (narrated,))
    db.ingest(video, only="frames")
    assert db.ask("colours", QUESTION).stats.memories_built == 1
    assert bool(db._models.calls["detector"]) == detected
