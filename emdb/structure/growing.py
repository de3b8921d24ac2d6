"""Episodes and tracks of a video that keeps growing, revised at its end alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emdb.schemas.footage import Timeline
from emdb.schemas.results import Episode, Track
from emdb.structure.episodes import build_tree


def episodes_from(window: Timeline, zero_s: float, first_id: int) -> list[Episode]:
    """The tree of a window whose times count from `zero_s`."""
    return [
        Episode(
            first_id + episode.episode_id,
            None if episode.parent_id is None else first_id + episode.parent_id,
            episode.depth,
            zero_s + episode.start_s,
            zero_s + episode.end_s,
        )
        for episode in build_tree(window)
    ]


def extended_tree(stored: Sequence[Episode], timeline: Timeline) -> list[Episode]:
    """The stored episodes, with the last made anew to reach the end. The rest keep their memories."""
    last = next((episode for episode in reversed(stored) if episode.depth == 0), None)
    if last is None:
        return build_tree(timeline)
    first, zero_s = int(np.searchsorted(timeline.times_s, last.start_s)), int(last.start_s)
    window = Timeline(
        timeline.times_s[first:] - zero_s,
        timeline.ends_s[first:] - zero_s,
        timeline.vectors[first:],
        timeline.spatial_diffs[zero_s:],
        timeline.flow_diffs[zero_s:],
    )
    settled = [episode for episode in stored if episode.episode_id < last.episode_id]
    return [*settled, *episodes_from(window, zero_s, last.episode_id)]


def joined_tracks(stored: Sequence[Track], fresh: Sequence[Track], since_s: float) -> list[Track]:
    """`fresh` tracks were followed from `since_s` on, and those that begin there continue stored ones.

    A track that is new has the id -1.
    """
    earlier = sorted((track for track in stored if track.start_s < since_s), key=lambda track: -track.end_s)
    begun, joined = sorted(fresh, key=lambda track: -track.end_s), []
    for track in earlier:
        sequel = next((new for new in begun if new.label == track.label and new.start_s <= since_s), None)
        if sequel:
            begun.remove(sequel)
        joined.append(replace(track, end_s=sequel.end_s if sequel else since_s))
    return [*joined, *(replace(new, track_id=-1) for new in sorted(begun, key=lambda new: new.start_s))]
