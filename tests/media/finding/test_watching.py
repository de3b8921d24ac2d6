import os
import queue
import shutil
import threading

import pytest

from emdb.config import media as config
from emdb.errors import InputError
from emdb.media.finding.watching import ChangeTracker
from tests.footage import make_video
from tests.ingest.helpers import write_subtitles


def test_a_file_is_handed_out_once_each_time_that_it_stops_changing(tmp_path):
    tracker, file = ChangeTracker([tmp_path]), tmp_path / "a.mp4"

    def settled(periods):
        tracker.scan(periods * config.SETTLE_S)
        return tracker.take_settled(periods * config.SETTLE_S)

    file.touch()
    assert settled(0) == settled(1) == []  # empty
    for period in (2, 3, 4):
        file.write_text("more" * period)
        assert settled(period) == []
    assert (settled(4.9), settled(5), settled(7)) == ([], [file], [])
    write_subtitles(file, "Mind the gap")
    assert (settled(8), settled(9)) == ([], [file])
    file.unlink()
    assert settled(10) == settled(11) == []


@pytest.mark.parametrize(("name", "is_padded"), [("a.mp4", False), ("a.mkv", False), ("a.ts", True)])
def test_a_copy_that_has_stalled_is_waited_for(tmp_path, name, is_padded):
    file = make_video(tmp_path / name)
    whole, tracker = file.read_bytes(), ChangeTracker([tmp_path])
    stalled = whole[: len(whole) // 2].ljust(is_padded * len(whole), b"\0")

    def settled_after(content, start_s, *waits_s):
        file.write_bytes(content)
        tracker.scan(start_s)
        return [tracker.take_settled(start_s + wait_s) for wait_s in waits_s]

    assert settled_after(stalled, 0, config.SETTLE_S, 22) == [[], []]
    assert settled_after(whole, 23, config.SETTLE_S) == [[file]]
    assert settled_after(stalled, 50, 22, config.UNFINISHED_SETTLE_S) == [[], [file]]


@pytest.mark.parametrize("has_events", [True, False])
def test_watch_keeps_the_database_level(db, video, tmp_path, monkeypatch, has_events):
    def refuse(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(config, "SETTLE_S", 0.1)
    monkeypatch.setattr(config, "WATCH_TICK_S", 0.05)
    monkeypatch.setattr(config, "RESCAN_S", 1e6)
    if not has_events:
        monkeypatch.setattr("watchfiles.watch", refuse)
    folder, told, stop = tmp_path / "in", queue.Queue(), threading.Event()
    with pytest.raises(InputError, match="not a folder"):
        db.watch(folder)
    folder.mkdir()
    first = video.rename(folder / "first.mp4")
    hooks = {"only": "speech", "on_result": told.put, "stop": stop}
    watching = threading.Thread(target=db.watch, args=[folder], kwargs=hooks)

    def outcome():
        result = told.get(timeout=60)
        return result.outcome, result.video and result.video.video_id

    watching.start()
    try:
        assert outcome() == ("ingested", "first")
        write_subtitles(first, "Mind the gap")
        assert outcome() == ("updated", "first")
        (folder / os.fsdecode(b"\xff.mp4")).write_text("no video")
        assert outcome() == ("failed", None)
        make_video(tmp_path / "day/second.mp4", [("cyan", 1)]).parent.rename(folder / "day")
        assert outcome() == ("ingested", "second")
        shutil.rmtree(folder / "day")
        first.rename(folder / "renamed.mp4")
        assert outcome() == ("moved", "first")

        db.tag("first", "kept")
        make_video(tmp_path / "card.mp4", [("gray", 1)]).replace(folder / "renamed.mp4")
        assert outcome() == ("ingested", "renamed")
        db.forget("renamed")
        (folder / "renamed.mp4").touch()
        make_video(tmp_path / "third.mp4", [("blue", 1)]).rename(folder / "third.mp4")
        assert outcome() == ("ingested", "third")
    finally:
        stop.set()
        watching.join()
    assert [video.video_id for video in db.videos()] == ["first", "second", "third"]
    assert db.speech("first") and db.video("first").tags == ("kept",)
