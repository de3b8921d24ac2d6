import base64
import io
import json
import os

import av
import numpy as np
from PIL import Image

from emdb.config import limits
from emdb.config.serve import WEB_SQL_ROWS
from emdb.store.ledger import Ledger
from emdb.store.store import Store
from emdb.text.serialise import plain
from tests.fakes import colour_of
from tests.store.rows import add_video

RED = {"video": "colours", "question": "What happens in the red scene?"}


def test_reads_agree_with_python(subtitled, api):
    assert api.get("/videos").json() == plain(subtitled.videos())
    found = api.post("/search", json={"text": "blue", "video": "col", "k": 2}).json()
    assert found == plain(subtitled.search("blue", video="colours", k=2))

    frame = api.get("/videos/colours/frame", params={"time_s": "0:08"})
    assert colour_of(np.asarray(Image.open(io.BytesIO(frame.content)))) == "green"
    seen_s = subtitled.sql("SELECT min(time_s) AS t FROM detections")["t"][0].as_py()
    detections = api.get("/videos/colours/detections", params={"time_s": seen_s}).json()
    assert [detection["label"] for detection in detections] == ["square"]

    timeline = api.get("/videos/colours/timeline").json()
    cuts = sorted(timeline["change"], key=lambda point: -point["change_score"])[:2]
    assert {cut["time_s"] for cut in cuts} == {6, 12}
    assert [episode["start_s"] for episode in timeline["episodes"] if not episode["depth"]] == [0, 6, 12]
    assert timeline["speech"] == [
        {"start_s": 7, "end_s": 9, "text": "the kettle & x < y boils", "speaker": None}
    ]


def test_a_long_timeline_is_thinned_and_keeps_its_cuts(ingested, api, monkeypatch):
    whole = api.get("/videos/colours/timeline").json()["change"]
    monkeypatch.setattr("emdb.serve.timeline.TIMELINE_POINTS", 4)
    thinned = api.get("/videos/colours/timeline").json()["change"]
    assert len(thinned) == 4
    assert max(point["change_score"] for point in thinned) == max(point["change_score"] for point in whole)


def test_a_timeline_reads_only_its_own_video(ingested, api, monkeypatch):
    alone = api.get("/videos/colours/timeline").json()
    add_video(Store(ingested.path), "other", chunks=1)
    read, hashes = Ledger.committed_of, set()

    def noted(*args):
        rows = read(*args)
        hashes.update(rows["content_hash"].to_pylist())
        return rows

    monkeypatch.setattr(Ledger, "committed_of", noted)
    assert api.get("/videos/colours/timeline").json() == alone
    assert hashes == {ingested.video("colours").content_hash}


def test_ask_takes_options_and_a_window(ingested, api):
    question = {"question": "Which colour is shown?", "options": ["red", "blue"], "start_s": "0:13"}
    answer = api.post("/ask", json=question).json()
    assert answer["choice"] == "B"
    assert answer["evidence"][0]["video_id"] == "colours"
    assert answer["evidence"][0]["end_s"] > 13


def test_an_answer_streams_and_blocks_nothing(ingested, api, paused_answer):
    with api.stream("POST", "/ask", json={**RED, "stream": True}) as response:
        lines = map(json.loads, response.iter_lines())
        assert next(lines)["step"]["name"] == "plan"
        assert next(event for event in lines if "text" in event) == {"text": "Well"}

        assert api.post("/search", json={"text": "blue"}).json()[0]["time_s"] >= 12
        assert api.get("/videos/colours/source", headers={"Range": "bytes=0-9"}).status_code == 206
        assert not paused_answer.ended.is_set()

        paused_answer.release.set()
        *words, last = lines
    assert "red" in "".join(event.get("text", "") for event in words)
    assert "red" in last["answer"]["answer"]
    assert api.get("/videos/colours/timeline").json()["memories"]


def test_disconnecting_stops_the_answer(ingested, api, paused_answer):
    with api.stream("POST", "/ask", json={**RED, "stream": True}) as response:
        next(line for line in response.iter_lines() if "text" in json.loads(line))
    for _ in range(5):  # a few round trips give the server time to notice the disconnect
        api.get("/videos")
    paused_answer.release.set()
    paused_answer.ended.wait()
    assert not paused_answer.completed


def test_sql_is_bounded_and_read_only(api, video):
    result = api.post("/sql", json={"query": "SELECT range AS n, 'nan'::DOUBLE AS n FROM range(5000)"}).json()
    assert (result["columns"], result["row_count"]) == (["n", "n_1"], 5000)
    assert len(result["rows"]) == WEB_SQL_ROWS
    assert result["rows"][1] == {"n": 1, "n_1": None}
    for query in ("DROP VIEW videos", "SELECT 1; SELECT 2", f"SELECT * FROM read_blob('{video}')"):
        assert api.post("/sql", json={"query": query}).status_code == 400


def test_the_source_is_served_in_ranges_while_it_is_the_ingested_file(ingested, api, video):
    content = video.read_bytes()
    part = api.get("/videos/colours/source", headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, content[10:20])
    assert part.headers["content-range"] == f"bytes 10-19/{len(content)}"

    os.utime(video, (1, 1))
    assert api.get("/videos/colours/source").content == content
    video.write_bytes(b"x" * len(content))
    assert "has changed" in api.get("/videos/colours/source").json()["error"]
    video.unlink()
    gone = api.get("/videos/colours/source")
    assert gone.status_code == 404
    assert "is gone" in gone.json()["error"]
    assert api.get("/videos/colours/frame", params={"time_s": 3}).status_code == 200


