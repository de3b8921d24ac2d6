"""The web server: the page and the JSON API, on loopback."""

import os
import socket
import sys
import threading
from collections.abc import AsyncIterator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from mimetypes import add_type
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from emdb.config.serve import ANSWER_THREADS, SHUTDOWN_GRACE_S
from emdb.database import Database
from emdb.errors import EmdbError, InputError, MediaError
from emdb.serve.copies import PlayableCopies
from emdb.serve.guard import Guard
from emdb.serve.jobs.runner import Jobs, absolute
from emdb.serve.login import Login
from emdb.serve.responses import error_response
from emdb.serve.routes.extraction import extraction_routes
from emdb.serve.routes.jobs import ingest_routes, job_routes
from emdb.serve.routes.library import library_routes
from emdb.serve.routes.login import login_routes
from emdb.serve.routes.pieces import piece_routes
from emdb.serve.routes.queries import query_routes
from emdb.serve.routes.videos import video_routes
from emdb.serve.token_file import load_token, token_path
from emdb.store.disk.scratch import clear_scratch

_HOST = "127.0.0.1"
_STATIC = Path(__file__).parent / "static"


def serve(db: Database, port: int, watch: Sequence[Path] = ()) -> None:
    """Serve until interrupted, and ingest what arrives in the watched folders. Port 0 takes any free one."""
    try:
        listener = socket.create_server((_HOST, port))
    except OverflowError as error:
        raise InputError(f"{port} is not a port; choose one from 0 to 65535") from error
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot listen on port {port}: {cause}; choose another with --port") from error
    with listener, suppress(KeyboardInterrupt):
        link = f"http://{_HOST}:{listener.getsockname()[1]}/#token="

        def print_next_link(link_token: str) -> None:
            with suppress(OSError):  # the terminal was closed
                if sys.stdout.isatty():  # a log file must not keep a link that still works
                    print(f"A browser logged in. For another, open {link}{link_token}", flush=True)

        login = Login(load_token(), print_next_link)
        server = create_server(db, login, watch)
        token_source = "EMDB_TOKEN" if os.environ.get("EMDB_TOKEN") else token_path()
        print(link + login.link_token, flush=True)
        print("Open that link to log in; it works once. Ctrl-C stops the server.", file=sys.stderr)
        print(f"The token for scripts is in {token_source}", file=sys.stderr)
        server.run([listener])


def create_server(db: Database, login: Login, watch: Sequence[Path] = ()) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(db, login, watch),
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_GRACE_S,
    )
    return uvicorn.Server(config)


def create_app(db: Database, login: Login, watch: Sequence[Path] = ()) -> FastAPI:
    jobs, copies = Jobs(db), PlayableCopies(db)
    batches = _watched(watch, jobs.closed)
    answering = ThreadPoolExecutor(ANSWER_THREADS, "emdb-ask")

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with suppress(EmdbError):  # the page reports a database that cannot be read
            clear_scratch(db.path, {video.content_hash for video in db.videos()})
        jobs.recover()
        threading.Thread(target=jobs.follow, args=(batches,), name="emdb-watch", daemon=True).start()
        yield
        answering.shutdown(wait=False, cancel_futures=True)
        jobs.close()
        copies.close()

    # FastAPI's own documentation pages load scripts from a CDN, so only the schema is served.
    app = FastAPI(
        title="emdb",
        version=version("emdb"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"auto_configure": False},  # or variables meant for another app could export every URL
    )
    for routes in (
        login_routes(login),
        library_routes(db, jobs),
        video_routes(db, copies),
        piece_routes(db),
        query_routes(db, answering),
        extraction_routes(db, jobs),
        ingest_routes(db, jobs),
        job_routes(jobs),
    ):
        app.include_router(routes, prefix="/api")
    for kind in (EmdbError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _report)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    add_type("text/javascript", ".js")  # Windows' registry may say otherwise, and modules would not load
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_middleware(Guard, login=login)
    return app


def _watched(folders: Sequence[Path], stop: threading.Event) -> Iterable[Sequence[Path]]:
    if not folders:
        return ()
    from emdb.media.finding.watching import settled_files

    return settled_files([absolute(folder) for folder in folders], stop)


async def _report(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = ".".join(part for part in first["loc"][1:] if isinstance(part, str)) or "the JSON body"
        return error_response(400, f"{field}: {first['msg'].removeprefix('Value error, ')}")
    return error_response(400 if isinstance(error, InputError | MediaError) else 503, str(error))
