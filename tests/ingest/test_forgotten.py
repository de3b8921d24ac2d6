"""A forgotten video comes back only when the user ingests it."""

import shutil

import pytest

from tests.footage import make_video


@pytest.fixture
def forgotten(db, tmp_path):
    """The first three quarters of a recording, and all of its bytes."""
    file = make_video(tmp_path / "in/secret.ts")
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) * 3 // 4])
    db.ingest(file, only="frames")
    db.forget("secret")
    return file, whole


def rescan(db, file):
    return [result.outcome for result in db.ingest(file.parent, only="frames", skip_forgotten=True)]


def test_it_stays_forgotten_when_touched_copied_cut_short_or_grown(db, forgotten):
    file, whole = forgotten
    assert rescan(db, file) == []
    file.touch()
    shutil.copy(file, file.with_name("copy.ts"))
    assert rescan(db, file) == []
    for content in (whole[: len(whole) // 2], whole):
        file.write_bytes(content)
        assert rescan(db, file) == []
    assert not db.videos()


def test_another_video_at_its_path_is_added(db, forgotten):
    assert rescan(db, make_video(forgotten[0], [("yellow", 2)])) == ["ingested"]


def test_ingest_adds_it_again_and_then_it_is_followed(db, forgotten):
    file, whole = forgotten
    assert db.ingest(file, only="frames")[0].outcome == "ingested"
    file.write_bytes(whole)
    assert rescan(db, file) == ["updated"]


def test_its_name_is_not_kept(db, forgotten):
    [kept] = (db.path / ".forgotten").iterdir()
    assert "secret" not in kept.name + kept.read_text()