def test_a_video_named_like_a_page_is_served_as_video(db, api, video):
    db.ingest(video.rename(video.with_suffix(".html")), only="frames")
    assert api.get("/videos/colours/source").headers["content-type"] == "video/mp4"


def test_a_clip_downloads_and_leaves_no_file(ingested, api, monkeypatch):
    clip = api.get("/videos/colours/clip", params={"start_s": 6, "end_s": "0:08"})
    assert 'filename="colours-6-8.mp4"' in clip.headers["content-disposition"]
    with av.open(io.BytesIO(clip.content)) as container:
        colours = [colour_of(frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]
    assert colours == ["green"] * 10

    assert api.get("/videos/colours/clip", params={"start_s": 8, "end_s": 6}).status_code == 400
    monkeypatch.setattr(limits, "MAX_WEB_CLIP_S", 5)
    assert "emdb clip" in api.get("/videos/colours/clip", params={"start_s": 0, "end_s": 9}).json()["error"]
    assert not list((ingested.path / ".scratch").iterdir())


def test_bad_requests_get_one_line(ingested, api):
    as_json = {"Content-Type": "application/json"}
    endless = api.post("/ask", json=RED).json()
    endless["evidence"][0]["end_s"] = float("inf")
    cases = [
        (api.get("/videos/nothing/timeline"), 404, "no video 'nothing'"),
        (api.get("/videos/colours/frame", params={"time_s": 99}), 404, "no stored frame"),
        (api.get("/videos/colours/frame", params={"time_s": "soon"}), 400, "time_s: 'soon' is not a time"),
        (api.post("/ask", json={}), 400, "question"),
        (api.post("/ask", json={**RED, "end_s": -1}), 400, "end_s"),
        (api.post("/ask", json={**RED, "preset": "best"}), 400, "best"),
        (api.post("/search", json={"text": "red", "limit": 3}), 400, "limit"),
        (api.post("/search", content=b"{", headers=as_json), 400, "JSON"),
        (api.post("/ingest", json={"path": "~a\0", "must_exist": True}), 400, "no file or folder"),
        (api.post("/ask", content=json.dumps({**RED, "after": endless}), headers=as_json), 400, "finite"),
        (api.get("/nothing"), 404, "Not Found"),
    ]
    for response, status, cause in cases:
        assert response.status_code == status
        assert cause in response.json()["error"]
    streamed = api.post("/ask", json={**RED, "video": "nothing", "stream": True})
    assert "no video 'nothing'" in streamed.json()["error"]


def test_a_follow_up_takes_the_answer_as_it_was_sent_and_a_playhead(ingested, api, plans):
    plans["What happens next?"] = ["after", "green"]
    first = api.post("/ask", json={"video": "colours", "question": "When is it green?"}).json()
    asked = {"video": "colours", "question": "What happens next?", "after": first, "effort": "low"}
    assert api.post("/ask", json=asked).json()["answer"] == "The scene is blue."
    asked = {"video": "colours", "question": "What is happening here?", "at_s": "0:02"}
    assert api.post("/ask", json=asked).json()["answer"] == "The scene is red."
    assert api.post("/ask", json={**asked, "effort": "heroic"}).status_code == 400


def test_evidence_streams_before_the_answer_is_written_if_asked_for(ingested, api):
    def kinds(**more):
        events = map(json.loads, api.post("/ask", json={**RED, "stream": True, **more}).iter_lines())
        return [next(iter(event)) for event in events]

    early = kinds(early_evidence=True)
    assert early.index("evidence") < early.index("text")
    assert set(kinds()) == {"step", "text", "answer"}


def test_search_takes_a_picture(ingested, api):
    def by(content):
        return api.post("/search", json={"image": base64.b64encode(content).decode()})

    assert 6 <= by(ingested.frames("colours", 8, 8)[0].jpeg).json()[0]["time_s"] < 12
    assert by(b"words").json()["error"].startswith("the picture is not an image")
    assert api.post("/search", json={}).status_code == 400


def test_csv_holds_every_row_and_keeps_text_as_text(api):
    query = "SELECT range AS n, '=1+1' AS sum FROM range(5000)"
    lines = api.post("/sql", json={"query": query, "format": "csv"}).content.decode("utf-8-sig").splitlines()
    assert (len(lines), lines[0], lines[-1]) == (5001, "n,sum", "4999,'=1+1")
    assert api.post("/sql", json={"query": "SELECT nothing", "format": "csv"}).status_code == 400


def test_a_video_is_tagged_and_only_its_whole_id_removes_it(ingested, api, video):
    api.post("/videos/colours/tags", json={"add": ["b", "a"]})
    assert api.post("/videos/col/tags", json={"remove": ["A"]}).json()["tags"] == ["b"]
    assert api.post("/videos/colours/tags", json={"add": [" "]}).status_code == 400
    assert api.post("/videos/colours/tags", json={"add": ["c"], "remove": [" "]}).status_code == 400
    assert ingested.video("colours").tags == ("b",)
    assert api.delete("/videos/col").status_code == 404
    assert api.delete("/videos/colours").json()["video_id"] == "colours"
    assert not ingested.videos() and video.exists()
