from dataclasses import replace

import pytest

from emdb.ingest.details import fill_in_details
from emdb.schemas.results import Cue, Track
from tests.footage import make_video

DETAILS = (
    "2024-05-17T10:00:00+00:00",
    "es",
    [Cue(0, 6, "Rojo"), Cue(6, 12, "Azul")],
    [Track(0, "square", 0, 6), Track(1, "square", 6, 12)],
)


@pytest.fixture
def film(db, tmp_path):
    path = make_video(
        tmp_path / "film.mp4",
        [("red", 6), ("blue", 6)],
        tags={"creation_time": "2024-05-17T10:00:00Z"},
        chapters=[(0, 6, "Rojo"), (6, 12, "Azul")],
    )
    spoken = "Hoy vamos a hablar de la historia de la ciudad."
    path.with_suffix(".srt").write_text(f"1\n00:00:02,000 --> 00:00:04,000\n{spoken}\n")
    return db.ingest(path)[0].video


def details(db):
    film, store = db.video("film"), db._store
    recorded = film.recorded_at and film.recorded_at.isoformat()
    return (
        recorded,
        film.language,
        store.reads.chapter_marks(film.content_hash),
        store.derived.tracks(film.content_hash),
    )


def test_ingest_describes_a_video(db, film):
    assert details(db) == DETAILS


@pytest.mark.parametrize("by_ingest", [True, False])
def test_missing_details_are_filled_in_once_and_without_a_model(db, film, fake_models, by_ingest):
    def fill_in():
        db.ingest(film.path) if by_ingest else fill_in_details(store, film.content_hash)

    store, bare = db._store, replace(film, recorded_at=None, language=None, tags=("kept",))
    store.ledger.amend(film.content_hash, lambda record: replace(record, video=bare, described=False))
    store.derived.save_tracks(film.content_hash, [])
    store.derived.save_chapter_marks(film.content_hash, [])
    fake_models.calls.clear()
    fill_in()
    assert (details(db), db.video("film").tags) == (DETAILS, ("kept",))
    version = store.tables.version("videos")
    fill_in()
    assert (store.tables.version("videos"), fake_models.calls) == (version, {})


def test_tracks_need_no_frames_stage(db, video):
    [done] = db.ingest(video, only="objects")
    assert db._store.derived.tracks(done.video.content_hash) == [Track(0, "square", 0, 18)]
