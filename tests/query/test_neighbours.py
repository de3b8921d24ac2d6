import numpy as np

from emdb.query.counting import arrivals
from emdb.query.events import Event
from emdb.query.footage import Footage
from emdb.query.neighbours import take
from emdb.schemas.footage import Timeline
from emdb.schemas.results import Episode


def test_a_take_runs_on_while_its_scenes_share_a_view():
    street, room, visitor, beach = np.eye(4, dtype=np.float32)
    vectors = np.array([street, street, room, visitor, visitor, room, room, room, beach, beach])
    seconds = np.arange(10, dtype=np.float32)
    scenes = [Episode(place, None, 0, 2 * place, 2 * place + 2) for place in range(5)]
    footage = Footage(None, Timeline(seconds, seconds + 1, vectors, seconds, seconds), scenes, [])
    assert take(Event.over(footage, [6, 7])) == range(2, 8)


def test_each_rise_in_a_count_is_an_arrival():
    assert arrivals([1, 1, 0, 2, 1, 2]) == 4
