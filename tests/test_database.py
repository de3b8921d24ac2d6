import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pytest
from PIL import Image

import emdb
from tests.store.rows import add_video, record_of
from tests.store.writes import before_each_write


def test_an_upload_follows_the_folder_of_its_database(db, video, tmp_path):
    upload = db.path / ".uploads" / "a1" / "colours.mp4"
    upload.parent.mkdir(parents=True)
    db.ingest(video.rename(upload), only="frames")
    copy = emdb.open(shutil.copytree(db.path, tmp_path / "copy"))
    copy.forget("colours")
    assert upload.exists() and not any((copy.path / ".uploads").iterdir())

    moved = emdb.open(db.path.rename(tmp_path / "moved"))
    assert moved.source("colours") == moved.path / upload.relative_to(db.path)
    assert moved.clip("colours", 0, 1, tmp_path / "clip.mp4").exists()


def test_a_copied_or_moved_file_names_its_video(ingested, video, tmp_path):
    copy = shutil.copy(video, tmp_path / "copy.mp4")
    assert ingested.video(copy).path == str(video)
    video.unlink()
    assert ingested.source(copy) == copy
    with pytest.raises(emdb.MediaError, match=r"colours\.mp4 is gone"):
        ingested.clip("colours", 0, 1, tmp_path / "clip.mp4")
    copy.write_bytes(copy.read_bytes()[::-1])
    for name in (copy, tmp_path, "a\0b", "~no-such-user/a.mp4"):
        with pytest.raises(emdb.InputError, match="no video"):
            ingested.video(name)


def test_threads_that_race_to_open_the_store_share_one(db, monkeypatch):
    second = threading.Barrier(2)

    def build(path):
        with suppress(threading.BrokenBarrierError):
            second.wait(0.2)  # gives the other thread its chance to build one too
        return object()

    monkeypatch.setattr("emdb.store.store.Store", build)
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(lambda _: db._store, range(2)))) == 1


def test_an_example_picture_may_be_named_from_home(ingested, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Image.new("RGB", (96, 64), "blue").save(tmp_path / "blue.png")
    assert ingested.search(image="~/blue.png")[0].time_s >= 12


def test_forget_commits_in_batches_and_tells_of_each_video_once_it_is_gone(db, monkeypatch):
    monkeypatch.setattr("emdb.config.store.FORGOTTEN_AT_ONCE", 3)
    for name in "abcde":
        add_video(db._store, name, chunks=1, stages=["speech"], finish=False)
    heard, writes = [], []

    def listen(progress):
        heard.append((progress.path, progress.file_number, progress.file_count, len(db.videos())))

    with before_each_write(writes.append):
        db.forget(list("abcd"), on_progress=listen)
    assert heard == [(f"/videos/{name}.mp4", n, 4, 2 if n < 4 else 1) for n, name in enumerate("abcd", 1)]
    assert [write.table for write in writes if write.kind == "delete"] == ["videos", "speech"] * 2
    assert db._store.tables.count("speech") == 1


def test_an_interrupted_forget_leaves_the_other_uploads_whole(db):
    files = [db.path / ".uploads" / name / "film.mp4" for name in "ab"]
    for name, file in zip("ab", files, strict=True):
        record = record_of(name)
        db._store.ledger.put_record(replace(record, video=replace(record.video, path=str(file))))
        file.parent.mkdir(parents=True)
        file.touch()

    def interrupt(write):
        if write.kind == "delete":
            raise KeyboardInterrupt

    with before_each_write(interrupt), pytest.raises(KeyboardInterrupt):
        db.forget("a", "b")
    assert files[1].exists()


def test_every_public_name_can_be_imported():
    assert all(getattr(emdb, name).__name__ == name for name in set(emdb.__all__) - {"open"})
    assert emdb.open is emdb.Database and "open" in dir(emdb) and not hasattr(emdb, "Store")
