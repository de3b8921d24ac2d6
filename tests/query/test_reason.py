"""Algorithm 1's recursion, with a reasoner whose confidence in each span is scripted."""

from types import SimpleNamespace

import numpy as np

from emdb.config.ask import PRESETS
from emdb.query.events import Event
from emdb.query.footage import Footage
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


def test_the_chance_of_an_order_follows_where_things_are():
    early, late, either = np.array([[1, 0, 0], [0, 1, 0], [0.5, 0, 0.5]])
    assert (chance_of_order([early, late]), chance_of_order([late, early])) == (1, 0)
    assert chance_of_order([either, late]) == chance_of_first(either, [late]) == 0.5
