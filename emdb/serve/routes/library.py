"""The list of videos, and changes to it."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from pydantic import BaseModel
from starlette.responses import Response

from emdb.config import limits
from emdb.database import Database
from emdb.errors import InputError
from emdb.library.selection import checked_tags
from emdb.schemas.results import Video
from emdb.serve.jobs.journal import Job
from emdb.serve.jobs.runner import Jobs
from emdb.serve.jobs.uploads import check_subtitles, is_upload, save_subtitles
from emdb.serve.responses import JsonResponse
from emdb.serve.routes.videos import find_video
from emdb.text.serialise import plain


class Retag(BaseModel, extra="forbid"):
    add: list[str] = []
    remove: list[str] = []


def library_routes(db: Database, jobs: Jobs) -> APIRouter:
    routes = APIRouter()

    @routes.get("/videos", response_model=list[Video])
    def videos() -> Response:
        """Every video in the library."""
        return JsonResponse(db.videos())

    @routes.get("/library")
    def library() -> Response:
        """The `database` folder, `max_upload_bytes`, and `videos`, with `modified_at` and `uploaded`."""
        listed = [
            {
                **plain(file.video),
                "modified_at": file.modified_at,
                "uploaded": is_upload(db, Path(file.video.path)),
            }
            for file in db.source_files()
        ]
        return JsonResponse(
            {"database": db.path, "max_upload_bytes": limits.MAX_UPLOAD_BYTES, "videos": listed}
        )

    @routes.delete("/videos/{video}", response_model=Video)
    def forget(video: str) -> Response:
        """Remove all that is known of a video. Takes the whole id, so that a retry cannot match another."""
        found = find_video(db, video)
        if found.video_id != video:
            raise HTTPException(404, f"no video has the id {video!r}; give the whole id")
        jobs.abandon(found)
        db.forget(video)
        return JsonResponse(found)

    @routes.post("/videos/{video}/tags", response_model=Video)
    def tag(video: str, body: Retag) -> Response:
        """Add some tags, and remove others."""
        video_id = find_video(db, video).video_id
        unwanted = checked_tags(body.remove)  # first, so that a refusal changes nothing
        db.tag(video_id, body.add)
        return JsonResponse(db.tag(video_id, unwanted, remove=True))

    @routes.post("/videos/{video}/ingest", status_code=202, response_model=Job)
    def ingest(video: str) -> Response:
        """Read what is still unread of its file and subtitles."""
        return JsonResponse(jobs.add_for(find_video(db, video), "ingest"), 202)

    @routes.put("/videos/{video}/subtitles", status_code=202, response_model=Job)
    def subtitles(video: str, content: Annotated[bytes, Depends(_subtitles_sent)]) -> Response:
        """Give an uploaded video the subtitles in the body, and read them."""
        found = find_video(db, video)
        if not is_upload(db, Path(found.path)):
            beside = Path(found.path).with_suffix(".srt")
            raise InputError(f"this video is read where it lies; save them as {beside}, then add it again")
        check_subtitles(db, content)
        save_subtitles(Path(found.path), content)
        return JsonResponse(jobs.add_for(found, "ingest", has_changed=True), 202)

    @routes.post("/videos/{video}/summary", status_code=202, response_model=Job)
    def summary(video: str) -> Response:
        """Write its summary and chapters."""
        return JsonResponse(jobs.add_for(find_video(db, video), "summary"), 202)

    @routes.post("/videos/{video}/remember", status_code=202, response_model=Job)
    def remember(video: str) -> Response:
        """Build every level of its memory."""
        return JsonResponse(jobs.add_for(find_video(db, video), "remember"), 202)

    return routes


async def _subtitles_sent(request: Request) -> bytes:
    if not 0 < int(request.headers.get("content-length", 0)) <= limits.MAX_SUBTITLE_BYTES:
        raise InputError(f"the subtitles are empty, or over {limits.MAX_SUBTITLE_BYTES // 2**20} MiB")
    return await request.body()
