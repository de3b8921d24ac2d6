"""Adding videos."""

from functools import partial
from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from emdb.config import limits
from emdb.database import Database
from emdb.errors import InputError
from emdb.serve.ingest_queue import IngestQueue, Job
from emdb.serve.responses import JsonResponse
from emdb.serve.uploads import drop_if_unused, save_upload


class Ingest(BaseModel, extra="forbid"):
    path: str = Field(min_length=1, max_length=4096)


def ingest_routes(db: Database, queue: IngestQueue) -> APIRouter:
    routes = APIRouter(prefix="/ingest")

    @routes.get("")
    async def jobs() -> Response:
        """Queued, running and lately finished `jobs`, oldest first, and `max_upload_bytes`."""
        return JsonResponse({"jobs": queue.jobs(), "max_upload_bytes": limits.MAX_UPLOAD_BYTES})

    @routes.post("", status_code=202, response_model=Job)
    async def ingest(body: Ingest) -> Response:
        """Queue a file or folder on the server's machine."""
        return JsonResponse(queue.add(Path(body.path)), 202)

    @routes.put("/{name}", status_code=202, response_model=Job)
    async def upload(name: str, request: Request) -> Response:
        """Copy the body into the database's folder under this file name, and queue it."""
        try:
            path = await save_upload(db, name, request.stream())
        except ClientDisconnect as error:
            raise InputError(f"the upload of {name} was cut off; send it again") from error
        return JsonResponse(queue.add(path, on_end=partial(drop_if_unused, db, path)), 202)

    return routes
