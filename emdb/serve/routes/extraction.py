"""Tables out of videos. They take minutes, so each is a job, whose rows can be read while it runs."""

from typing import Annotated, Any, Literal

import pyarrow as pa
from fastapi import APIRouter, HTTPException
from fastapi import Path as InPath
from pydantic import Field
from starlette.responses import Response

from emdb.config.serve import WEB_SQL_ROWS
from emdb.database import Database
from emdb.errors import InputError
from emdb.library.arguments import flattened
from emdb.serve.jobs.journal import Job
from emdb.serve.jobs.runner import Jobs
from emdb.serve.responses import JsonResponse
from emdb.serve.routes.queries import CsvResponse, Filters
from emdb.text.serialise import batches_of, rows_of


class Extract(Filters):
    fields: str | list[str] | None = None
    row_schema: dict[str, Any] | None = Field(None, alias="schema")  # never a path on the server
    save: str | None = None


def extraction_routes(db: Database, jobs: Jobs) -> APIRouter:
    routes = APIRouter(prefix="/extract")

    def rows_so_far(request: dict[str, Any]) -> pa.Table:
        given = {name: value for name, value in request.items() if name not in ("video", "save")}
        return db.extract(request.get("video"), **given, stored_only=True)

    @routes.post("", status_code=202, response_model=Job)
    def extract(body: Extract) -> Response:
        """Queue the reading of a table with these `fields`, or those of a JSON `schema`."""
        from emdb.store.sql.saved import checked_name

        request = body.model_dump(by_alias=True, exclude_none=True)
        if body.video is not None:
            request["video"] = [db.video(name).video_id for name in flattened([body.video])]
        if body.save is not None:
            checked_name(body.save)
        columns = rows_so_far(request).column_names  # refuses bad input now, not in the job
        return JsonResponse(jobs.add_extraction(", ".join(columns[3:-1]), request), 202)

    @routes.get("/{job_id}")
    def rows(
        job_id: Annotated[int, InPath(ge=0, lt=2**63)], format: Literal["json", "csv"] = "json"
    ) -> Response:
        """The job's `request`, and in `rows` the first of its `row_count` rows so far; CSV holds them all."""
        try:
            request = jobs.request(job_id)
        except InputError as error:
            raise HTTPException(404, str(error)) from error
        table = rows_so_far(request)
        if format == "csv":
            return CsvResponse(batches_of(table))
        shown = {"columns": table.column_names, "rows": rows_of(table.slice(0, WEB_SQL_ROWS))}
        return JsonResponse({"request": request, **shown, "row_count": table.num_rows})

    return routes
