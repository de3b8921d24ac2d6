import pytest

from emdb.ingest.stages.terms import screen_terms
from emdb.models.roles import Transcript, Writing
from emdb.schemas.footage import Box, Cue
from tests.fakes import FakeTextReader, FakeTranscriber, colour_of
from tests.footage import make_sound
from tests.ingest.helpers import make_long_video


def test_terms_are_the_rare_words_that_stay_on_screen():
    screen = [
        Cue(0, 5, "Today: the kubelet and Debezium\nsee docs.zorblax.org/qwertz"),
        Cue(5, 6, "Debezlum"),
        Cue(6, 30, "Debezium in production"),
    ]
    assert screen_terms(screen) == ["Debezium", "kubelet"]


@pytest.mark.parametrize("runs", [["text,speech"], ["text", "speech"]])
def test_each_chunk_is_heard_with_its_own_terms_whenever_they_were_read(db, tmp_path, monkeypatch, runs):
    given, done_s = [], []
    transcribe = FakeTranscriber.transcribe

    def read(_, image, *rest):
        return [Writing("Debezium" if colour_of(image) == "red" else "Protobuf", Box(0, 0, 40, 10))]

    monkeypatch.setattr(FakeTextReader, "read", read)
    monkeypatch.setattr(
        FakeTranscriber, "transcribe", lambda *args: given.append(args[3]) or transcribe(*args)
    )
    video = make_long_video(tmp_path / "a.mp4", [("red", 120), ("blue", 20)])
    for stages in runs:
        done_s.clear()
        db.ingest(video, only=stages, on_progress=lambda progress: done_s.append(progress.done_s))
    assert given == [["Debezium"], ["Protobuf"]]
    assert done_s == sorted(done_s)


def test_the_terms_listed_in_a_folder_and_above_it_are_expected(db, tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(
        FakeTranscriber, "transcribe", lambda *args: given.append(args[3]) or [Transcript([])]
    )
    (folder := tmp_path / "calls").mkdir()
    (tmp_path / "emdb-terms.txt").write_text("Kubernetes, Grafana\n", "utf-16")
    (folder / "emdb-terms.txt").write_text(" Siobhán Ng\r\n\r\nGrafana", "utf-8")
    db.ingest(make_sound(folder / "a.wav", 1))
    assert given == [["Siobhán Ng", "Grafana", "Kubernetes"]]
