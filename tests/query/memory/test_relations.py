from emdb.query.memory.relations import count_evolution, location_evolution, track
from emdb.schemas.results import Detection


def box(label, x, size=0.1):
    return Detection(label, 0.9, x, 0.4, x + size, 0.4 + size)


def test_counts_are_given_where_they_change():
    seen = {0.0: [box("dog", 0.1)], 1.0: [box("dog", 0.2)], 2.0: [box("dog", 0.2), box("dog", 0.8)], 3.0: []}
    assert count_evolution(seen) == "dog: 1 at 0:00, 2 at 0:02, 0 at 0:03"


def test_positions_are_given_where_they_change():
    seen = {float(t): [box("person", 0.4, 0.2), box("dog", x)] for t, x in enumerate([0.1, 0.2, 0.45, 0.7])}
    assert location_evolution(seen) == (
        "person is right of dog at 0:00, then overlapping dog at 0:02, then left of dog at 0:03"
    )


def test_objects_keep_their_names_whatever_order_they_are_detected_in():
    seen = {0.0: [box("car", 0.1), box("car", 0.7)], 1.0: [box("car", 0.75), box("car", 0.15)]}
    paths = {path.name: [found.x0 for found in path.boxes.values()] for path in track(seen)}
    assert paths == {"car": [0.1, 0.15], "car 2": [0.7, 0.75]}


def test_nothing_seen_gives_no_text():
    assert count_evolution({0.0: []}) == location_evolution({0.0: []}) == ""
