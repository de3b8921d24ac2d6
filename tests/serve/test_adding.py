import os
import shutil
import time
from pathlib import Path

from filelock import FileLock

from emdb.config import limits
from emdb.serve.jobs.journal import Job, Journal
from tests.footage import make_video
from tests.serve.servers import client_of, serving

SUBTITLES = b"1\n00:00:01,000 --> 00:00:03,000\nthe kettle boils\n"


def finished(api, job_id):
    while True:
        for job in api.get("/ingest").json()["jobs"]:
            if (job["job_id"], job["status"]) == (job_id, "finished"):
                return job
        time.sleep(0.05)


def results_of(api, response):
    assert response.is_success, response.text
    return finished(api, response.json()["job_id"])["results"]


def copies_in(db):
    return [path for path in (db.path / ".uploads").rglob("*") if path.is_file()]


def test_a_folder_is_added_by_path_and_each_failure_is_named(db, api, video):
    folder = video.parent / "films"
    folder.mkdir()
    video.rename(folder / video.name)
    (folder / "notes.mp4").write_text("not a video")
    added, refused = results_of(api, api.post("/ingest", json={"path": str(folder)}))
    assert (added["outcome"], added["video"]["status"]) == ("ingested", "ready")
    assert refused["outcome"] == "failed"
    assert "notes.mp4" in refused["error"]

    (folder / "none").mkdir()
    (empty,) = results_of(api, api.post("/ingest", json={"path": str(folder / "none")}))
    assert "no videos found" in empty["error"]
    assert not copies_in(db)


def test_only_an_upload_that_a_video_needs_is_kept(db, api, video):
    (junk,) = results_of(api, api.put("/ingest/notes.mp4", content=b"not a video"))
    (first,) = results_of(api, api.put("/ingest/Été 1.mp4", content=video.read_bytes()))
    (again,) = results_of(api, api.put("/ingest/again.mp4", content=video.read_bytes()))
    assert [result["outcome"] for result in (junk, first, again)] == ["failed", "ingested", "duplicate"]
    assert copies_in(db) == [Path(first["video"]["path"])]
    assert api.get("/videos/été-1/source").content == video.read_bytes()
    db.forget("été-1")
    assert not copies_in(db)
    assert video.exists()


