"""Work that a question is spared."""

from types import SimpleNamespace

import numpy as np
import pytest

from emdb.query.options import option_scores
from emdb.query.familiar import familiar
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.schemas.footage import Timeline
from tests.fakes import FakeDetector


@pytest.mark.parametrize(
    ("is_biased", "lead", "requests"), [(False, 0.6, 2), (False, 0.2, 4), (True, 0.6, 4)]
)
def test_options_are_put_in_more_orders_unless_two_are_sure_of_one(is_biased, lead, requests):
    asked = []

    def choose(prompts, labels):
        asked.extend(prompts)
        picks = [
            [label == "A" if is_biased else f"{label}. cat" in one[-1] for label in labels] for one in prompts
        ]
        return (1 - lead) / 4 + lead * np.array(picks)

    scores = option_scores(SimpleNamespace(choose=choose), [], "Which?", ["dog", "cat", "cow", "hen"], 4)
    assert len(asked) == requests
    assert scores == pytest.approx([scores[0]] * 4) if is_biased else scores.argmax() == 1


@pytest.mark.parametrize(("narrated", "detected"), [("green", True), ("zebra", False)])
def test_the_detector_runs_only_where_a_narrative_names_what_it_knows(
    db, video, monkeypatch, narrated, detected
):
    monkeypatch.setattr(FakeDetector, "labels", (narrated,))
    db.ingest(video, only="frames")
    assert db.ask("colours", "What is on the green wall?").stats.memories_built == 1
    assert bool(db._models.calls["detector"]) == detected


@pytest.mark.parametrize(
    ("frame", "slack_s", "span", "shown"),
    [(1, 0, (0, 4), 0), (2, 0, (0, 4), 2), (2, 1, (0, 4), 3), (1, 0, (1, 4), 1)],
    ids=["a twin", "nothing like it", "near enough", "the twin is outside the moment"],
)
def test_a_frame_that_a_memory_uses_stands_in_for_another(monkeypatch, frame, slack_s, span, shown):
    times_s, vectors = np.arange(4, dtype=np.float32), np.eye(3, dtype=np.float32)[[0, 0, 1, 2]]
    footage = Footage(None, Timeline(times_s, times_s + 1, vectors, times_s, times_s), [], [])
    monkeypatch.setattr("emdb.query.familiar.span_around", lambda *_: Span(0, 4))
    inquiry = SimpleNamespace(
        is_small=True,
        plan=SimpleNamespace(question=SimpleNamespace(span=Span())),
        memories=SimpleNamespace(source=lambda *_: SimpleNamespace(times_s=(0.0, 3.0))),
    )
    assert familiar(inquiry, Finding(footage, Span(*span), frame), frame, slack_s) == shown


def test_search_reranks_only_lines_that_could_lead(db, video):
    video.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:04,000\nTaxes are due in April.\n")
    db.ingest(video)
    assert db.search("green")[0].source == "visual"
    assert not db._models.calls["reranker"]
    assert db.search("taxes due")[0].source == "speech"
    assert db._models.calls["reranker"]


def test_passages_are_shown_before_any_model_ranks_or_reads_them(db, video):
    video.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:04,000\nTaxes are due in April.\n")
    db.ingest(video)
    shown = []
    db.ask("colours", "What is due?", on_evidence=lambda found: shown.append((found, set(db._models.calls))))
    [first, *_], used = shown[0]
    assert first.speech == "Taxes are due in April."
    assert not used & {"reranker", "reader"}
