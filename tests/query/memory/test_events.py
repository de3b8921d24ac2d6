import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from emdb.config import episodes as config
from emdb.query.findings import Span
from emdb.query.footage import Footage
from emdb.query.memory.episodes import episode_spans
from emdb.query.memory.events import event_expansion, event_segmentation
from emdb.schemas.footage import Timeline
from emdb.schemas.results import Video
from emdb.structure.episodes import build_tree, change_scores

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def timeline_of(shots, with_changes=True):
    """`shots` holds a (look, seconds held) pair for each keyframe."""
    looks, held_s = np.array(shots).T
    ends_s = np.cumsum(held_s).astype(np.float32)
    times_s = ends_s - held_s.astype(np.float32)
    diffs = np.zeros(int(ends_s[-1]) if with_changes else 0, np.float32)
    if with_changes:
        diffs[times_s[1:].astype(int)] = np.where(np.diff(looks), 900, 50)
    return Timeline(times_s, ends_s, np.eye(4, dtype=np.float32)[looks], diffs, diffs / 10_000)


def footage_of(shots):
    timeline = timeline_of(shots)
    return Footage(
        Video("v", "v.mp4", "hash", 0.0, 64, 36, False, "ready"), timeline, build_tree(timeline), []
    )


EACH_SECOND = footage_of([(0, 1)] * 100)
timelines = st.builds(
    timeline_of,
    st.lists(st.tuples(st.integers(0, 3), st.integers(1, 10)), min_size=1, max_size=60),
    st.booleans(),
)


def test_a_gap_over_three_seconds_splits_events():
    assert event_segmentation(EACH_SECOND, [9, 1, 4, 8]) == [[1, 4], [8, 9]]


def test_a_held_frame_leaves_no_gap():
    assert event_segmentation(footage_of([(0, 10), (0, 1)]), [0, 1]) == [[0, 1]]


@seeded
@given(st.sets(st.integers(0, 99)))
def test_events_partition_the_keyframes_exactly_at_gaps(frames):
    events = event_segmentation(EACH_SECOND, frames)
    assert list(itertools.chain(*events)) == sorted(frames)
    assert all(b - a <= 3 for event in events for a, b in itertools.pairwise(event))
    assert all(later[0] - earlier[-1] > 3 for earlier, later in itertools.pairwise(events))


def test_expansion_stops_at_a_cut_or_after_three_seconds():
    assert event_expansion(footage_of([(0, 1)] * 9 + [(1, 1)] * 11), Span(10, 11), 3) == (9, 14)


def test_expansion_counts_seconds_however_long_frames_are_held():
    assert event_expansion(footage_of([(0, 10)] * 9), Span(40, 50), 3) == (37, 53)


@seeded
@given(timelines, st.data(), st.integers(0, 3))
def test_expansion_keeps_its_event_and_crosses_no_cut(timeline, data, most_s):
    footage = Footage(Video("v", "v.mp4", "hash", 0.0, 64, 36, False, "ready"), timeline, [], [])
    event = footage.span_of([data.draw(st.integers(0, len(timeline.times_s) - 1))])
    grown = event_expansion(footage, event, most_s)
    assert event.within(grown) == event
    assert grown.within(event.widened(most_s)).within(footage.span) == grown
    assert all(footage.change_scores[inner] <= 2 for inner in footage.frames_in(*grown)[1:])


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
@given(timelines)
def test_the_spans_that_get_a_memory_tile_the_video(timeline):
    spans = episode_spans(
        Footage(Video("v", "v.mp4", "hash", 0.0, 64, 36, False, "ready"), timeline, build_tree(timeline), [])
    )
    assert [span.start_s for span in spans] + [timeline.ends_s[-1]] == [0] + [span.end_s for span in spans]
