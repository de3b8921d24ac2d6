import numpy as np

from emdb.query.memory.objects import sight
from emdb.query.memory.tracks import refine_tracks
from emdb.schemas.footage import Sighting, Timeline
from emdb.schemas.results import Detection, Track
from emdb.structure.tracks import build_tracks, seen_in, worth_detecting
from tests.footage import write_video

VIEWS = {".": (1, 0, 0), "p": (0.9, 0.436, 0), "x": (0, 0, 1)}  # a room, the room with a person, elsewhere


def timeline_of(views):
    """A keyframe a second, by its letter in VIEWS."""
    times_s = np.arange(len(views), dtype=np.float32)
    vectors = np.array([VIEWS[view] for view in views], np.float32)
    return Timeline(times_s, times_s + 1, vectors, np.zeros(0), np.zeros(0))


def box(left=0.1, label="person", score=0.9):
    return Detection(label, score, left, 0.4, left + 0.1, 0.6)


def spans(views, seen):
    return [
        (track.label, track.start_s, track.end_s)
        for track in build_tracks(timeline_of(views), seen, len(views))
    ]


def test_someone_who_stays_is_one_track_to_the_end():
    assert spans("p" * 120, {0: [box()], 15: [box(0.2)], 30: [box(0.15)]}) == [("person", 0, 120)]


def test_a_track_starts_and_ends_where_the_picture_changes():
    views = "." * 13 + "p" * 5 + "." * 12
    assert spans(views, {0: [], 15: [box()], 29: []}) == [("person", 13, 18)]


def test_a_cut_ends_a_track():
    assert spans("p" * 10 + "x" * 10, {2: [box()], 14: [box()]}) == [("person", 0, 10), ("person", 10, 20)]


def test_a_missed_detection_does_not_end_a_track_but_an_empty_room_does():
    seen = {0: [box()], 15: [], 29: [box()]}
    assert spans("p" * 30, seen) == [("person", 0, 30)]
    assert spans("p" * 10 + "." * 10 + "p" * 10, seen) == [("person", 0, 10), ("person", 20, 30)]


def test_a_view_that_was_empty_before_parts_two_visitors_unread():
    views = "." * 5 + "p" * 10 + "." * 3 + "p" * 12
    assert spans(views, {0: [], 10: [box()], 25: [box()]}) == [("person", 5, 15), ("person", 18, 30)]


def test_a_track_goes_on_across_a_cut_where_the_camera_stayed():
    room = np.full((36, 64, 3), 120, np.uint8)
    van = room.copy()
    van[:, :24] = 250
    timeline, seen = timeline_of("p" * 10 + "x" * 10), {2: [box()], 14: [box()]}
    counts = [
        len(build_tracks(timeline, seen, 20, lambda _, frames=frames: frames))
        for frames in ((room, van), (room, van + 60), (room // 9, room // 8))
    ]
    assert counts == [1, 2, 2]


def test_weak_boxes_and_other_labels_continue_a_track_but_start_none():
    frames = [[box(0.1, "bus", 0.8), box(0.8, "kite", 0.8)], [box(0.2, "car", 0.99)], [box(0.3, "boat")]]
    seen = seen_in(Sighting(time_s, "detr", (), tuple(boxes)) for time_s, boxes in enumerate(frames))
    assert spans("ppp", seen) == [("car", 0, 3)]


def test_only_sure_boxes_of_the_usual_labels_count():
    boxes = (box(score=0.9), box(0.5, score=0.75))
    sightings = [
        Sighting(0, "facebook/detr-resnet-50", (), boxes),
        Sighting(1, "grounding-dino", (), boxes),
        Sighting(2, "grounding-dino", ("person",), boxes),
    ]
    assert seen_in(sightings) == {0: [boxes[0]], 1: list(boxes)}


def test_a_long_absence_ends_a_track():
    seen = {0: [box()], 9: [], 30: [], 39: [box()]}
    assert spans("p" * 40, seen) == [("person", 0, 5), ("person", 35, 40)]


def test_boxes_pair_by_label_and_place_and_count_once():
    seen = {0: [box(0.1), box(0.105, score=0.8)], 9: [box(0.8), box(0.15), box(0.1, "dog")], 18: [box(0.75)]}
    assert spans("p" * 20, seen) == [("person", 0, 14), ("dog", 5, 14), ("person", 5, 20)]


def test_a_box_that_jumps_too_far_is_another_object():
    assert spans("pp", {0: [box(0.0)], 1: [box(0.9)]}) == [("person", 0, 1), ("person", 1, 2)]


def test_further_detections_go_where_a_track_is_in_doubt():
    assert worth_detecting(timeline_of("p" * 31), {0: [box()], 30: [box()]}) == []
    assert worth_detecting(timeline_of("p" * 31), {0: [box()], 20: [], 30: [box()]}) == [10, 25]
    assert worth_detecting(timeline_of("....pp...."), {0: [], 9: []}) == [4]
    assert worth_detecting(timeline_of("....xxxx"), {0: []}) == [6]


def test_refining_sharpens_a_track_within_its_budget_and_only_once(db, fake_models, tmp_path):
    def picture(time_s):
        pixels = np.zeros((64, 96, 3), np.uint8)
        pixels[40:48, time_s % 2 * 8 : time_s % 2 * 8 + 8, 0] = 180  # so that keyframes keep coming
        if 18 <= time_s < 57:
            pixels[8:16, 8:16] = 255
        return pixels

    [done] = db.ingest(write_video(tmp_path / "visit.mp4", map(picture, range(90)), fps=1))
    content_hash, calls = done.video.content_hash, fake_models.calls
    [rough] = db._store.derived.tracks(content_hash)
    assert (rough.start_s, rough.end_s) != (18, 57)
    calls.clear()
    sharp = [Track(0, "square", 18, 57)]
    assert refine_tracks(db._library, content_hash) == db._store.derived.tracks(content_hash) == sharp
    assert 0 < calls["detector"] <= 90 / 6
    sight(db._library, content_hash, [3.0, 36.0])  # as a question does
    calls.clear()
    assert (refine_tracks(db._library, content_hash), calls) == (sharp, {})
