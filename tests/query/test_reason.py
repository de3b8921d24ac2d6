"""Algorithm 1's recursion, with a reasoner whose confidence in each span is scripted."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from emdb.config.ask import PRESETS
from emdb.query.events import Event
from emdb.query.footage import Footage
from emdb.query.kinds import Kind
from emdb.query.reason import Reasoner
from emdb.query.votes import chance_of_first, chance_of_order
from emdb.schemas.footage import Timeline

SECONDS = np.arange(32, dtype=np.float32)
STILL = Footage(None, Timeline(SECONDS, SECONDS + 1, np.ones((32, 1), np.float32), SECONDS, SECONDS), [], [])


def select(spans, confidences):
    judged = []

    class Scripted(Reasoner):
        def _confidence(self, event):
            judged.append((event.start_s, event.end_s))
            return confidences.get(judged[-1], 0.1)

    plan = SimpleNamespace(subject="anything", items=[])
    reasoner = Scripted(None, plan, PRESETS["paper"], SimpleNamespace(remember=list), lambda *_: None)
    kept = reasoner.select([Event.over(STILL, range(*span)) for span in spans])
    return [(one.event.start_s, one.event.end_s) for one in kept], judged


def test_an_event_that_suffices_is_kept_whole():
    assert select([(0, 16)], {(0, 16): 0.6}) == ([(0, 16)], [(0, 16)])


def test_the_earlier_half_is_searched_first_and_the_first_success_ends_it():
    assert select([(0, 16)], {(0, 4): 0.9, (8, 16): 0.9}) == ([(0, 4)], [(0, 16), (0, 8), (0, 4)])


def test_splitting_stops_at_depth_three_and_the_best_part_stands_in():
    kept, judged = select([(0, 16)], {(10, 12): 0.5, (10, 11): 0.9})
    assert (kept, len(judged)) == ([(10, 12)], 15)


def test_an_event_that_never_suffices_is_dropped():
    assert select([(0, 8), (16, 24)], {(20, 24): 0.7})[0] == [(20, 24)]


def select_by_default(views, scores, confidences):
    """One event a frame; frames with the same view look alike. Returns the frames kept, and those judged."""
    timeline = replace(STILL.timeline, vectors=np.eye(8, dtype=np.float32)[views])
    footage, judged = replace(STILL, timeline=timeline), []

    class Scripted(Reasoner):
        def _confidence(self, event):
            judged.append(event.peak)
            return confidences[event.peak]

    plan = SimpleNamespace(subject="anything", items=[], kind=Kind.MOMENT)
    events = [replace(Event.over(footage, [frame]), score=score) for frame, score in enumerate(scores)]
    kept = Scripted(None, plan, PRESETS["default"], None, lambda *_: None).select(events)
    return [one.event.peak for one in kept], judged


def test_a_close_rival_can_beat_a_first_event_that_is_not_sure():
    assert select_by_default([0, 1, 2], [0, -0.5, -2], [0.65, 0.85, 1]) == ([1], [0, 1])
    assert select_by_default([0, 1, 2], [0, -0.5, -2], [0.95, 0.85, 1]) == ([0], [0])


def test_one_view_is_judged_once_and_leaves_room_for_others():
    assert select_by_default([0, 0, 0, 0, 0, 1], [0] * 6, [0.1] * 5 + [0.9]) == ([5], [0, 5])


def test_the_chance_of_an_order_follows_where_things_are():
    early, late, either = np.array([[1, 0, 0], [0, 1, 0], [0.5, 0, 0.5]])
    assert (chance_of_order([early, late]), chance_of_order([late, early])) == (1, 0)
    assert chance_of_order([either, late]) == chance_of_first(either, [late]) == 0.5
