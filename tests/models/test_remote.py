"""Models on a real Ray cluster of two workers on loopback."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.request import getproxies

import numpy as np
import psutil
import pytest

import emdb
from emdb.config.profiles import Choices, Server
from emdb.errors import ModelError
from emdb.models.runtime.ray_cluster import no_web_requests, start_local
from emdb.models.runtime.remote import models_on_ray
from emdb.models.runtime.usage import metered
from tests.models.echoing import EchoingModels
from tests.models.stand_in import Say, StandIn

os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # read on import: loopback only
ray = pytest.importorskip("ray")
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def address():
    sizes = {"num_cpus": 2, "num_gpus": 0, "_memory": 12 * 2**30, "object_store_memory": 80 * 2**20}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT))  # for the fakes
        start_local(ray, **sizes)
    yield "local"
    ray.shutdown()


def test_rays_own_processes_get_the_closed_proxy_and_listen_on_loopback(address):
    processes = psutil.Process().children(recursive=True)
    [reporter] = [process for process in processes if "dashboard.py" in " ".join(process.cmdline())]
    with no_web_requests():
        assert reporter.environ()["http_proxy"] == os.environ["http_proxy"]
    assert reporter.environ()["RAY_USAGE_STATS_ENABLED"] == "0"
    sockets = [entry for process in processes for entry in process.net_connections()]
    listening = {entry.laddr.ip.removeprefix("::ffff:") for entry in sockets if entry.status == "LISTEN"}
    assert listening == {"127.0.0.1"}


def test_workers_keep_the_users_proxies_and_have_telemetry_off(address):
    def settings():
        import emdb  # noqa: F401

        return getproxies(), os.environ["ORT_DISABLE_TELEMETRY"]

    assert ray.get(ray.remote(settings).remote()) == (getproxies(), "1")


def test_a_process_started_with_the_closed_proxy_reaches_no_server():
    with StandIn() as server:
        command = [sys.executable, "-c", f"import requests; requests.get('{server.url}/models')"]
        assert subprocess.run(command).returncode == 0
        with no_web_requests():
            assert "ProxyError" in subprocess.run(command, capture_output=True, text=True).stderr


def test_batches_are_shared_and_come_back_in_order_though_a_worker_dies(address, tmp_path):
    models, texts = EchoingModels(tmp_path), ["a", "b", "c", "die once", "e"]
    images = [np.zeros((8, 8, 3), np.uint8) for _ in range(3)]
    for place, image in enumerate(images):
        image[place, place] = 255
    with models_on_ray(address, models) as shared, metered() as usage:
        replies = [reply.split("/") for reply in shared.narrator.generate([[text] for text in texts], 7)]
        assert (shared.workers, usage.requests, usage.tokens) == (2, 5, 35)
        assert shared.narrator.generate([["f"]], 7) == [f"narrator/f/{replies[0][2]}"]
        assert shared.answerer.generate([["Why?"]], 7) == ["The scene is empty."]
        assert shared.answerer.generate([], 7) == []
        found = shared.detector.detect(images, ["dot"])
        assert not models.calls
        with pytest.raises(ModelError, match=r"^on a Ray worker: no weights$"):
            shared.narrator.generate([["a"], ["refuse"]], 7)
    assert [text for _, text, _ in replies] == texts and (tmp_path / "died").exists()
    assert len({int(process) for *_, process in replies} - {os.getpid()}) == 2
    assert found == models.detector.detect(images, ["dot"])


def test_a_batch_that_kills_every_worker_fails_in_one_line(address, tmp_path, monkeypatch):
    monkeypatch.setattr("emdb.config.ingest.RAY_RETRIES", 0)
    with (
        models_on_ray(address, EchoingModels(tmp_path)) as shared,
        pytest.raises(ModelError, match=r"^Ray workers kept failing as the narrator .*resume$"),
    ):
        shared.narrator.generate([["always die"]], 7)


def test_names_attributes_other_roles_and_servers_stay_the_drivers(address, tmp_path):
    with StandIn(Say("Served.")) as server:
        models = EchoingModels(tmp_path, Choices("cpu", {"answerer": Server(server.url, "m")}))
        with models_on_ray(address, models) as shared:
            assert shared.name("narrator") == models.name("narrator") and shared.narrator.sees_pictures
            assert shared.embedder is models.embedder
            assert shared.answerer.generate([["Why?"]], 7) == ["Served."]


def test_remember_on_ray_stores_what_it_stores_here(address, ingested, video, tmp_path):
    elsewhere = emdb.open(tmp_path / "ray-db")
    elsewhere.ingest(video)
    elsewhere._models.calls.clear()
    outlines = elsewhere.remember(ray=address)
    assert not elsewhere._models.calls["narrator"]
    assert outlines == ingested.remember()
    for rows in ("SELECT start_s, narrative, object_counts FROM memories ORDER BY ALL", "FROM tracks"):
        assert elsewhere.sql(rows) == ingested.sql(rows)


def test_importing_needs_no_ray():
    script = "import sys; sys.modules['ray'] = None; import emdb.models.runtime.remote"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
