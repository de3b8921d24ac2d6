"""Accuracy on a benchmark's multiple-choice questions."""

from emdb.evaluate.runner import evaluate
from emdb.evaluate.scoring import Report, Result, Score

__all__ = ["Report", "Result", "Score", "evaluate"]
