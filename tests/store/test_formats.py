import errno
import json
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest

import emdb
from emdb.ingest.details import fill_in_details
from emdb.media.pictures.images import decode_jpeg
from emdb.store.disk.folder import FORMAT_VERSION
from emdb.store.store import Store
from emdb.store.upkeep.checks import check_store
from tests.fakes import colour_of
from tests.fixtures.make_database import shown


def unpacked(version, folder):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / f"format-{version}.zip", folder)
    return emdb.open(folder / "db"), Store(folder / "db")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_database_of_each_format_opens_whole(version, fake_models, video, tmp_path):
    db, store = unpacked(version, tmp_path)
    for view, rows in json.loads((tmp_path / "views.json").read_text()).items():
        assert [{column: row[column] for column in rows[0]} for row in shown(db, view)] == rows
        assert rows
    assert all(check.ok for check in check_store(store))
    assert colour_of(decode_jpeg(db.frames("film", 8, 8)[0].jpeg)) == "yellow"
    pictures = store.reads.pictures(db.video("film").content_hash, [0])
    assert store.derived.load_features("sample", pictures) == {pictures[0]: b"features"}
    assert db.search("kettle")[0].text == "The kettle is boiling."
    assert "yellow" in db.ask("film", "When is it yellow?").answer

    db.ingest(video)
    db.forget("film")
    db.compact()
    assert [one.video_id for one in db.videos()] == ["colours"]


def test_format_1_is_read_untouched_where_it_cannot_be_written(fake_models, monkeypatch, tmp_path):
    def refuse(*_args, **_kwargs):
        raise OSError(errno.EROFS, "Read-only file system")

    def files():
        return {path: path.read_bytes() for path in db.path.rglob("*") if path.is_file()}

    db, store = unpacked(1, tmp_path)
    before = files()
    monkeypatch.setattr("emdb.store.disk.folder.FileLock", refuse)
    fill_in_details(store, db.video("film").content_hash)
    assert db.sql("SELECT recorded_at, tags, language, summary FROM videos").to_pylist() == [
        {"recorded_at": None, "tags": [], "language": None, "summary": None}
    ]
    assert db.transcript("film") == "[0:02] The kettle is boiling.\n"
    assert (db.show("film").chapters, len(db.export(tmp_path / "views"))) == ((), 10)
    with pytest.raises(emdb.StoreError, match="read-only"):
        db.tag("film", "kitchen")
    assert files() == before


def test_format_1_is_upgraded_by_its_first_write(fake_models, tmp_path):
    db, store = unpacked(1, tmp_path)
    before, models = store.ledger.find("film"), store.folder.models()
    assert store.folder.marker()["format"] == 1
    db.tag("film", "kitchen")
    assert store.folder.marker() == {"format": 2, "models": models}
    assert store.ledger.find("film") == replace(before, video=replace(before.video, tags=("kitchen",)))

    fill_in_details(store, before.video.content_hash)  # the source is gone, and tracks do without it
    assert db.sql("SELECT start_s, end_s FROM tracks").to_pylist() == [
        {"start_s": 0, "end_s": 6},
        {"start_s": 6, "end_s": 12},
    ]
    assert not store.ledger.find("film").described


def test_the_format_2_sample_keeps_its_details(tmp_path):
    db, store = unpacked(2, tmp_path)
    film = db.video("film")
    assert film.recorded_at == datetime.fromisoformat("2024-05-17T10:00Z")
    assert (film.tags, film.language) == (("kitchen",), "en")
    assert [mark.text for mark in store.reads.chapter_marks(film.content_hash)] == ["Red", "Yellow"]
