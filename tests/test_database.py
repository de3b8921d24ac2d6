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
