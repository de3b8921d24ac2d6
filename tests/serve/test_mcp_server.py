import base64
import io
import json
import re
import sys
from pathlib import Path

import anyio
import av
import numpy as np
from mcp import Client, StdioServerParameters
from PIL import Image

from emdb.config.serve import MCP_FRAMES, MCP_RESULT_CHARS, MCP_ROWS
from emdb.schemas.footage import Picture
from emdb.serve.mcp_results import fit_answer
from emdb.serve.mcp_server import create_server
from emdb.store.sql.views import VIEWS
from tests.fakes import colour_of

CLAUDE_DESKTOP_LIMIT_BYTES = 1_000_000


def emdb_mcp(db):
    """The `emdb mcp` command on fake models, for the client to start as a subprocess."""
    arguments = ["-m", "tests.fake_cli", "mcp", "--db", str(db.path)]
    return StdioServerParameters(command=sys.executable, args=arguments, cwd=Path(__file__).parents[2])


def images_in(result):
    blocks = [block for block in result.content if block.type == "image"]
    return [Image.open(io.BytesIO(base64.b64decode(block.data))) for block in blocks]


def size_bytes(result):
    return len(json.dumps(result.model_dump(mode="json", by_alias=True)))


def write_noise_video(path):
    """Two seconds of full HD noise, which JPEG compresses worse than any footage."""
    random = np.random.default_rng(0)
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=4, options={"qmax": "3"})
        stream.width, stream.height = 1920, 1080
        for _ in range(8):
            pixels = random.integers(0, 256, (540, 960, 3), np.uint8).repeat(2, 0).repeat(2, 1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return path


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return json.loads(result.content[0].text)


def test_the_sdk_client_calls_each_tool_over_stdio(ingested):
    steps = []

    async def note_step(progress, total, message):
        steps.append(message)

    async def session():
        async with Client(emdb_mcp(ingested)) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {
                *("videos", "search", "ask", "extract", "sql"),
                *("outline", "occurrences", "read", "look", "recall"),
            }

            assert [video["video_id"] for video in await call(client, "videos")] == ["colours"]
            (moment,) = await call(client, "search", text="blue", k=1)
            assert moment["time_s"] >= 12
            assert await call(client, "sql", query="SELECT count(*) AS n FROM frames") == [{"n": 18}]

            question = {"question": "Which colour is shown?", "options": ["blue", "red"], "end_s": "0:05"}
            answer = await client.call_tool("ask", question, progress_callback=note_step)
            assert json.loads(answer.content[0].text)["choice"] == "B"
            assert "plan" in steps

            looked = await client.call_tool("look", {"video": "colours", "start_s": 8, "end_s": 8})
            (image,) = images_in(looked)
            assert colour_of(np.asarray(image)) == "green"

    anyio.run(session)


def test_the_tools_that_read_a_video(subtitled):
    async def session():
        async with Client(create_server(subtitled)) as client:

            async def parts(tool, **arguments):
                result = await client.call_tool(tool, {"video": "colours", **arguments})
                assert not result.is_error, result.content
                return result.content

            assert "0:18 long" in (await parts("outline"))[0].text
            assert "[0:06-0:12]" in (await parts("occurrences", text="green"))[0].text
            assert "the kettle" in (await parts("read", start_s="0:05"))[0].text
            assert "blue" in (await parts("recall", start_s=13))[0].text
            image = (await parts("look", start_s=7, end_s=8, limit=1, closer=True))[-1]
            assert colour_of(np.asarray(Image.open(io.BytesIO(base64.b64decode(image.data))))) == "green"

    anyio.run(session)


def test_the_tools_describe_themselves_truly(db):
    tools = {tool.name: tool for tool in anyio.run(create_server(db).list_tools)}
    assert [name for name, tool in tools.items() if not tool.annotations.read_only_hint] == [
        "ask",
        "extract",
        "recall",
    ]
    listed = re.findall(r"(\w+)\(([^)]*)\)", tools["sql"].description)
    assert {view: re.findall(r"\w+", columns) for view, columns in listed if view != "search"} == {
        view: db.sql(f"FROM {view}").column_names for view in VIEWS
    }


def test_failures_are_tool_errors_and_results_are_bounded(ingested):
    async def session():
        async with Client(create_server(ingested)) as client:
            for tool, arguments, cause in [
                ("search", {"text": "red", "video": "nothing"}, "no video 'nothing'"),
                ("ask", {"question": "What?", "start_s": "soon"}, "is not a time"),
                ("sql", {"query": "DROP VIEW videos"}, "SELECT"),
                ("look", {"video": "colours", "start_s": 99}, "outside"),
                ("look", {"video": "colours", "limit": 99}, "limit"),
            ]:
                result = await client.call_tool(tool, arguments)
                assert result.is_error
                assert cause in result.content[0].text

            rows, note = (await client.call_tool("sql", {"query": "FROM range(9999)"})).content
            assert len(json.loads(rows.text)) == MCP_ROWS
            assert "of 9999 rows" in note.text
            wide = f"SELECT repeat('x', {MCP_RESULT_CHARS // 3}) AS x FROM range(9)"
            assert len(await call(client, "sql", query=wide)) == 2

    anyio.run(session)


def test_close_looks_at_detailed_footage_fit_in_claude_desktop(db, tmp_path):
    db.ingest(write_noise_video(tmp_path / "noise.mp4"))

    async def session():
        async with Client(emdb_mcp(db)) as client:
            return [
                await client.call_tool("look", {"video": "noise", "closer": True, "limit": limit})
                for limit in (1, MCP_FRAMES)
            ]

    single, several = anyio.run(session)
    assert [image.size for image in images_in(single)] == [(1280, 720)]
    assert len(images_in(several)) == MCP_FRAMES
    assert all(640 <= image.width <= 1280 for image in images_in(several))
    assert max(size_bytes(single), size_bytes(several)) < CLAUDE_DESKTOP_LIMIT_BYTES


def test_long_text_beside_pictures_and_long_errors_fit_too(ingested, monkeypatch):
    noise = np.random.default_rng(0).integers(0, 256, (720, 1280, 3), np.uint8)
    Image.fromarray(noise).save(jpeg := io.BytesIO(), "JPEG")
    parts = ["🎬" * 200_000, Picture("hash", 0.0, jpeg.getvalue())] * 3
    monkeypatch.setattr(ingested, "use_tool", lambda *_: parts)

    async def session():
        async with Client(create_server(ingested)) as client:
            return (
                await client.call_tool("look", {"video": "colours"}),
                await client.call_tool("sql", {"query": "SELECT error(repeat('x', 2000000))"}),
            )

    looked, failed = anyio.run(session)
    assert "Truncated" in looked.content[0].text
    assert len(images_in(looked)) == 3
    assert failed.is_error
    assert max(size_bytes(looked), size_bytes(failed)) < CLAUDE_DESKTOP_LIMIT_BYTES


def test_an_answer_with_too_much_evidence_stays_valid_json():
    evidence = [{"speech": "x" * (MCP_RESULT_CHARS // 3)}] * 9
    text, note = fit_answer({"text": "Blue.", "evidence": evidence})
    assert json.loads(text) == {"text": "Blue.", "evidence": evidence[:2]}
    assert "2 of 9" in note
