"""The server itself: whom it answers, and how it starts and stops."""

import re
import select
import signal
import socket
from pathlib import Path

import httpx
import pytest

from emdb.config import limits
from emdb.errors import InputError
from emdb.serve.web import serve
from tests.serve.servers import client_of, serve_command, serving

ROOT = Path(__file__).parents[2]


def test_other_sites_are_refused(api, url):
    foreign = [
        {"Host": "site.test"},
        {"Host": "localhost.site.test"},
        {"Origin": "http://site.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ]
    for headers in foreign:
        assert api.get("/videos", headers=headers).status_code == 403, headers
        assert api.post("/ingest", json={"path": "none"}, headers=headers).status_code == 403, headers
    assert api.get("/ingest").json()["jobs"] == []

    for headers in ({"Origin": url, "Sec-Fetch-Site": "same-origin"}, {"Host": "localhost:9000"}):
        assert api.get("/videos", headers=headers).json() == []
    linked = api.get(f"{url}/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert linked.status_code == 200
    assert "default-src 'self'" in linked.headers["content-security-policy"]


def test_every_route_refuses_other_sites(ingested, api):
    job_id = api.post("/ingest", json={"path": "none"}).json()["job_id"]
    for path, methods in api.get("/openapi.json").json()["paths"].items():
        address = path.removeprefix("/api").format(video="colours", job_id=job_id, name="a.mp4")
        for method in methods:
            for headers in ({"Host": "site.test"}, {"Origin": "http://site.test"}):
                refused = api.request(method, address, json={"add": ["x"]}, headers=headers)
                assert refused.status_code == 403, (method, path)
    assert [video.tags for video in ingested.videos()] == [()]
    assert len(api.get("/jobs").json()) == 1


def test_no_other_file_is_served(api, url, video):
    assert api.get(f"{url}/static/js/main.js").status_code == 200
    for path in ("/static/..%2Fweb.py", f"/api/videos/{str(video).replace('/', '%2F')}/source", "/docs"):
        assert api.get(url + path).status_code == 404


def test_a_body_must_declare_a_size_within_the_limit(api, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REQUEST_BYTES", 10)
    assert api.post("/sql", json={"query": "SELECT 1"}).status_code == 413
    assert api.post("/sql", content=iter([b"{}"])).status_code == 411


def test_every_route_is_documented(api):
    paths = api.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    manual = (ROOT / "docs/serve.md").read_text("utf-8")
    assert routes == set(re.findall(r"^\| `([A-Z]+ /api/\S+)`", manual, re.MULTILINE))


def test_requests_are_not_reported_to_a_collector_that_the_environment_names(db, monkeypatch, caplog):
    with socket.create_server(("127.0.0.1", 0)) as collector:
        monkeypatch.setenv("FASTAPI_OTEL_AUTO_CONFIGURE", "true")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{collector.getsockname()[1]}")
        with serving(db) as url, client_of(url) as api:
            assert api.get("/videos").json() == []
        connected, _, _ = select.select([collector], [], [], 0)
    assert not connected
    assert "telemetry" not in caplog.text  # FastAPI warns if it tried and no exporter is installed


def test_a_port_in_use_is_named(db):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=rf"port {port}: address already in use.*--port"):
            serve(db, port)


def test_only_a_folder_can_be_watched(db, video):
    with pytest.raises(InputError, match=r"colours\.mp4"):
        serve(db, 0, [video])


def test_the_command_prints_its_address_and_stops_at_ctrl_c(db):
    with serve_command(db) as (process, link):
        assert link.startswith("http://127.0.0.1:")
        assert "<title>emdb</title>" in httpx.get(link, timeout=120, trust_env=False).text
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=120)
    assert process.returncode == 0
    assert "Traceback" not in errors
