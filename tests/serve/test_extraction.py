import json
import threading
import time

import anyio
import pytest
from mcp import Client

from emdb.serve.mcp_server import create_server
from tests.scripted_rows import add_talk, scripted
from tests.serve.servers import client_of, serving

ROW = {"task": "book the hall", "owner": "Kim"}
ASKED = {"fields": "task, owner"}


@pytest.fixture
def script(db, tmp_path, monkeypatch):
    add_talk(db, tmp_path, "monday", ["Kim: I will book the hall."])
    script = scripted(monkeypatch)
    script.rows["hall"] = [ROW]
    return script


def finished(api, job_id):
    while (job := api.get(f"/jobs/{job_id}").json())["status"] != "finished":
        time.sleep(0.05)
    return job


def test_an_extraction_is_a_job_whose_rows_can_be_read(script, api):
    job = api.post("/extract", json={**ASKED, "video": "mon", "save": "actions"}).json()
    assert (job["kind"], job["path"], job["video_id"]) == ("extract", "task, owner", "monday")
    assert finished(api, job["job_id"])["error"] is None
    [row] = api.get(f"/extract/{job['job_id']}").json()["rows"]
    assert ROW.items() <= row.items()
    assert "monday,0.0,4.0,book the hall,Kim," in api.get(f"/extract/{job['job_id']}?format=csv").text
    assert api.post("/sql", json={"query": "FROM actions"}).json()["rows"] == [row]
    assert api.get("/extract/999").status_code == 404


def test_bad_input_is_refused_before_a_job_is_made(script, api, tmp_path):
    (file := tmp_path / "schema.json").write_text('{"task": "string"}')
    bad = [{"video": "nothing"}, {"save": "videos"}, {"since": "lately"}, {"fields": "a, a"}]
    for body in [*(ASKED | change for change in bad), {}, {"schema": str(file)}]:
        assert api.post("/extract", json=body).status_code == 400, body
    assert api.get("/jobs").json() == []


def test_the_next_server_resumes_an_extraction(db, script):
    reached, release = threading.Event(), threading.Event()
    script.before_reply = lambda _: reached.set() or (release.wait() and None)
    with serving(db) as url, client_of(url) as api:
        job_id = api.post("/extract", json=ASKED).json()["job_id"]
        reached.wait()
        assert api.get(f"/extract/{job_id}").json()["rows"] == []
    release.set()
    with serving(db) as url, client_of(url) as api:
        assert not finished(api, job_id)["stopped"]
        assert api.get(f"/extract/{job_id}").json()["row_count"] == len(script.windows) == 1


def test_an_assistant_extracts_and_queries_the_view(db, script):
    async def session():
        async with Client(create_server(db)) as client:
            rows = await client.call_tool("extract", {**ASKED, "save": "actions"})
            assert ROW.items() <= json.loads(rows.content[0].text)[0].items()
            assert (await client.call_tool("sql", {"query": "FROM actions"})).content == rows.content
            refused = await client.call_tool("extract", {"fields": "quote"})
            assert refused.is_error and "another name" in refused.content[0].text

    anyio.run(session)
