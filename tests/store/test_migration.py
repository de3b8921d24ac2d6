import errno
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

import emdb
from emdb.config.store import FORMAT_VERSION
from emdb.ingest.details import fill_in_details
from emdb.media.pictures.images import decode_jpeg
from emdb.schemas.tables import SCHEMAS
from emdb.serve.jobs.journal import Journal
from emdb.store.migration import upgraded_record
from emdb.store.store import Store
from emdb.store.tables import Tables
from emdb.store.upkeep.checks import check_store
from tests.fakes import colour_of
from tests.fixtures.make_database import shown


def unpacked(version, folder):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures" / f"format-{version}.zip", folder)
    return emdb.open(folder / "db"), Store(folder / "db")


def comparable(row, columns):
    """Earlier releases showed times in UTC without a zone."""

    def instant(text):
        time = datetime.fromisoformat(text)
        return time if time.tzinfo else time.replace(tzinfo=UTC)

    return {name: instant(row[name]) if name.endswith("_at") and row[name] else row[name] for name in columns}


def assert_views_as_made(db, folder):
    for view, rows in json.loads((folder / "views.json").read_text()).items():
        columns = rows[0].keys() - {"warning"}  # none of the samples has one
        assert [comparable(row, columns) for row in shown(db, view)] == [
            comparable(row, columns) for row in rows
        ]


@pytest.mark.parametrize("is_migrated", [False, True])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_database_of_each_format_opens_whole(version, is_migrated, fake_models, video, tmp_path):
    db, store = unpacked(version, tmp_path)
    if is_migrated:
        with store.folder.writing():
            assert store.folder.marker()["format"] == FORMAT_VERSION
        for name in filter(store.tables.newest, SCHEMAS):
            assert set(store.tables.open(name).schema.names) == set(SCHEMAS[name].names)
    assert_views_as_made(db, tmp_path)
    assert all(check.ok for check in check_store(store))
    assert colour_of(decode_jpeg(db.frames("film", 8, 8)[0].jpeg)) == "yellow"
    pictures = store.reads.pictures(db.video("film").content_hash, [0])
    assert store.derived.load_features("sample", pictures) == {pictures[0]: b"features"}
    assert db.search("kettle")[0].text == "The kettle is boiling."
    assert "yellow" in db.ask("film", "When is it yellow?").answer

    db.ingest(video)
    db.forget("film")
    db.compact()
    assert [video.video_id for video in db.videos()] == ["colours"]


def test_format_1_is_read_untouched_where_it_cannot_be_written(fake_models, monkeypatch, tmp_path):
    def refuse(*_args, **_kwargs):
        raise OSError(errno.EROFS, "Read-only file system")

    def files():
        return {path: path.read_bytes() for path in db.path.rglob("*") if path.is_file()}

    db, store = unpacked(1, tmp_path)
    before = files()
    monkeypatch.setattr("filelock.FileLock", refuse)
    fill_in_details(store, db.video("film").content_hash)
    assert db.sql("SELECT recorded_at, tags, language, summary FROM videos").to_pylist() == [
        {"recorded_at": None, "tags": [], "language": None, "summary": None}
    ]
    assert db.transcript("film") == "[0:02] The kettle is boiling.\n"
    assert (db.show("film").chapters, len(db.export(tmp_path / "views"))) == ((), 11)
    with pytest.raises(emdb.StoreError, match="read-only"):
        db.tag("film", "kitchen")
    assert files() == before


def test_format_1_is_upgraded_by_its_first_write(fake_models, tmp_path):
    db, store = unpacked(1, tmp_path)
    before, models = store.ledger.find("film"), store.folder.models()
    assert store.folder.marker()["format"] == 1
    db.tag("film", "kitchen")
    assert store.folder.marker() == {"format": FORMAT_VERSION, "models": models}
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


@pytest.mark.parametrize("step", ["add_missing_columns", "upsert", "drop_unknown_columns"])
def test_an_interrupted_migration_reads_whole_and_is_finished_by_the_next_write(step, tmp_path):
    db, store = unpacked(1, tmp_path)
    before, run_step = store.ledger.records(), getattr(Tables, step)

    def run_and_die(*arguments):
        run_step(*arguments)
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Tables, step, run_and_die)
        db.tag("film", "lost")
    store = Store(db.path)
    assert store.folder.marker()["migrating"] and store.ledger.records() == before
    assert emdb.open(db.path).tag("film", "kept").tags == ("kept",)
    assert "migrating" not in store.folder.marker()
    [entry] = store.ledger.catalog().entries.values()
    assert entry.row_count("speech") == 1 and all(check.ok for check in check_store(store))


def test_a_warning_string_becomes_typed_warnings(tmp_path):
    [row] = unpacked(2, tmp_path)[1].tables.read_all("videos")
    messages = [
        "cut off at 0:07 of 0:12; kept all that could be read",
        "subtitles passed over: a.srt has no cues; mend or remove it",
        "the text stage may have gaps since a repair, until the file is ingested again",
    ]
    warnings = upgraded_record(row | {"warning": "; ".join(messages)})["warnings"]
    assert [warning["message"] for warning in warnings] == messages
    kinds = [(warning["kind"], warning["stage"]) for warning in warnings]
    assert kinds == [("cut_off", None), ("subtitles_skipped", "speech"), ("gaps", "text")]


def test_the_job_results_of_format_2_are_kept(tmp_path):
    video = {"video_id": "a", "warning": "damaged in places; kept all that could be read"}
    result = {"path": "/a.mp4", "outcome": "unchanged", "video": video, "error": None, "detail": "skipped"}
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as sql, sql:
        sql.execute("CREATE TABLE results (job_id, path, detail, result, UNIQUE (job_id, path))")
        sql.execute("INSERT INTO results VALUES (1, ?, 'skipped', ?)", ('"/a.mp4"', json.dumps(result)))
    journal = Journal(tmp_path)
    journal.record_result(1, emdb.Ingested("/b.mp4", "failed", error="no video"))
    older, newer = journal.results(1)
    assert older.keys() == newer.keys() and older["outcome"] == "unchanged"
    assert older["video"]["warnings"] == [{"kind": "damaged", "message": video["warning"], "stage": None}]
