"""Ask, search and SQL."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Callable, Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import Base64Bytes, BaseModel
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from emdb.config.serve import WEB_SQL_ROWS
from emdb.database import Database
from emdb.errors import EmdbError, InputError, MediaError
from emdb.schemas.results import Answer, Moment
from emdb.serve.arguments import Seconds
from emdb.serve.responses import JsonResponse
from emdb.store.disk.scratch import scratch_folder
from emdb.text.serialise import column_names, csv_chunks, plain, rows_of


class Filters(BaseModel, extra="forbid"):
    video: str | list[str] | None = None
    folder: str | None = None
    tag: str | list[str] | None = None
    since: str | None = None
    until: str | None = None


class Ask(Filters, allow_inf_nan=False):
    question: str
    options: list[str] = []
    start_s: Seconds | None = None
    end_s: Seconds | None = None
    after: Answer | None = None
    at_s: Seconds | None = None
    effort: str | None = None
    preset: str = "default"
    stream: bool = False
    early_evidence: bool = False  # in the stream


class Search(Filters):
    speaker: str | None = None
    text: str | None = None
    image: Base64Bytes | None = None
    k: int = 10


class Sql(BaseModel, extra="forbid"):
    query: str
    format: Literal["json", "csv"] = "json"


class _Abandoned(BaseException):
    """Aborts an answer whose client has disconnected. Not an `Exception`, so no error handler catches it."""


def query_routes(db: Database, answering: Executor) -> APIRouter:
    routes = APIRouter()

    @routes.post("/ask", response_model=Answer)
    async def ask(body: Ask) -> Response:
        """Answer about one video or all. With `stream`, JSON lines that end with the `answer`."""
        asked = {name: value for name, value in body if name not in ("stream", "early_evidence")}
        answer = partial(db.ask, **asked)
        if body.stream:
            kinds = ("step", "text", "evidence") if body.early_evidence else ("step", "text")
            return StreamingResponse(_answer_lines(answer, kinds, answering), media_type="application/jsonl")
        return JsonResponse(await asyncio.wrap_future(answering.submit(answer)))

    @routes.post("/search", response_model=list[Moment])
    def search(body: Search) -> Response:
        """The `k` moments that best match words, a picture or both, in one video or all."""
        if body.image is None:
            return JsonResponse(db.search(**dict(body)))
        with scratch_folder(db.path) as folder:
            file = folder / "picture"
            file.write_bytes(body.image)
            try:
                return JsonResponse(db.search(**{**dict(body), "image": file}))
            except MediaError as error:
                raise InputError(str(error).replace(str(file), "the picture")) from error

    @routes.post("/sql")
    def sql(body: Sql) -> Response:
        """Run one SELECT. `rows` holds the first of its `row_count` rows; CSV holds them all."""
        if body.format == "csv":
            return CsvResponse(db.sql_batches(body.query))
        table = db.sql(body.query)
        rows = rows_of(table.slice(0, WEB_SQL_ROWS))
        return JsonResponse({"columns": column_names(table), "rows": rows, "row_count": table.num_rows})

    return routes


class CsvResponse(StreamingResponse):
    """An invalid query raises before any header is sent, and a client's disconnect stops the query."""

    def __init__(self, batches: Generator[Any, None, None]) -> None:
        self._batches = batches
        chunks = csv_chunks(batches)
        # Without the byte order mark, Excel reads the file in the machine's legacy encoding.
        super().__init__(chain(["\ufeff" + next(chunks)], chunks), media_type="text/csv")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._batches):
            await super().__call__(scope, receive, send)


async def _answer_lines(
    answer: Callable[..., Answer], kinds: Sequence[str], answering: Executor
) -> AsyncIterator[str]:
    loop = asyncio.get_running_loop()
    events: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
    abandoned = threading.Event()

    def report(kind: str, value: Any) -> None:
        if abandoned.is_set():
            raise _Abandoned
        loop.call_soon_threadsafe(events.put_nowait, {kind: value})

    work = partial(answer, **{f"on_{kind}": partial(report, kind) for kind in kinds})
    result = loop.run_in_executor(answering, work)
    result.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield _line(event)
        yield _line({"answer": result.result()})
    except EmdbError as error:
        yield _line({"error": str(error)})
    finally:
        abandoned.set()
        result.cancel()


def _line(event: dict[str, Any]) -> str:
    return json.dumps(plain(event)) + "\n"
