"""A stream's footage, a piece at a time, for the page to feed its player."""

import math
import threading

from fastapi import APIRouter, HTTPException
from starlette.responses import Response

from emdb.database import Database
from emdb.serve.arguments import Seconds
from emdb.serve.routes.videos import find_video
from emdb.store.disk.scratch import scratch_folder


def piece_routes(db: Database) -> APIRouter:
    routes = APIRouter(prefix="/videos")

    @routes.get("/{video}/piece", response_class=Response)
    def piece(video: str, time_s: Seconds = 0.0) -> Response:
        """A stream's piece at a time, or else its next one, as an MP4. 204 while there is none.

        The headers `X-Start-S` and `X-End-S` give its span.
        """
        from emdb.media.playback import media_type, repack

        found = find_video(db, video)
        if not found.is_stream:
            raise HTTPException(404, f"{found.video_id} is not a stream")
        if (wanted := next(db.pieces(found.video_id, time_s, math.inf), None)) is None:
            return Response(status_code=204)
        with scratch_folder(db.path, found.content_hash) as folder:
            repack(wanted.path, copy := folder / "piece.mp4", threading.Event(), is_fragment=True)
            span = {"X-Start-S": str(wanted.start_s), "X-End-S": str(wanted.end_s)}
            return Response(copy.read_bytes(), headers=span, media_type=media_type(copy))

    return routes