def test_a_file_name_that_is_not_utf_8_is_listed(api, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9.mp4")
    odd.write_text("not a video")
    (refused,) = results_of(api, api.post("/ingest", json={"path": str(tmp_path)}))
    assert refused["path"] == str(odd)


def test_a_job_finishes_though_its_upload_is_forgotten_meanwhile(db, api, video, monkeypatch, logged):
    monkeypatch.setattr("emdb.store.search.LibrarySearch.refresh_index", lambda _: db.forget("colours"))
    (result,) = results_of(api, api.put("/ingest/colours.mp4", content=video.read_bytes()))
    assert (result["outcome"], result["video"]) == ("ingested", None)
    assert not logged and not copies_in(db)


def test_a_job_finishes_though_tidying_up_fails(api, monkeypatch, logged):
    monkeypatch.setattr("emdb.serve.jobs.runner.delete_if_unused", lambda *_: 1 / 0)
    (result,) = results_of(api, api.put("/ingest/notes.mp4", content=b"not a video"))
    assert result["outcome"] == "failed" and "tidying up" in logged[-1]


def test_an_upload_past_the_limit_or_without_a_usable_name_is_refused(db, api, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 10)
    too_large = api.put("/ingest/a.mp4", content=b"x" * 11)
    assert too_large.status_code == 413
    assert "by its path" in too_large.json()["error"]
    for name in ("%2E%2E", "a%00.mp4", "é" * 200):
        assert "cannot name a file" in api.put(f"/ingest/{name}", content=b"x").json()["error"]
    assert api.put("/ingest/..%2Fa.mp4", content=b"x").status_code == 404
    assert not db.path.exists()


def test_subtitles_come_with_an_upload_or_after_it(db, api, video):
    sized = {"subtitle_bytes": len(SUBTITLES)}
    results_of(api, api.put("/ingest/talk.mp4", params=sized, content=SUBTITLES + video.read_bytes()))
    assert api.get("/videos/talk/source").content == video.read_bytes()
    assert api.get("/videos/talk/transcript").text == "[0:01] the kettle boils\n"

    mended = SUBTITLES.replace(b"boils", b"sings loudly")
    (result,) = results_of(api, api.put("/videos/talk/subtitles", content=mended))
    assert (result["outcome"], db.speech("talk")[0].text) == ("updated", "the kettle sings loudly")
    refusal = api.put("/videos/talk/subtitles", content=b"a shopping list")
    assert refusal.json()["error"].startswith("the file is not valid subtitles")
    assert Path(db.video("talk").path).with_suffix(".srt").read_bytes() == mended
    assert api.delete("/videos/talk").is_success and not copies_in(db)

    db.ingest(video, only="frames")
    assert (
        str(video.with_suffix(".srt")) in api.put("/videos/colours/subtitles", content=mended).json()["error"]
    )
    assert not video.with_suffix(".srt").exists()


def test_subtitles_that_come_while_their_video_is_read_are_read_too(db, api, video, paused_ingest):
    first = api.put("/ingest/talk.mp4", content=video.read_bytes())
    paused_ingest.reached.wait()
    while not db.videos():
        time.sleep(0.05)
    second = api.put("/videos/talk/subtitles", content=SUBTITLES)
    paused_ingest.release.set()
    assert second.json()["job_id"] > first.json()["job_id"]
    assert results_of(api, second)[0]["outcome"] == "updated"
    assert db.speech("talk")[0].text == "the kettle boils"


def test_a_video_removed_while_it_is_read_leaves_no_job_to_resume(db, api, video, paused_ingest):
    api.put("/ingest/talk.mp4", content=video.read_bytes())
    paused_ingest.reached.wait()
    while not db.videos():
        time.sleep(0.05)
    assert api.delete("/videos/talk").is_success
    paused_ingest.release.set()
    later = api.post("/ingest", json={"path": "none"}).json()["job_id"]
    finished(api, later)
    assert [job["job_id"] for job in api.get("/jobs").json()] == [later]
    assert not db.videos() and not copies_in(db)


def test_forgetting_an_overwritten_video_leaves_the_job_of_the_new_one(db, api, tmp_path, paused_ingest):
    file = make_video(tmp_path / "talk.mp4", [("red", 1)])
    db.ingest(file, only="frames")
    added = api.post("/ingest", json={"path": str(make_video(file))})
    paused_ingest.reached.wait()
    assert api.delete("/videos/talk").is_success
    paused_ingest.release.set()
    (result,) = results_of(api, added)
    assert result["outcome"] == "ingested"
    assert [(video.video_id, video.status) for video in db.videos()] == [("talk-2", "ready")]


def test_a_stopped_upload_is_kept_until_it_is_resumed_or_dismissed(db, api, video, paused_ingest):
    running, waiting = (
        api.put(f"/ingest/{name}.mp4", content=video.read_bytes()).json()["job_id"] for name in "ab"
    )
    paused_ingest.reached.wait()
    assert "stop it first" in api.delete(f"/jobs/{running}").json()["error"]
    assert api.post(f"/jobs/{waiting}/stop").json()["status"] == "finished"
    assert api.post(f"/jobs/{running}/stop").json()["status"] == "running"
    paused_ingest.release.set()
    assert finished(api, running)["stopped"]
    assert (db.video("a").status, len(copies_in(db))) == ("partial", 2)

    assert api.delete(f"/jobs/{waiting}").is_success and len(copies_in(db)) == 1
    assert api.get(f"/jobs/{waiting}").status_code == 404
    (result,) = results_of(api, api.post(f"/jobs/{running}/resume"))
    assert (result["outcome"], result["video"]["status"]) == ("ingested", "ready")
    assert api.post("/ingest", json={"path": "none"}).json()["job_id"] > waiting


def test_a_job_goes_on_under_the_next_server(db, video, paused_ingest):
    with serving(db) as url, client_of(url) as api:
        job_id = api.post("/ingest", json={"path": str(video)}).json()["job_id"]
        paused_ingest.reached.wait()
    with serving(db) as url, client_of(url) as api:
        assert api.get(f"/jobs/{job_id}").json()["status"] == "running"
        paused_ingest.release.set()
        job = finished(api, job_id)
    assert (job["stopped"], job["counts"], db.video("colours").status) == (False, {"ingested": 1}, "ready")


def test_a_job_that_keeps_killing_the_server_is_not_resumed(db, video):
    journal = Journal(db.path / ".jobs")
    job_id = journal.add(Job(0, str(video)), [video])
    for _ in range(2):
        journal.start(job_id)
    with serving(db) as url, client_of(url) as api:
        assert "died 2 times" in finished(api, job_id)["error"]
        assert not db.videos()
        assert results_of(api, api.post(f"/jobs/{job_id}/resume"))[0]["outcome"] == "ingested"


def test_an_orphaned_upload_is_offered_and_an_incomplete_upload_is_deleted(db, video):
    for name in ("whole", "broken", "arriving"):
        (db.path / ".uploads" / name).mkdir(parents=True)
        shutil.copy(video, db.path / ".uploads" / name)
    (db.path / ".uploads/broken/.copying").touch()
    with FileLock(db.path / ".uploads/arriving/.copying"), serving(db) as url, client_of(url) as api:
        (job,) = api.get("/jobs").json()
    assert job["stopped"] and Path(job["path"]).parent.name == "whole"
    assert {path.parent.name for path in copies_in(db)} == {"whole", "arriving"}


def test_a_damaged_list_of_jobs_is_set_aside(db, api):
    (db.path / ".jobs").mkdir(parents=True)
    (db.path / ".jobs/journal.sqlite").write_bytes(b"x" * 5000)
    assert "set aside" in api.get("/jobs").json()["error"]
    assert api.get("/jobs").json() == []


def test_failed_jobs_are_listed_for_longer_than_successful_jobs(api, video, monkeypatch):
    monkeypatch.setattr("emdb.serve.jobs.journal.FINISHED_JOBS_KEPT", 1)
    for path in ("none", video, video, video):
        results_of(api, api.post("/ingest", json={"path": str(path)}))
    assert [job["job_id"] for job in api.get("/jobs").json()] == [1, 3, 4]


def test_the_files_of_a_watched_folder_become_jobs(db, video, tmp_path):
    folder = tmp_path / "camera"
    db.ingest(make_video(folder / "old.mp4", [("red", 2)]))
    db.ingest(make_video(folder / "forgotten.mp4", [("cyan", 2)]), only="frames")
    db.forget("forgotten")
    with serving(db, watch=[folder]) as url, client_of(url) as api:
        shutil.copy(video, folder)
        while not (jobs := [job for job in api.get("/jobs").json() if job["status"] == "finished"]):
            time.sleep(0.05)
    assert [(job["source"], job["counts"]["ingested"]) for job in jobs] == [("watch", 1)]
    assert {video.video_id: video.status for video in db.videos()} == {"colours": "ready", "old": "ready"}
