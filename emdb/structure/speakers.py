"""Groups a recording's lines by voice, without being told how many voices there are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from emdb.config import speakers as config
from emdb.schemas.footage import Floats
from emdb.text.speakers import voice_label

Span = tuple[float, float]


def group_voices(voiceprints: Floats, lengths_s: Floats) -> list[int]:
    """For each line, in time order, the number of its voice. Voices count from 0 as they are first heard."""
    if len(voiceprints) < 2:
        return [0] * len(voiceprints)
    weighted = voiceprints * lengths_s[:, None]
    sums, totals_s = _merged(*_first_groups(voiceprints, lengths_s))
    means = _unit(sums[totals_s >= min(config.MIN_SPEAKER_S, totals_s.max())])
    for _ in range(config.REFINEMENTS):
        voices = _best_path(weighted @ means.T)
        means = _unit(np.array([weighted[voices == voice].sum(axis=0) for voice in np.unique(voices)]))
    numbers: dict[int, int] = {}
    return [numbers.setdefault(voice, len(numbers)) for voice in voices.tolist()]


def _first_groups(voiceprints: Floats, lengths_s: Floats) -> tuple[Floats, Floats]:
    """More groups than voices, of the longer lines: the weighted sum of each, and its seconds."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    seed_count = np.clip(np.sum(lengths_s >= config.MIN_SEED_S), 2, config.MAX_SEEDS)
    seeds = np.argsort(-lengths_s, kind="stable")[:seed_count]
    groups = fcluster(linkage(voiceprints[seeds], "ward"), config.FIRST_GROUPS, "maxclust")
    shares_s = (groups == np.unique(groups)[:, None]) * lengths_s[seeds]
    return shares_s @ voiceprints[seeds], shares_s.sum(axis=1)


def _merged(sums: Floats, totals_s: Floats) -> tuple[Floats, Floats]:
    """Joins the two groups that are most alike, for as long as any two may be one voice."""
    while True:
        cosines = np.triu(_unit(sums) @ _unit(sums).T, 1)
        clarity = np.sqrt(totals_s / (totals_s + config.NOISE_S))
        cosines[cosines < config.SAME_VOICE * np.outer(clarity, clarity)] = 0
        if not cosines.any():
            return sums, totals_s
        kept, joined = np.unravel_index(cosines.argmax(), cosines.shape)
        sums[kept] += sums[joined]
        totals_s[kept] += totals_s[joined]
        sums, totals_s = np.delete(sums, joined, axis=0), np.delete(totals_s, joined)


def _best_path(scores: Floats) -> NDArray[np.intp]:
    """Viterbi's, through lines x voices, where each change of voice has a cost."""
    best = scores.astype(np.float64)
    for line in range(1, len(best)):
        best[line] += np.maximum(best[line - 1], best[line - 1].max() - config.SWITCH_COST_S)
    path = best.argmax(axis=1)
    for line in reversed(range(len(best) - 1)):
        if best[line, path[line + 1]] >= best[line].max() - config.SWITCH_COST_S:
            path[line] = path[line + 1]
    return path


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)


def steady_labels(
    spans: Sequence[Span], voices: Sequence[int], earlier: Mapping[Span, str], named: Collection[str]
) -> list[str]:
    """A label for each line, given the `earlier` labels of the same recording, of which some are `named`.

    A named label goes to the largest of the voices that mostly had it. The others get the free numbers.
    """
    starts_s, ends_s = np.reshape(spans, (-1, 2)).T
    shared_s: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(max(voices) + 1))
    for (start_s, end_s), label in earlier.items() if voices and named else ():
        overlaps_s = (np.minimum(ends_s, end_s) - np.maximum(starts_s, start_s)).clip(min=0)
        shared_s[label] += np.bincount(voices, overlaps_s)
    most_s = np.max(list(shared_s.values()), axis=0, initial=0)
    labels: dict[int, str] = {}
    for label, own_s in shared_s.items():
        if label in named and (leads_s := own_s * (own_s == most_s)).any():
            labels[int(leads_s.argmax())] = label
    free = (label for label in map(voice_label, count(1)) if label not in named)
    return [labels.get(voice) or labels.setdefault(voice, next(free)) for voice in voices]
