import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

import emdb


@pytest.mark.parametrize(("gpus", "said"), [(0, "sees no GPU"), (1, "sees the GPU")])
def test_doctor_says_whether_faiss_sees_the_gpu(db, monkeypatch, gpus, said):
    monkeypatch.setattr("emdb.models.doctor.check_models", lambda _: [])
    monkeypatch.setattr("faiss.get_num_gpus", lambda: gpus)
    assert said in {check.name: check.detail for check in db.doctor()}["faiss"]


def test_an_upload_follows_the_folder_of_its_database(db, video, tmp_path):
    upload = db.path / ".uploads" / "a1" / "colours.mp4"
    upload.parent.mkdir(parents=True)
    db.ingest(video.rename(upload), only="frames")
    copy = emdb.open(shutil.copytree(db.path, tmp_path / "copy"))
    copy.forget("colours")
    assert upload.exists() and not any((copy.path / ".uploads").iterdir())

    moved = emdb.open(db.path.rename(tmp_path / "moved"))
    assert moved.source("colours") == moved.path / upload.relative_to(db.path)
    assert moved.clip("colours", 0, 1, tmp_path / "clip.mp4").exists()
