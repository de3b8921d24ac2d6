import json

import pytest

from emdb import InputError
from emdb.cli import main
from emdb.query.alerts import Alerter
from tests.fakes import FakeLanguageModel
from tests.footage import make_video
from tests.ingest.live.playlists import record


def test_each_new_run_of_matching_footage_alerts_once(db, tmp_path):
    record(db, tmp_path, [("blue", 4), ("red", 4)], only="frames,text")
    pictures, words = (Alerter(db._library, query, None) for query in ("something blue", "wet paint"))
    alerts = []

    def poll(_=None):
        alerts.extend([*pictures.poll(), *words.poll()])

    scenes = [("red", 4), ("blue", 14), ("red", 2), ("blue", 4), ("yellow", 20), ("blue", 4)]
    video = record(db, tmp_path, scenes, at_s=8, only="frames,text", on_progress=poll)
    poll()
    found = sorted((alert.time_s, alert.source, alert.text) for alert in alerts)
    assert found == [(12, "visual", ""), (32, "text", "WET PAINT"), (52, "visual", "")]
    assert all(alert.clock_time == video.clock_time(alert.time_s) for alert in alerts)


def test_a_new_file_alerts_and_reading_it_again_does_not(db, video):
    alerter = Alerter(db._library, "green", None)
    db.ingest(video)
    assert [(alert.video_id, alert.time_s, alert.clock_time) for alert in alerter.poll()] == [
        ("colours", 6, None)
    ]
    db.ingest(video, redo="frames")
    assert list(alerter.poll()) == []


def test_a_frame_that_the_narrator_denies_does_not_alert(db, video, monkeypatch):
    monkeypatch.setattr(FakeLanguageModel, "_agrees", lambda *_: False)
    alerter = Alerter(db._library, "green", None)
    db.ingest(video)
    assert list(alerter.poll()) == []


def test_it_keeps_to_its_video_and_ends_when_that_is_forgotten(ingested, tmp_path):
    alerts = ingested.alert("green", video="colours")
    ingested.ingest(make_video(tmp_path / "other.mp4", [("red", 2), ("green", 2)]))
    ingested.forget("colours")
    with pytest.raises(InputError, match="forgotten"):
        next(alerts)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_command_prints_a_line(db, video, flags, monkeypatch, capsys):
    def follow(self, stop):
        db.ingest(video)
        return self.poll()

    monkeypatch.setattr(Alerter, "follow", follow)
    with pytest.raises(SystemExit) as ended:
        main(["--db", str(db.path), "alert", "green", *flags])
    [line] = capsys.readouterr().out.splitlines()
    assert not ended.value.code
    assert json.loads(line)["time_s"] == 6 if flags else line.startswith("colours  0:06  ")
