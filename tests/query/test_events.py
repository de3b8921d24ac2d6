import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from emdb.config import episodes as config
from emdb.episodes import build_tree, change_scores
from emdb.query.events import covering_episode, event_expansion, event_segmentation
from emdb.schemas.footage import Timeline

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
SECONDS = np.arange(100, dtype=np.float32)


def timeline_of(shots, with_changes=True):
    """`shots` holds a (look, seconds held) pair for each keyframe."""
    looks, held_s = np.array(shots).T
    ends_s = np.cumsum(held_s).astype(np.float32)
    times_s = ends_s - held_s.astype(np.float32)
    diffs = np.zeros(int(ends_s[-1]) if with_changes else 0, np.float32)
    if with_changes:
        diffs[times_s[1:].astype(int)] = np.where(np.diff(looks), 900, 50)
    return Timeline(times_s, ends_s, np.eye(4, dtype=np.float32)[looks], diffs, diffs / 10_000)


timelines = st.builds(
    timeline_of,
    st.lists(st.tuples(st.integers(0, 3), st.integers(1, 10)), min_size=1, max_size=60),
    st.booleans(),
)


def test_a_gap_over_three_seconds_splits_events():
    assert event_segmentation([9, 1, 4, 8], SECONDS, SECONDS + 1) == [[1, 4], [8, 9]]


def test_a_held_frame_leaves_no_gap():
    assert event_segmentation([0, 1], np.array([0.0, 10.0]), np.array([10.0, 11.0])) == [[0, 1]]


@seeded
@given(st.sets(st.integers(0, 99)))
def test_events_partition_the_keyframes_exactly_at_gaps(frames):
    events = event_segmentation(frames, SECONDS, SECONDS + 1)
    assert list(itertools.chain(*events)) == sorted(frames)
    assert all(b - a <= 3 for event in events for a, b in itertools.pairwise(event))
    assert all(later[0] - earlier[-1] > 3 for earlier, later in itertools.pairwise(events))


def test_expansion_stops_at_a_cut_or_after_three_frames():
    scores = np.ones(20, np.float32)
    scores[9] = 5
    assert event_expansion([10], scores, 3) == [9, 10, 11, 12, 13]


@seeded
@given(st.lists(st.floats(0, 4), min_size=1, max_size=30), st.data(), st.integers(0, 3))
def test_expansion_keeps_its_frames_and_crosses_no_cut(scores, data, most):
    frame = data.draw(st.integers(0, len(scores) - 1))
    grown = event_expansion([frame], np.array(scores), most)
    assert grown == list(range(grown[0], grown[-1] + 1))
    assert max(frame - most, 0) <= grown[0] <= frame <= grown[-1] <= min(frame + most, len(scores) - 1)
    assert all(scores[inner] <= 2 for inner in grown[1:])


def test_scenes_start_at_cuts_with_or_without_the_change_stage():
    shots = [(0, 1)] * 8 + [(1, 1)] * 5 + [(2, 1)] * 7
    for timeline in (timeline_of(shots), timeline_of(shots, with_changes=False)):
        assert [(e.start_s, e.end_s) for e in build_tree(timeline) if not e.depth] == [
            (0, 8),
            (8, 13),
            (13, 20),
        ]
        assert np.flatnonzero(change_scores(timeline) > 2).tolist() == [8, 13]


@seeded
@given(timelines)
def test_the_tree_tiles_the_video_and_children_tile_their_parent(timeline):
    episodes = build_tree(timeline)
    spans = {None: (0, timeline.ends_s[-1])} | {e.episode_id: (e.start_s, e.end_s) for e in episodes}
    for parent_id, (start_s, end_s) in spans.items():
        children = [e for e in episodes if e.parent_id == parent_id]
        assert parent_id is None or len(children) in (0, 2)
        if children:
            assert [e.start_s for e in children] + [end_s] == [start_s] + [e.end_s for e in children]
    assert all(
        0 < e.end_s - e.start_s <= config.MAX_EPISODE_S and e.depth <= config.MAX_DEPTH for e in episodes
    )


@seeded
@given(timelines, st.floats(0, 0.999))
def test_an_instant_snaps_to_a_leaf_that_holds_it(timeline, share):
    episodes, time_s = build_tree(timeline), float(timeline.ends_s[-1]) * share
    leaf = covering_episode(episodes, time_s, time_s, time_s)
    assert leaf.start_s <= time_s < leaf.end_s
    assert all(episode.parent_id != leaf.episode_id for episode in episodes)
