import numpy as np
import pytest
from PIL import ImageColor

from emdb.media.pictures.images import decode_jpeg
from emdb.query.findings import Span
from emdb.query.memory.tracks import refine_tracks
from emdb.query.search.visits import find_visits
from emdb.schemas.results import Detection
from tests.fakes import FakeDetector, FakeLanguageModel, FakeTextEmbedder, colour_of
from tests.footage import write_video
from tests.query.conftest import footage_of, pictures_shown

# Both fall between the regular detections. Start, left edge and colour.
VISITS = [(4, 20, "red"), (20, 200, "blue")]


@pytest.fixture
def yard(db, tmp_path, monkeypatch):
    """Two things stay for three seconds each, and the detector calls both a car."""

    def picture(time_s):
        pixels = np.full((192, 320, 3), 128, np.uint8)
        for start_s, left, colour in VISITS:
            if start_s <= time_s < start_s + 3:
                pixels[60:108, left : left + 48] = ImageColor.getrgb(colour)
        return pixels

    def boxes(_, image, __):
        rows, columns = np.nonzero(np.ptp(image, axis=2) > 150)
        if not len(rows):
            return []
        corners = columns.min() / 320, rows.min() / 192, columns.max() / 320, rows.max() / 192
        return [Detection("car", 0.99, *map(float, corners))]

    def embed(_, texts):
        return np.array([[text == word for word in ("car", "dog", "blue")] for text in texts], np.float32)

    monkeypatch.setattr(FakeDetector, "labels", ("car", "dog"))
    monkeypatch.setattr(FakeDetector, "_squares", boxes)
    monkeypatch.setattr(FakeTextEmbedder, "embed", embed)
    monkeypatch.setattr("emdb.config.names.FURTHER_NAMES", ())
    db.ingest(write_video(tmp_path / "yard.mp4", map(picture, range(30)), fps=1), only="frames,objects")
    return db


def visits(db, subject, *span):
    return find_visits(db._library, footage_of(db, db.videos()[0].video_id), subject, Span(*span))


def test_short_visits_are_found_with_their_crops(yard):
    found = visits(yard, "car")
    assert [(visit.label, colour_of(decode_jpeg(visit.crop.jpeg))) for visit in found] == [
        ("car", "red"),
        ("car", "blue"),
    ]
    assert found[0].span.end_s < found[1].span.start_s
    assert [(visit.time_s, visit.needs_look) for visit in visits(yard, "a blue car")] == [(20, True)]
    assert [visit.span for visit in visits(yard, "car", 20, 21)] == [(20, 21)]
    assert visits(yard, "dog") == []
    assert visits(yard, "laughter") is None


def test_the_embedder_renames_a_track_once(yard, fake_models, monkeypatch):
    monkeypatch.setattr("emdb.config.names.FURTHER_NAMES", ("blue",))
    tracks = refine_tracks(yard._library, yard.video("yard").content_hash)
    assert [track.label for track in tracks] == ["car", "blue"]
    fake_models.calls.clear()
    assert [visit.time_s for visit in visits(yard, "blue")] == [20]
    assert not fake_models.calls


def test_nothing_is_told_without_the_objects_stage(db, video):
    db.ingest(video, only="frames")
    assert visits(db, "square") is None


def test_a_box_that_shows_a_person_is_no_visit_of_its_label(yard, monkeypatch):
    monkeypatch.setattr("emdb.config.names.FURTHER_NAMES", ("blue",))
    monkeypatch.setattr("emdb.query.memory.names.SURE_LABEL", "blue")
    tracks = refine_tracks(yard._library, yard.video("yard").content_hash)
    assert [track.label for track in tracks] == ["car"]


def test_a_fixed_cameras_visits_are_counted_and_cited(yard, ask):
    answer = ask(["occurrences", "car"])
    assert answer.answer.startswith("2 in all")
    assert [cited.start_s for cited in answer.evidence] == [
        visit.span.start_s for visit in visits(yard, "car")
    ]


def test_how_visitors_look_is_asked_of_their_crops(yard, ask, monkeypatch):
    monkeypatch.setattr(FakeLanguageModel, "_scene", lambda *_, **__: "A small car.")
    ask(["visual", "car"])
    crops = [visit.crop for visit in visits(yard, "car")]
    assert set(pictures_shown(yard._models.narrator)[:2]) == set(crops)
