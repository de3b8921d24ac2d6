"""A large folder is read in passes."""

import shutil
import threading

import pytest

import emdb
from tests.footage import make_video
from tests.ingest.helpers import column, stored

COLOURS = ("blue", "cyan", "green", "yellow")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    for colour in COLOURS:
        make_video(folder / f"{colour}.mp4", [("red", 14), (colour, 4)], fps=1, sound=True)
    shutil.copy(folder / "blue.mp4", folder / "copy.mp4")
    return folder


def test_all_of_a_folder_is_searchable_before_any_dear_stage_and_ends_the_same(
    db, folder, tmp_path, fake_models
):
    stop, seen = threading.Event(), []

    def follow(progress):
        seen.append((progress.stages, progress.file_number, progress.file_count))
        if progress.stages != ("preview",):
            stop.set()

    results = db.ingest(folder, on_progress=follow, stop=stop)
    assert list(dict.fromkeys(seen)) == [*((("preview",), n, 5) for n in (1, 3, 4, 5)), (seen[-1][0], 1, 5)]
    assert {"speech", "text"} <= set(seen[-1][0])  # together, so that the screen gives the speech its terms
    assert [result.outcome for result in results] == ["stopped"] * 5
    assert {video.status for video in db.videos()} == {"partial"}
    assert (fake_models.calls["embedder"], fake_models.calls["detector"]) == (8, 0)
    assert [db.search(colour)[0].video_id for colour in COLOURS] == list(COLOURS)
    assert db.ask("green", "When is it green?").evidence[0].start_s == 15

    told = []
    results = db.ingest(folder, on_result=told.append)
    assert told == results
    assert [result.outcome for result in results] == ["updated", "duplicate", "updated", "updated", "updated"]
    assert not column(db, "SELECT * FROM memories")  # the preview's
    singly = emdb.open(tmp_path / "singly")
    for name in (*COLOURS, "copy"):
        singly.ingest(folder / f"{name}.mp4")
    assert stored(db) == stored(singly)


def test_the_frames_stage_alone_gets_no_preview(db, folder):
    seen = set()
    results = db.ingest(folder, only="frames", on_progress=lambda progress: seen.add(progress.stages))
    assert seen == {("frames",)}
    assert [result.outcome for result in results] == [
        "ingested",
        "duplicate",
        "ingested",
        "ingested",
        "ingested",
    ]
