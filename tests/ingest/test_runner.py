import shutil

import pytest

import emdb
from emdb.errors import InputError, ModelError, StoreError
from emdb.store.store import Store
from emdb.store.tables import Tables
from tests.fakes import FakeEmbedder, FakeModels, colour_of
from tests.footage import make_video
from tests.ingest.helpers import column, make_long_video, stored

SUBTITLES = "1\n00:00:01,000 --> 00:00:03,000\nMind the gap\n"


def test_every_stage_covers_the_video(db, long_video):
    progress = []
    [result] = db.ingest(long_video, on_progress=progress.append)
    assert (result.outcome, result.video.status, result.video.duration_s) == ("ingested", "ready", 250)
    assert column(db, "SELECT time_s FROM frames ORDER BY 1") == list(range(250))
    assert column(db, "SELECT time_s FROM frames WHERE change_score > 2 ORDER BY 1") == [100, 140, 230]
    assert {100, 140, 230} <= set(column(db, "SELECT start_s FROM episodes WHERE depth = 0"))
    timeline = Store(db.path).reads.timeline(result.video.content_hash)
    assert list(timeline.ends_s) == [*timeline.times_s[1:], 250]
    assert len(timeline.times_s) <= 125
    assert {100, 140, 230} <= set(column(db, "SELECT time_s FROM detections")) < set(timeline.times_s)
    assert column(db, "SELECT [start_s, end_s] FROM screen_text ORDER BY 1") == [[100, 120], [120, 140]]
    assert column(db, "SELECT sum(end_s - start_s) FROM speech") == [pytest.approx(250, abs=0.5)]
    done_s = [step.done_s for step in progress]
    assert done_s == sorted(done_s) and len(set(done_s)) >= 250


def test_stages_added_one_at_a_time_store_what_one_run_does(db, long_video, tmp_path, fake_models):
    db.ingest(long_video)
    work = fake_models.calls.copy()
    piecemeal = emdb.open(tmp_path / "piecemeal")
    for stage in ("text", "change", "speech", "objects", "frames"):
        assert stage in piecemeal.ingest(long_video, only=stage)[0].video.stages
    assert stored(piecemeal) == stored(db)
    assert fake_models.calls == work + work


def test_a_failure_at_any_write_is_resumed_to_the_same_rows(db, tmp_path, monkeypatch):
    video = make_long_video(tmp_path / "two-chunks.mp4", (("red", 115), ("yellow", 15)))
    db.ingest(video)
    crashing = emdb.open(tmp_path / "crashing")
    writes = []

    def failing(write):
        def wrapper(self, table, *args):
            writes.append(table)
            if len(writes) == allowed + 1:
                raise KeyboardInterrupt
            return write(self, table, *args)

        return wrapper

    for name in ("append", "replace"):
        monkeypatch.setattr(Tables, name, failing(getattr(Tables, name)))
    # Each run gets one write further than the last, or commits and starts counting again.
    allowed, crashes, marks = 0, 0, None
    while True:
        writes.clear()
        try:
            crashing.ingest(video)
            break
        except KeyboardInterrupt:
            crashes += 1
        last, marks = marks, [record.marks_s for record in Store(crashing.path).ledger.records()]
        allowed = allowed + 1 if marks == last else 1
    assert crashes > 15
    assert stored(crashing) == stored(db)


def test_stages_at_different_marks_resume_without_redoing_work(db, long_video, tmp_path, fake_models):
    def stop(progress):
        if progress.done_s > 130:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        db.ingest(long_video, only="frames,speech", on_progress=stop)
    assert db.video("long").status == "partial"
    fake_models.calls.clear()
    db.ingest(long_video)
    assert fake_models.calls["embedder"] == sum(
        Store(db.path).reads.timeline(db.video("long").content_hash).times_s >= 120
    )
    undisturbed = emdb.open(tmp_path / "undisturbed")
    undisturbed.ingest(long_video)
    assert stored(db) == stored(undisturbed)


