"""Ingest on a real Ray cluster of two nodes on loopback."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import emdb
from emdb.errors import InputError, ModelError
from emdb.models.runtime.ray_cluster import connected, no_web_requests, worker_shape
from tests.footage import make_video
from tests.ingest.helpers import stored
from tests.ingest.troubled import TroubledModels

os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # read on import: loopback only
ray = pytest.importorskip("ray")
ROOT = Path(__file__).parents[2]
GB = 2**30


@pytest.fixture(scope="module")
def address():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 80 * 2**20}
    with no_web_requests():
        os.environ["PYTHONPATH"] = str(ROOT)  # for the fakes; undone with the rest of the environment
        cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        cluster.add_node(**node)
    ray.init(cluster.address)
    yield cluster.address
    ray.shutdown()
    cluster.shutdown()


@pytest.fixture
def troubled(tmp_path, monkeypatch):
    """Opens a database whose workers meet trouble. Local ingest goes first, since this replaces its fakes."""

    def open_database():
        monkeypatch.setattr("emdb.models.registry.Models", lambda *_: TroubledModels(tmp_path))
        return emdb.open(tmp_path / "ray-db")

    return open_database


def test_rows_equal_local_ones_though_a_worker_dies_and_files_are_bad(
    address, db, long_video, video, troubled, tmp_path
):
    (tmp_path / "notes.mp4").write_text("no video")
    copy = shutil.copy(video, tmp_path / "copy.mp4")
    third = make_video(tmp_path / "third.mp4", [("gray", 3)])
    # Only the driver has this path, as with a folder that the other nodes have not mounted.
    with make_video(tmp_path / "hidden.mp4", [("cyan", 2)]).open("rb") as hidden:
        unshared = tmp_path / "unshared.mp4"
        unshared.symlink_to(f"/proc/self/fd/{os.dup2(hidden.fileno(), 900)}")
    files = [long_video, video, copy, tmp_path / "notes.mp4", third]
    expected = db.ingest(files)
    on_ray = troubled()
    *results, unseen = on_ray.ingest(files, unshared, ray=address)
    os.close(900)
    assert (tmp_path / "died-on-blue").exists()
    assert results == expected
    assert stored(on_ray) == stored(db)
    assert len(list(tmp_path.glob("node-*"))) == 2
    assert unseen.outcome == "failed"
    if sys.platform == "linux":
        assert "Ray node" in unseen.error and str(unshared) in unseen.error


def test_a_video_that_kills_every_worker_fails_alone(address, video, troubled, tmp_path, monkeypatch):
    monkeypatch.setattr("emdb.config.ingest.RAY_RETRIES", 1)
    deadly = make_video(tmp_path / "deadly.mp4", [("magenta", 2)])
    later = make_video(tmp_path / "later.mp4", [("gray", 2)])
    results = troubled().ingest(deadly, video, later, only="frames", ray=address)
    assert [result.outcome for result in results] == ["failed", "ingested", "ingested"]
    assert "deadly.mp4" in results[0].error and "\n" not in results[0].error


def test_a_model_that_a_worker_cannot_load_stops_the_run_in_one_line(address, troubled, tmp_path):
    on_ray = troubled()
    with pytest.raises(ModelError, match=r"^on a Ray worker: no weights for orange$"):
        on_ray.ingest(make_video(tmp_path / "orange.mp4", [("orange", 2)]), only="frames", ray=address)
    assert on_ray.videos() == []


def test_a_killed_driver_resumes(address, db, long_video, tmp_path):
    script = (
        "import os, sys, emdb, emdb.models.registry, tests.fakes;"
        "emdb.models.registry.Models = tests.fakes.FakeModels;"
        "emdb.open(sys.argv[1]).ingest(sys.argv[2], only='frames', ray=sys.argv[3],"
        " on_progress=lambda _: os.kill(os.getpid(), 9))"
    )
    killed = subprocess.run([sys.executable, "-c", script, db.path, long_video, address], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL
    assert db.video("long").status == "partial"
    db.ingest(long_video, only="frames", ray=address)
    local = emdb.open(tmp_path / "local")
    local.ingest(long_video, only="frames")
    assert stored(db) == stored(local)


def test_without_the_extra_the_flag_says_what_to_install(db, video, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"emdb\[ray\]"):
        db.ingest(video, ray="local")


@pytest.mark.parametrize(("given", "is_new"), [("local", True), ("auto", True), ("127.0.0.1:6379", False)])
def test_only_a_cluster_that_emdb_starts_is_kept_from_the_web(monkeypatch, given, is_new):
    before, seen = os.environ.get("http_proxy"), []
    monkeypatch.setenv("RAY_ADDRESS", "local")
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", lambda *_, **__: seen.append(os.environ.get("http_proxy") != before))
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    with connected(given):
        assert seen == [is_new] and os.environ.get("http_proxy") == before


def test_workers_are_one_to_a_gpu_else_as_many_as_fit():
    small, large = {"CPU": 16, "memory": 13 * GB}, {"CPU": 8, "memory": 64 * GB}
    assert worker_shape([large, large, {"memory": GB}]) == ({"num_cpus": 1}, 16)
    assert worker_shape([small]) == ({"num_cpus": 4}, 4)
    assert worker_shape([large, {"CPU": 16, "GPU": 2}]) == ({"num_gpus": 1, "num_cpus": 8}, 2)
