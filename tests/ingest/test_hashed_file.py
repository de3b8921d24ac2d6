import shutil

from tests.footage import make_video


def test_a_file_swapped_during_its_job_stores_nothing(db, tmp_path):
    file, others = make_video(tmp_path / "a.mp4"), [make_video(tmp_path / "b.mp4", [("yellow", 5)])]
    [result] = db.ingest(file, only="frames", on_progress=lambda _: others and others.pop().replace(file))
    assert "changed while" in result.error
    assert not db.videos()


def test_a_file_swapped_while_it_waits_for_its_pass_fails(db, tmp_path):
    files = [make_video(tmp_path / f"in/{name}.mp4", [(name, 2)]) for name in ("blue", "cyan", "gray", "red")]
    other = make_video(tmp_path / "other.mp4", [("yellow", 5)])

    def swap(progress):
        if progress.stages != ("preview",) and progress.file_number == 1:
            shutil.copy(other, files[3])

    results = db.ingest(files, only="frames,change", on_progress=swap)
    assert [result.outcome for result in results] == ["ingested"] * 3 + ["failed"]
    assert "changed while" in results[3].error and db.video("red").duration_s == 2
    assert db.ingest(files[3], only="frames")[0].video.duration_s == 5


def test_a_growing_file_is_read_as_far_as_it_goes_and_then_to_its_end(db, tmp_path):
    file = make_video(tmp_path / "a.ts")
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])

    def grow(_progress):
        with file.open("ab") as opened:
            opened.write(whole[file.stat().st_size :])

    assert not db.ingest(file, only="frames", on_progress=grow)[0].error
    assert db.ingest(file, only="frames")[0].video.duration_s == 18