def test_subtitles_come_before_the_transcriber_and_bad_ones_leave_a_warning(db, tmp_path, fake_models):
    make_video(tmp_path / "in/good.mp4", sound=True).with_suffix(".srt").write_text(SUBTITLES)
    db.ingest(tmp_path / "in")
    assert db.sql("SELECT text, origin FROM speech").to_pylist() == [
        {"text": "Mind the gap", "origin": "sidecar"}
    ]
    assert not fake_models.calls["transcriber"]
    make_video(tmp_path / "in/bad.mp4", [("red", 3)], sound=True).with_suffix(".srt").write_text(
        "not subtitles"
    )
    bad, _ = db.ingest(tmp_path / "in")
    [warning] = bad.video.warnings
    assert "bad.srt" in warning.message and "mend or remove it" in warning.message
    assert column(db, "SELECT origin FROM speech WHERE video_id = 'bad'") == ["whisper"]


def test_a_cut_off_file_keeps_what_can_be_read_and_says_so_once(db, tmp_path):
    video = make_video(tmp_path / "cut.mp4", container_options={"movflags": "faststart"})
    video.write_bytes(video.read_bytes()[:-1500])
    db.ingest(video, only="frames")
    [result] = db.ingest(video)
    assert [warning.kind for warning in result.video.warnings] == ["cut_off"]
    assert 0 < result.video.duration_s < 18


def test_each_problem_is_logged_once_and_before_the_next_file_is_read(db, video, tmp_path, logged):
    (tmp_path / "notes.mp4").write_text("no video")
    cut = make_video(tmp_path / "cut.mp4", container_options={"movflags": "faststart"})
    cut.write_bytes(cut.read_bytes()[:-1500])
    files = [tmp_path / "notes.mp4", cut, shutil.copy(cut, tmp_path / "copy.mp4"), video]
    so_far = {}
    db.ingest(files, only="frames", on_progress=lambda now: so_far.setdefault(now.path, len(logged)))
    assert so_far == {str(cut): 1, str(video): 2}
    refusal, warning = logged
    assert "notes.mp4" in refusal and warning.startswith(f"{cut}: ") and "cut off" in warning
    db.ingest(files, only="frames")
    assert logged == [refusal, warning] * 2


def test_bad_files_fail_alone(db, video, tmp_path, monkeypatch):
    embed = FakeEmbedder.embed_images
    monkeypatch.setattr(
        FakeEmbedder,
        "embed_images",
        lambda self, images: 1 / 0 if colour_of(images[0]) == "cyan" else embed(self, images),
    )
    odd = make_video(tmp_path / "odd.mp4", [("cyan", 2)])
    (tmp_path / "notes.mp4").write_text("no video")
    results = db.ingest(tmp_path / "notes.mp4", tmp_path / "missing.mp4", odd, video)
    assert [result.outcome for result in results] == ["failed", "failed", "failed", "ingested"]
    assert all(result.path in result.error for result in results[:3])
    assert [video.video_id for video in db.videos()] == ["colours"]


@pytest.mark.parametrize("role", ["detector", "transcriber"])
def test_a_model_that_cannot_be_had_changes_nothing(ingested, long_video, monkeypatch, role):
    def refuse(self):
        raise ModelError("cannot download it")

    before = stored(ingested)
    monkeypatch.setattr(FakeModels, role, property(refuse))
    with pytest.raises(ModelError, match="cannot download"):
        ingested.ingest(long_video)
    assert stored(ingested) == before


def test_another_embedder_is_refused_before_any_work(ingested, long_video, fake_models):
    fake_models.calls.clear()
    with pytest.raises(StoreError, match="someone/else"):
        emdb.open(ingested.path, roles={"embedder": "someone/else"}).ingest(long_video)
    assert not fake_models.calls


def test_stages_that_the_profile_lacks_are_passed_over_unless_named(fake_models, video, tmp_path):
    db = emdb.open(tmp_path / "paper", profile="paper")
    assert db.ingest(video)[0].video.stages == ("frames", "change", "objects")
    with pytest.raises(ModelError, match="speech stage needs"):
        db.ingest(video, only="frames,speech")


def test_wrong_stages_and_empty_folders_are_refused_before_the_database_is_made(db, video, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no videos found"):
        db.ingest(tmp_path / "empty")
    with pytest.raises(InputError, match="no stage 'sound'"):
        db.ingest(video, skip="text, sound")
    with pytest.raises(InputError, match="no stage is left"):
        db.ingest(video, only=["text"], skip="text")
    assert not db.path.exists()
