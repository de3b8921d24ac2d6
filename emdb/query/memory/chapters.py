"""Where chapters start: pictures, speech and screen text together, joined from the bottom up."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from emdb.config import memory as config
from emdb.query.findings import Span
from emdb.schemas.footage import Floats, Timeline

WordVectors = tuple[Floats, Floats, Floats]  # each line's start, end and vector


def chapter_spans(timeline: Timeline, words: Sequence[WordVectors]) -> list[Span]:
    """Ward's method: join the neighbours whose difference explains least, until each boundary matters."""
    held_s = timeline.ends_s - timeline.times_s
    parts = [timeline.vectors, *(_at_keyframes(timeline, *lines) for lines in words if len(lines[0]))]
    features = np.hstack([_standardised(part, held_s) for part in parts])
    length = float(timeline.ends_s[-1]) / 600
    most = max(round(config.CHAPTERS_AT_TEN_MINUTES * math.sqrt(length)), 1)
    starts = _joined(features, held_s, most, config.MIN_CHAPTER_CONTRAST * held_s.sum() / max(length, 1))
    edges_s = [*(float(timeline.times_s[start]) for start in starts), float(timeline.ends_s[-1])]
    return [Span(*edges) for edges in pairwise(edges_s)]


def _at_keyframes(timeline: Timeline, starts_s: Floats, ends_s: Floats, vectors: Floats) -> Floats:
    """The words at each keyframe. A pause keeps the last ones for a moment; a longer one has none."""
    middles_s = (timeline.times_s + timeline.ends_s) / 2
    lines = np.maximum(np.searchsorted(starts_s, middles_s) - 1, 0)
    is_current = (starts_s[lines] <= middles_s) & (middles_s <= ends_s[lines] + config.WORDS_LINGER_S)
    return vectors[lines] * is_current[:, None]


def _standardised(vectors: Floats, held_s: Floats) -> Floats:
    """So that each source has a say in proportion to the time that it covers, unless it hardly varies."""
    centred = vectors - np.average(vectors, axis=0, weights=held_s)
    variance = np.average(np.square(centred).sum(axis=1), weights=held_s)
    share = np.average(vectors.any(axis=1), weights=held_s)
    return (share * centred / math.sqrt(max(variance, config.LEAST_VARIANCE))).astype(np.float32)


def _joined(features: Floats, held_s: Floats, most: int, least_gain: float) -> list[int]:
    """The first keyframe of each run. Runs too short to be chapters are joined before any others."""
    sums, lengths_s = features * held_s[:, None], held_s.astype(float)
    following = {first: first + 1 for first in range(len(held_s))}
    preceding = {first + 1: first for first in range(len(held_s))}

    def pair(first: int) -> tuple[bool, float, int, int, float]:
        second = following[first]
        one_s, other_s = lengths_s[first], lengths_s[second]
        gap = sums[first] / one_s - sums[second] / other_s
        gain = float(gap @ gap) ** config.CONTRAST_POWER * one_s * other_s / (one_s + other_s)
        return min(one_s, other_s) >= config.MIN_CHAPTER_S, gain, first, second, one_s + other_s

    queue = [pair(first) for first in range(len(held_s) - 1)]
    heapq.heapify(queue)
    while queue:
        are_long, gain, first, second, joint_s = heapq.heappop(queue)
        if following.get(first) != second or lengths_s[first] + lengths_s[second] != joint_s:
            continue  # one of the two has been joined to another since
        if are_long and len(following) <= most and gain > least_gain:
            break
        sums[first] += sums[second]
        lengths_s[first] = joint_s
        following[first] = following.pop(second)
        preceding[following[first]] = first
        for neighbour in (preceding.get(first), first):
            if neighbour is not None and following[neighbour] < len(held_s):
                heapq.heappush(queue, pair(neighbour))
    return sorted(following)
