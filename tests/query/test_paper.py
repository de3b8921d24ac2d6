"""Algorithm 1's recursion, with a reasoner whose confidence in each span is scripted."""

from types import SimpleNamespace

import numpy as np
import pytest

from emdb.config.presets import PRESETS, PaperSettings
from emdb.query import paper
from emdb.query.findings import Span
from emdb.query.footage import Footage
from emdb.schemas.footage import Timeline
from tests.fakes import FakeLanguageModel
from tests.footage import make_video

SECONDS = np.arange(32, dtype=np.float32)
STILL = Footage(None, Timeline(SECONDS, SECONDS + 1, np.ones((32, 1), np.float32), SECONDS, SECONDS), [], [])


@pytest.fixture
def recurse(monkeypatch):
    def run(confidences):
        judged = []

        def predict(_, memory):
            judged.append(memory.event.span)
            return confidences.get(judged[-1], 0.1)

        def construct(_, events):
            return [paper.EpisodicMemory(event, None) for event in events]

        monkeypatch.setattr(paper, "predict_cot", predict)
        monkeypatch.setattr(paper, "epi_mem_construct", construct)
        [memory] = construct(None, [paper.Event(STILL, Span(0, 16), range(16))])
        kept = paper.cot_recurse(
            SimpleNamespace(settings=PRESETS["paper"], note=lambda *_: None), memory, depth=1
        )
        return kept.event.span, judged

    return run


def test_an_event_that_suffices_is_kept_whole(recurse):
    assert recurse({(0, 16): 0.6}) == ((0, 16), [(0, 16)])


def test_the_earlier_half_is_searched_first_and_the_first_success_ends_it(recurse):
    assert recurse({(0, 4): 0.9, (8, 16): 0.9}) == ((0, 4), [(0, 16), (0, 8), (0, 4)])


def test_depth_three_is_seven_nodes_and_the_best_part_stands_in(recurse):
    kept, judged = recurse({(8, 12): 0.5, (10, 12): 0.9})
    assert (kept, len(judged)) == ((8, 12), 7)


def test_an_event_that_never_suffices_is_dropped(db, tmp_path, monkeypatch):
    db.ingest(make_video(tmp_path / "walls.mp4", [("green", 10), ("red", 20), ("blue", 10)], fps=1))
    monkeypatch.setattr(paper, "top_k", lambda run, _: _ends(run.library.footage(run.scope.only_video)))
    answer = db.ask("walls", "What is on the green wall?", preset="paper")
    assert "," in next(step.detail for step in answer.steps if step.name == "events")
    assert [cited.narrative for cited in answer.evidence] == ["The scene is green."]


def _ends(footage):
    return {footage: [0, footage.frame_at(39)]}


def test_a_reasoner_that_can_think_does_and_memories_are_not_cut(ingested, monkeypatch):
    thoughts = []

    def generate(self, prompts, max_tokens, on_text=None, *, think=False, schema=None):
        thoughts.append(think)
        return ["Confidence: 0.85" if think else "long " * 1000] * len(prompts)

    monkeypatch.setattr(FakeLanguageModel, "generate", generate)
    monkeypatch.setattr(FakeLanguageModel, "can_think", True)
    answer = ingested.ask("colours", "What is on the green wall?", ["a", "b"], preset="paper")
    assert any(thoughts)
    assert any(step.detail.endswith("confidence 0.85") for step in answer.steps)
    assert any(
        "long " * 1000 in part for part in ingested._models.narrator.shown[-1] if isinstance(part, str)
    )


@pytest.mark.parametrize("name", [name for name in PRESETS if isinstance(PRESETS[name], PaperSettings)])
def test_every_preset_runs_with_its_own_parts(ingested, name):
    answer = ingested.ask("colours", "What is on the green wall?", ["purple", "green"], preset=name)
    settings = PRESETS[name]
    assert (answer.choice == "B") == bool(answer.stats.frames) == (name != "blind")
    assert any(cited.narrative for cited in answer.evidence) == settings.narrative
    assert any(cited.object_counts for cited in answer.evidence) == settings.relationships
    assert any(step.name == "reason" for step in answer.steps) == settings.reasoning


@pytest.mark.parametrize("sees", [False, True])
def test_the_narrator_stands_in_for_an_answerer_that_cannot_see(ingested, sees):
    ingested._models.answerer.sees_pictures = sees
    assert "green" in ingested.ask("colours", "What is on the green wall?", preset="top-k").answer
    assert bool(ingested._models.calls["answerer"]) == sees != bool(ingested._models.calls["narrator"])
