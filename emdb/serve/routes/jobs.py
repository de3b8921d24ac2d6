"""Adding videos, and following, stopping and resuming that work."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi import Path as InPath
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from emdb.config import limits
from emdb.database import Database
from emdb.errors import InputError
from emdb.serve.jobs.journal import Job
from emdb.serve.jobs.runner import Jobs, absolute
from emdb.serve.jobs.uploads import save_upload
from emdb.serve.responses import JsonResponse
from emdb.text.addresses import not_a_url
from emdb.text.files import printable_name


class Ingest(BaseModel, extra="forbid"):
    path: str = Field(min_length=1, max_length=4096)
    must_exist: bool = False


def ingest_routes(db: Database, jobs: Jobs) -> APIRouter:
    routes = APIRouter(prefix="/ingest")

    @routes.get("")
    def ingests() -> Response:
        """Queued, running and lately finished `jobs`, oldest first, and `max_upload_bytes`."""
        listed = [jobs.with_results(job) for job in jobs.all() if job.kind == "ingest"]
        return JsonResponse({"jobs": listed, "max_upload_bytes": limits.MAX_UPLOAD_BYTES})

    @routes.post("", status_code=202, response_model=Job)
    def ingest(body: Ingest) -> Response:
        """Queue a file or folder on the server's machine."""
        path = Path(not_a_url(body.path))
        return JsonResponse(jobs.add(_existing(absolute(path)) if body.must_exist else path), 202)

    @routes.put("/{name}", status_code=202, response_model=Job)
    async def upload(
        name: str, request: Request, subtitle_bytes: Annotated[int, Query(ge=0)] = 0
    ) -> Response:
        """Copy the body into the database's folder under this file name, and queue it."""
        try:
            path = await save_upload(db, name, request.stream(), subtitle_bytes)
        except ClientDisconnect as error:
            raise InputError(f"the upload of {name} was cut off; send it again") from error
        return JsonResponse(await run_in_threadpool(jobs.add, path, source="upload"), 202)

    return routes


def job_routes(jobs: Jobs) -> APIRouter:
    routes = APIRouter(prefix="/jobs")

    def find(job_id: Annotated[int, InPath(ge=0, lt=2**63)]) -> Job:
        try:
            return jobs.get(job_id)
        except InputError as error:
            raise HTTPException(404, str(error)) from error

    Found = Annotated[Job, Depends(find)]

    @routes.get("", response_model=list[Job])
    def listed() -> Response:
        """Jobs of every kind, oldest first, without their `results`."""
        return JsonResponse(jobs.all())

    @routes.get("/{job_id}", response_model=Job)
    def get(job: Found) -> Response:
        """A job with its `results` so far."""
        return JsonResponse(jobs.with_results(job))

    @routes.post("/{job_id}/stop", response_model=Job)
    def stop(job: Found) -> Response:
        """Stop a running or waiting job. What it has stored is kept."""
        return JsonResponse(jobs.stop(job.job_id))

    @routes.post("/{job_id}/resume", response_model=Job)
    def resume(job: Found) -> Response:
        """Queue a finished job again."""
        return JsonResponse(jobs.resume(job.job_id))

    @routes.delete("/{job_id}", response_model=Job)
    def dismiss(job: Found) -> Response:
        """Take a finished job off the list, with its upload if no video came of it."""
        return JsonResponse(jobs.dismiss(job.job_id))

    return routes


def _existing(path: Path) -> Path:
    try:
        path.stat()
    except (FileNotFoundError, ValueError) as error:
        raise InputError(f"there is no file or folder at {printable_name(path)}; check the path") from error
    except OSError as error:
        raise InputError(f"{printable_name(path)} cannot be read: {error.strerror}") from error
    return path
