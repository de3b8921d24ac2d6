"""A file that has only grown is the same video."""

import shutil

import numpy as np
import pytest

import emdb
from emdb.media.finding.fingerprint import has_grown, take_fingerprint
from tests.footage import make_video, write_video
from tests.ingest.helpers import LONG_SCENES, column, stored


def cut_short(file, share):
    """Returns the whole file's bytes."""
    whole = file.read_bytes()
    file.write_bytes(whole[: round(share * len(whole))])
    return whole


def rows_of(db):
    """Without the content hash, which is that of the file as it was first ingested."""
    [video] = db.videos()
    tables = {table: rows for table, rows in stored(db).items() if table != "videos"}
    return {table: [row.replace(video.content_hash, "") for row in rows] for table, rows in tables.items()}


@pytest.mark.parametrize(
    ("name", "options"), [("a.ts", None), ("a.mkv", None), ("a.mp4", {"movflags": "faststart"})]
)
def test_a_copy_that_stalled_and_went_on_keeps_its_memories_and_tags(db, tmp_path, name, options):
    file = make_video(tmp_path / name, container_options=options)
    whole = cut_short(file, 0.75)
    assert db.ingest(file, only="frames,change")[0].video.duration_s < 18
    db.remember("a")
    db.tag("a", "kept")
    narratives = column(db, "SELECT narrative FROM memories")
    assert db.ask("a", "When is it red?").found

    file.write_bytes(whole)
    [result] = db.ingest(file, only="frames,change")
    assert result.outcome == "updated" and db.videos() == [result.video]
    assert (result.video.duration_s, result.video.tags, result.video.warnings) == (18, ("kept",), ())
    assert column(db, "SELECT narrative FROM memories") == narratives != []
    assert db.ask("a", "When is it blue?").evidence[0].end_s == 18
    assert db.summary("a").chapters[-1].end_s == 18
    assert db.source("a") == file


def test_a_long_file_is_read_on_and_ends_with_the_rows_of_a_fresh_ingest(db, tmp_path, fake_models):
    file = make_video(tmp_path / "a.ts", LONG_SCENES, fps=1, sound=True)
    fresh = emdb.open(tmp_path / "fresh")
    fresh.ingest(file)
    work_for_all = fake_models.calls["embedder"]
    whole = cut_short(file, 0.7)
    db.ingest(file)
    file.write_bytes(whole)
    fake_models.calls.clear()
    assert db.ingest(file)[0].video.status == "ready"
    assert 0 < fake_models.calls["embedder"] < work_for_all
    assert rows_of(db) == rows_of(fresh)


@pytest.mark.parametrize(
    ("later", "expected"), [(b"ab" * 6000, True), (b"c" + b"ba" * 5999, False)], ids=["same", "other"]
)
def test_filled_space_is_growth_also_where_the_former_end_tells_nothing(tmp_path, later, expected):
    (file := tmp_path / "a").write_bytes((b"ab" * 3000).ljust(12_000, b"\0"))
    known = take_fingerprint(file)
    assert not has_grown(file, known, 12_000)
    file.write_bytes(later)
    assert has_grown(file, known, 12_000) == expected


def test_a_recorder_may_rewrite_the_header_as_it_closes_the_file(db, tmp_path):
    file = make_video(tmp_path / "a.mkv", tags={"title": "recording"})
    whole = cut_short(file, 0.75)
    db.ingest(file, only="frames")
    file.write_bytes(whole.replace(b"recording", b"completed"))
    assert db.ingest(file, only="frames")[0].outcome == "updated"
    assert [video.duration_s for video in db.videos()] == [18]


def test_copies_from_before_and_after_it_grew_are_duplicates(db, tmp_path):
    file = make_video(tmp_path / "in/live.ts")
    whole = cut_short(file, 0.5)
    db.ingest(file, only="frames")
    shutil.copy(file, file.with_name("before.ts"))
    file.write_bytes(whole)
    shutil.copy(file, file.with_name("after.ts"))
    outcomes = [result.outcome for result in db.ingest(file.parent, only="frames")]
    assert outcomes == ["duplicate", "duplicate", "updated"]
    assert [(video.path, video.duration_s) for video in db.videos()] == [(str(file), 18)]


@pytest.mark.parametrize(("name", "options"), [("a.mkv", None), ("a.mp4", {"movflags": "faststart"})])
def test_a_copy_into_space_that_was_set_aside_is_one_video(db, tmp_path, logged, name, options):
    noise = np.random.default_rng(0).integers(0, 256, (30, 48, 64, 3), np.uint8)
    file = write_video(tmp_path / name, noise, container_options=options)
    whole = file.read_bytes()
    stalled = whole[: len(whole) // 2].ljust(len(whole), b"\0")
    file.write_bytes(stalled)
    assert db.ingest(file, only="frames")[0].video.duration_s < 6
    logged.clear()
    file.write_bytes(whole)
    assert db.ingest(file, only="frames")[0].outcome == "updated"
    assert [(video.duration_s, video.warnings) for video in db.videos()] == [(6, ())] and not logged
    file.write_bytes(stalled)
    assert "is cut off" in db.ingest(file, only="frames")[0].error
    assert [video.duration_s for video in db.videos()] == [6]
