"""From answers and labels to the figures of a report."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from string import ascii_uppercase

from emdb.config.evaluate import CONFIDENCE_EDGES, INTERVAL_Z
from emdb.evaluate.items import Item, Outcome, Span


@dataclass(frozen=True)
class Result:
    """One question, asked and graded."""

    question_id: str
    video_id: str
    question: str
    types: tuple[str, ...]
    duration: str | None
    expected: str
    choice: str | None
    correct: bool
    confidence: float
    found: bool
    frames: int
    memories_built: int
    memories_reused: int
    seconds: float
    evidence_s: tuple[Span, ...]  # best first
    labelled_s: tuple[Span, ...]
    overlaps: bool | None  # None where no time is labelled


@dataclass(frozen=True)
class Score:
    accuracy: float
    correct: int
    total: int
    interval: tuple[float, float]  # Wilson's, at 95%


@dataclass(frozen=True)
class Report(Score):
    """Its figures cover the questions that were asked; the rest are counted in `skipped`."""

    preset: str
    mean_frames: float
    mean_seconds: float
    evidence_overlap: float | None  # the share of the questions with a labelled time
    by_type: dict[str, Score]  # a question of several types counts under each
    by_duration: dict[str, Score]
    by_confidence: dict[str, Score]
    skipped: int
    skipped_by_reason: dict[str, int]
    missing_videos: tuple[str, ...]
    failed_videos: dict[str, str]  # the error, by name
    resumed: int  # answers taken from an earlier run
    results: tuple[Result, ...]


def grade(item: Item, video_id: str, outcome: Outcome) -> Result:
    labels = item.labels
    choice = None if outcome.option_index is None else ascii_uppercase[outcome.option_index]
    evidence_s = tuple((start_s, end_s) for start_s, end_s in outcome.spans)
    overlaps = any(a[0] <= b[1] and b[0] <= a[1] for a in evidence_s for b in labels.spans)
    return Result(
        question_id=item.question_id,
        video_id=video_id,
        question=item.prompt.question,
        types=labels.types,
        duration=labels.duration,
        expected=labels.answer,
        choice=choice,
        correct=choice == labels.answer,
        confidence=outcome.confidence,
        found=outcome.found,
        frames=outcome.frames,
        memories_built=outcome.memories_built,
        memories_reused=outcome.memories_reused,
        seconds=outcome.seconds,
        evidence_s=evidence_s,
        labelled_s=labels.spans,
        overlaps=overlaps if labels.spans else None,
    )


def summarise(
    results: Sequence[Result],
    preset: str,
    skipped: Mapping[str, int],
    missing_videos: Iterable[str],
    failed_videos: Mapping[str, str],
    resumed: int,
) -> Report:
    overlaps = [result.overlaps for result in results if result.overlaps is not None]
    return Report(
        **vars(_score(results)),
        preset=preset,
        mean_frames=fmean([result.frames for result in results] or [0]),
        mean_seconds=fmean([result.seconds for result in results] or [0]),
        evidence_overlap=fmean(overlaps) if overlaps else None,
        by_type=_grouped(results, lambda result: result.types),
        by_duration=_grouped(results, lambda result: [result.duration] if result.duration else []),
        by_confidence=_grouped(results, lambda result: [_band(result.confidence)]),
        skipped=sum(skipped.values()),
        skipped_by_reason=dict(skipped),
        missing_videos=tuple(missing_videos),
        failed_videos=dict(failed_videos),
        resumed=resumed,
        results=tuple(results),
    )


def wilson_interval(correct: int, total: int) -> tuple[float, float]:
    if not total:
        return 0.0, 1.0
    weight = total + INTERVAL_Z**2
    centre = (correct + INTERVAL_Z**2 / 2) / weight
    margin = INTERVAL_Z * math.sqrt(correct * (total - correct) / total + INTERVAL_Z**2 / 4) / weight
    return max(0.0, round(centre - margin, 6)), min(1.0, round(centre + margin, 6))


def _score(results: Sequence[Result]) -> Score:
    correct, total = sum(result.correct for result in results), len(results)
    return Score(correct / total if total else 0.0, correct, total, wilson_interval(correct, total))


def _grouped(results: Sequence[Result], groups_of: Callable[[Result], Iterable[str]]) -> dict[str, Score]:
    groups = defaultdict(list)
    for result in results:
        for name in set(groups_of(result)):
            groups[name].append(result)
    return {name: _score(groups[name]) for name in sorted(groups)}


def _band(confidence: float) -> str:
    index = bisect_right(CONFIDENCE_EDGES[1:-1], confidence)
    return f"{CONFIDENCE_EDGES[index]}-{CONFIDENCE_EDGES[index + 1]}"
