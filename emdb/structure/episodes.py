"""The change score (Eq. 2) and the episode tree. Neither depends on any question."""

from __future__ import annotations

import itertools

import numpy as np

from emdb.config import episodes as config
from emdb.schemas.footage import Floats, Timeline
from emdb.schemas.results import Episode


def usual_change(timeline: Timeline) -> tuple[float, float]:
    """The spatial and flow difference of a typical second in which anything changes."""
    moving = timeline.spatial_diffs > 0
    if not moving.any():
        return config.SPATIAL_SCALES[0], config.FLOW_SCALES[0]
    return (
        float(np.clip(np.median(timeline.spatial_diffs[moving]), *config.SPATIAL_SCALES)),
        float(np.clip(np.median(timeline.flow_diffs[moving]), *config.FLOW_SCALES)),
    )


def change_scores(timeline: Timeline) -> Floats:
    """Eq. 2 at each keyframe, against the frame before. 2 is twice the usual change."""
    spatial_scale, flow_scale = usual_change(timeline)
    by_second = (
        config.ALPHA * timeline.spatial_diffs / spatial_scale
        + (1 - config.ALPHA) * timeline.flow_diffs / flow_scale
    )
    seconds = timeline.times_s.astype(int)
    measured = seconds < len(by_second)
    # Where the change stage has not run, the embeddings alone say what is a cut.
    scores = np.where(_looks_new(timeline.vectors), np.inf, 0).astype(np.float32)
    scores[measured] = by_second[seconds[measured]]
    return scores


def split_point(vectors: Floats, allowed: np.ndarray | None = None) -> int:
    """The index that cuts a run of two or more vectors into its two most unlike parts."""
    count = len(vectors)
    sizes = np.arange(1, count)
    drift = np.cumsum(vectors - vectors.mean(axis=0), axis=0)[:-1]
    between_variance = np.einsum("ij,ij->i", drift, drift) / (sizes * (count - sizes))
    # Among equals, as in a still scene, the middle wins.
    merit = between_variance + 1e-9 * np.minimum(sizes, count - sizes)
    return 1 + int(np.argmax(merit if allowed is None else np.where(allowed, merit, -1)))


def build_tree(timeline: Timeline) -> list[Episode]:
    """Episodes that tile the video, each followed by its halves, down to the greatest depth."""
    edges_s = np.append(timeline.times_s, timeline.ends_s[-1:])
    episodes: list[Episode] = []

    def halves(first: int, stop: int, least_s: float) -> list[tuple[int, int]]:
        inner_s = edges_s[first + 1 : stop]
        allowed = (inner_s - edges_s[first] >= least_s) & (edges_s[stop] - inner_s >= least_s)
        if not allowed.any():
            return []
        middle = first + split_point(timeline.vectors[first:stop], allowed)
        return [(first, middle), (middle, stop)]

    def bounded(first: int, stop: int) -> list[tuple[int, int]]:
        length_s = edges_s[stop] - edges_s[first]
        # Avoid tiny episodes, which would also take quadratic time in a long still scene.
        parts = halves(first, stop, length_s / 5) if length_s > config.MAX_EPISODE_S else []
        return [span for part in parts for span in bounded(*part)] or [(first, stop)]

    def add(first: int, stop: int, parent_id: int | None, depth: int) -> None:
        episode = Episode(len(episodes), parent_id, depth, float(edges_s[first]), float(edges_s[stop]))
        episodes.append(episode)
        if depth < config.MAX_DEPTH:
            for half in halves(first, stop, config.MIN_EPISODE_S):
                add(*half, episode.episode_id, depth + 1)

    if len(timeline.times_s):
        for scene in itertools.pairwise(cuts(timeline)):
            for span in bounded(*scene):
                add(*span, None, 0)
    return episodes


def _similarity(vectors: Floats) -> Floats:
    """Each vector's cosine to the one before; 1 for the first."""
    return np.append(np.float32(1), np.einsum("ij,ij->i", vectors[1:], vectors[:-1]))[: len(vectors)]


def _looks_new(vectors: Floats) -> np.ndarray:
    return _similarity(vectors) < config.CUT_SIMILARITY


def cuts(timeline: Timeline) -> list[int]:
    """The keyframes that start a scene, and the end. Of two cuts close together, the sharper is kept."""
    edges_s = np.append(timeline.times_s, timeline.ends_s[-1:])
    similarity = _similarity(timeline.vectors)
    peaks = (change_scores(timeline) >= config.CUT_SCORE) & (similarity < config.CUT_SIMILARITY)
    candidates = np.flatnonzero(peaks | (similarity < config.SURE_CUT_SIMILARITY))
    is_cut = np.zeros(len(edges_s), bool)
    is_cut[[0, -1]] = True
    for index in candidates[np.argsort(similarity[candidates], kind="stable")]:
        first = np.searchsorted(edges_s, edges_s[index] - config.MIN_EPISODE_S, side="right")
        stop = np.searchsorted(edges_s, edges_s[index] + config.MIN_EPISODE_S)
        is_cut[index] = not is_cut[first:stop].any()
    return np.flatnonzero(is_cut).tolist()
