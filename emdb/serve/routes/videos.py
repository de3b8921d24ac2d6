"""A video's timeline, transcript, frames and media."""

import mimetypes
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel
from starlette.responses import FileResponse, Response
from starlette.types import Receive, Scope, Send

from emdb.config import limits
from emdb.config.serve import FRAME_CACHE_S
from emdb.database import Database
from emdb.errors import InputError, MediaError
from emdb.schemas.results import Detection, Speaker, Still, Video, VideoTimeline
from emdb.serve.arguments import Seconds
from emdb.serve.copies import PlayableCopies
from emdb.serve.responses import JsonResponse
from emdb.serve.timeline import read_timeline
from emdb.store.disk.scratch import scratch_folder
from emdb.text.timecodes import format_time


class Rename(BaseModel, extra="forbid"):
    old: str
    new: str


def find_video(db: Database, video: str) -> Video:
    try:
        return db.video(video)
    except InputError as error:
        raise HTTPException(404, str(error)) from error


def video_routes(db: Database, copies: PlayableCopies) -> APIRouter:
    routes = APIRouter(prefix="/videos")
    find = partial(find_video, db)

    def file_of(video: str) -> Path:
        try:
            return db.source(find(video).video_id)
        except MediaError as error:
            raise HTTPException(404, str(error)) from error

    def still(video: str, time_s: float) -> Still:
        found = find(video)
        stills = db.frames(found.video_id, time_s, time_s, limit=1)
        if not stills:
            raise HTTPException(404, f"{found.video_id} has no stored frame at {format_time(time_s)}")
        return stills[0]

    @routes.get("/{video}/timeline")
    def timeline(video: str) -> Response:
        """Its `change` scores, `episodes` and `speech`, and any `memories`, `chapters` and `summary`."""
        return JsonResponse(read_timeline(db, find(video)))

    @routes.get("/{video}/episodes", response_model=VideoTimeline)
    def episodes(
        video: str, start_s: Seconds = 0.0, end_s: Seconds | None = None, format: str | None = None
    ) -> Response:
        """What is seen, said and shown in each episode; with a `format`, as `text` or `markdown`."""
        found = db.timeline(find(video).video_id, start_s, end_s, format=format)
        return Response(found, media_type="text/plain") if format else JsonResponse(found)

    @routes.get("/{video}/transcript", response_class=Response)
    def transcript(video: str, format: str = "text") -> Response:
        """The speech as `text`, `srt` or `vtt`."""
        kind = "text/vtt" if format == "vtt" else "text/plain"
        return Response(db.transcript(find(video).video_id, format), media_type=kind)

    @routes.get("/{video}/speakers", response_model=list[Speaker])
    def speakers(video: str) -> Response:
        """Who speaks, and for how long."""
        return JsonResponse(db.speakers(find(video).video_id))

    @routes.post("/{video}/speakers", response_model=list[Speaker])
    def rename(video: str, body: Rename) -> Response:
        """Give the speaker `old` the name `new`."""
        return JsonResponse(db.speakers(find(video).video_id, rename=(body.old, body.new)))

    @routes.get("/{video}/frame", response_class=Response)
    def frame(video: str, time_s: Seconds) -> Response:
        """The stored frame at a time, as JPEG."""
        headers = {"Cache-Control": f"private, max-age={FRAME_CACHE_S}"}
        return Response(still(video, time_s).jpeg, media_type="image/jpeg", headers=headers)

    @routes.get("/{video}/detections", response_model=list[Detection])
    def detections(video: str, time_s: Seconds) -> Response:
        """The objects known to be in that frame."""
        return JsonResponse(still(video, time_s).detections)

    @routes.get("/{video}/source", response_class=Response)
    def source(video: str) -> Response:
        """The ingested file. Takes `Range`."""
        path = file_of(video)
        # Never a type that a browser would run, whatever the file is called.
        guessed = mimetypes.guess_type(path)[0] or ""
        is_media = guessed.startswith(("video/", "audio/"))
        return FileResponse(path, media_type=guessed if is_media else "video/mp4")

    @routes.get("/{video}/playback")
    def playback(video: str) -> Response:
        """The file's `origin_s`, `sound_codec` and `size_bytes`, which tell whether it plays as it is."""
        from emdb.media.playback import read_playback

        return JsonResponse(read_playback(file_of(video)))

    @routes.get("/{video}/playable", response_class=Response)
    def playable(video: str) -> Response:
        """The file as an MP4 that starts at 0:00 and has AAC sound, made on first use. Takes `Range`."""
        return FileResponse(copies.get(find(video), file_of(video)), media_type="video/mp4")

    @routes.get("/{video}/clip", response_class=Response)
    def clip(video: str, start_s: Seconds, end_s: Seconds) -> Response:
        """A moment cut from the source, as MP4."""
        found = find(video)
        if min(end_s, found.duration_s) - start_s > limits.MAX_WEB_CLIP_S:
            longest = format_time(limits.MAX_WEB_CLIP_S)
            raise InputError(f"the clip is longer than {longest}; cut it with `emdb clip`")
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(scratch_folder(db.path, found.content_hash))
            path = db.clip(found.video_id, start_s, end_s, folder / "clip.mp4")
            return _Download(path, f"{found.video_id}-{start_s:g}-{end_s:g}.mp4", cleanup.pop_all())

    return routes


class _Download(FileResponse):
    """A temporary file, which is deleted once it is sent or the sending fails."""

    def __init__(self, path: Path, name: str, cleanup: ExitStack) -> None:
        super().__init__(path, filename=name)
        self._cleanup = cleanup

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._cleanup:
            await super().__call__(scope, receive, send)
