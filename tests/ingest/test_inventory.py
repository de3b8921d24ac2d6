import os
import shutil

import pytest

from emdb.errors import InputError, MediaError
from tests.fakes import FakeModels
from tests.footage import make_video
from tests.ingest.helpers import column, stored


def clip(path, colour):
    return make_video(path, [(colour, 2)])


def places(db):
    return {video.video_id: video.path for video in db.videos()}


@pytest.fixture
def no_models(monkeypatch):
    return lambda: monkeypatch.setattr(FakeModels, "chosen", lambda *_: pytest.fail("a model was looked up"))


def test_an_unchanged_file_is_not_even_hashed(ingested, video, no_models, monkeypatch):
    no_models()
    monkeypatch.setattr("emdb.ingest.inventory.take_fingerprint", lambda *_: pytest.fail("hashed"))
    assert [result.outcome for result in ingested.ingest(video)] == ["unchanged"]


def test_a_copy_keeps_the_path_and_a_move_updates_it(ingested, video, tmp_path, no_models):
    no_models()
    copy = shutil.copy(video, tmp_path / "copy.mp4")
    assert ingested.ingest(copy)[0].outcome == "duplicate"
    assert places(ingested) == {"colours": str(video)}
    video.unlink()
    assert ingested.ingest(copy)[0].outcome == "moved"
    assert places(ingested) == {"colours": str(copy)}


def test_two_copies_in_one_run_are_read_once(db, video, tmp_path):
    results = db.ingest(video, shutil.copy(video, tmp_path / "copy.mp4"))
    assert [(result.outcome, result.video.video_id) for result in results] == [
        ("ingested", "colours"),
        ("duplicate", "colours"),
    ]


def narratives(db, video_id):
    return column(db, f"SELECT narrative FROM memories WHERE video_id = '{video_id}'")


def test_a_bad_file_at_a_known_path_changes_nothing(ingested, video):
    before = stored(ingested)
    video.write_text("a failed download")
    assert ingested.ingest(video)[0].outcome == "failed"
    assert stored(ingested) == before


def test_a_reused_path_keeps_the_earlier_video_with_its_memories_and_tags(ingested, video, tmp_path, logged):
    ingested.remember("colours")
    ingested.tag("colours", "first card")
    remembered, first_card = narratives(ingested, "colours"), video.rename(tmp_path / "unmounted")
    [second] = ingested.ingest(clip(video, "yellow"), only="frames")
    assert (second.outcome, second.video.video_id, second.video.tags) == ("ingested", "colours-2", ())
    assert ingested.video("colours").tags == ("first card",)
    assert narratives(ingested, "colours") == remembered != []
    assert ["kept as colours until you forget it" in message for message in logged] == [True]
    assert ingested.video(video).video_id == "colours-2"
    with pytest.raises(MediaError, match="has changed"):
        ingested.source("colours")

    video.unlink()
    with pytest.raises(InputError, match="could be colours, colours-2"):
        ingested.forget(video)
    [back] = ingested.ingest(first_card.rename(video))
    assert (back.outcome, back.video.video_id) == ("unchanged", "colours")
    assert ingested.source("colours") == video and len(ingested.videos()) == 2


def test_another_video_of_the_same_size_and_time_is_told_apart(db, tmp_path):
    file, other = clip(tmp_path / "a.mp4", "red"), clip(tmp_path / "other.mp4", "blue")
    for path in (file, other):
        os.truncate(path, 20_000)
        os.utime(path, ns=(10**18, 10**18))
    db.ingest(file, only="frames")
    assert db.ingest(other.replace(file), only="frames")[0].video.video_id == "a-2"


def test_an_overwritten_video_moves_to_a_copy_that_was_seen_earlier(ingested, video, tmp_path, logged):
    copy = shutil.copy(video, tmp_path / "copy.mp4")
    ingested.ingest(copy)
    ingested.ingest(clip(video, "yellow"), only="frames")  # as under watch, which hands over only this file
    assert places(ingested) == {"colours": str(copy), "colours-2": str(video)}
    assert ingested.source("colours") == copy and not logged


@pytest.mark.parametrize("name", ["a.mkv", "a.ts"])
def test_a_stalled_copy_over_a_known_video_changes_nothing(db, tmp_path, name):
    file = make_video(tmp_path / name)
    db.ingest(file, only="frames")
    before, whole = stored(db), file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert "is cut off" in db.ingest(file, only="frames")[0].error
    assert stored(db) == before
    file.write_bytes(whole)
    assert db.ingest(file, only="frames")[0].outcome == "unchanged"
    assert db.source("a") == file


def test_an_overwritten_video_is_kept_if_a_copy_is_ingested_with_it(ingested, video, tmp_path, logged):
    copy = shutil.copy(video, tmp_path / "old.mp4")
    ingested.ingest(clip(video, "yellow"), copy, only="frames")
    assert places(ingested) == {"colours": str(copy), "colours-2": str(video)}
    assert not logged


def test_files_that_swap_or_pass_on_their_names_are_not_read_again(db, tmp_path, fake_models):
    a, b, c = (tmp_path / "in" / f"{name}.mp4" for name in "abc")
    db.ingest(clip(a, "red"), clip(b, "blue"), only="frames")
    fake_models.calls.clear()
    a.rename(c), b.rename(a), c.rename(b)
    db.ingest(tmp_path / "in", only="frames")
    assert places(db) == {"a": str(b), "b": str(a)}
    assert not fake_models.calls
    b.rename(c), a.rename(b), clip(a, "green")
    assert [result.outcome for result in db.ingest(tmp_path / "in", only="frames")] == [
        "ingested",
        "moved",
        "moved",
    ]
    assert places(db) == {"a": str(c), "b": str(b), "a-2": str(a)}


def test_ids_are_unique_slugs_in_any_script(db, tmp_path):
    names = ["My Trip (2024)", "other/my trip 2024", "東京 Утро", "%'[]", os.fsdecode(b"caf\xe9")]
    colours = ["red", "green", "blue", "cyan", "gray"]
    files = [clip(tmp_path / f"{colour}.tmp.mp4", colour) for colour in colours]
    (tmp_path / "other").mkdir()
    files = [file.rename(tmp_path / f"{name}.mp4") for file, name in zip(files, names, strict=True)]
    ids = [result.video.video_id for result in db.ingest(files, only="speech")]
    assert ids == ["my-trip-2024", "my-trip-2024-2", "東京-утро", "video", "caf"]
    assert {result.outcome for result in db.ingest(files, only="speech")} == {"unchanged"}
