import pytest

from emdb.evaluate.items import Item, Labels, Outcome, Prompt
from emdb.evaluate.scoring import grade, summarise, wilson_interval


@pytest.mark.parametrize(
    ("correct", "total", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (20, 20, (0.8389, 1)), (0, 0, (0, 1))],
)
def test_wilson_interval(correct, total, interval):
    assert wilson_interval(correct, total) == pytest.approx(interval, abs=1e-4)


def test_figures_are_grouped_by_type_duration_and_confidence():
    def result(labels, option_index, confidence, frames, spans):
        outcome = Outcome(option_index, confidence, True, frames, 0, 0, frames / 2, spans)
        return grade(Item("q", "v", Prompt("?", ("x", "y")), labels), "v", outcome)

    results = [
        result(Labels("A", ("count", "order"), ((10, 20),), "short"), 0, 1.0, 2, ((0, 5), (19, 30))),
        result(Labels("A", ("count",), ((10, 20),), "long"), 1, 0.6, 4, ((21, 30),)),
        result(Labels("B", ("count",), (), "long"), None, 0.0, 9, ((0, 99),)),
    ]
    report = summarise(results, "default", {"no public answer": 2}, [], {}, 0)

    def counts(scores):
        return {name: (score.correct, score.total) for name, score in scores.items()}

    assert (report.correct, report.total, report.skipped) == (1, 3, 2)
    assert (report.mean_frames, report.mean_seconds, report.evidence_overlap) == (5, 2.5, 0.5)
    assert counts(report.by_type) == {"count": (1, 3), "order": (1, 1)}
    assert counts(report.by_duration) == {"long": (0, 2), "short": (1, 1)}
    assert counts(report.by_confidence) == {"0.0-0.4": (0, 1), "0.6-0.8": (0, 1), "0.8-1.0": (1, 1)}
