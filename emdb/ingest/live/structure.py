"""Keeps a stream's stored episodes and tracks up with it, reading only its last minutes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from emdb.config.live import MAX_PIECE_S, STRUCTURE_EVERY_S, TRACK_OVERLAP_S
from emdb.media.pictures.images import decode_jpeg
from emdb.schemas.footage import Pixels
from emdb.structure.episodes import usual_change
from emdb.structure.growing import episodes_from, joined_tracks
from emdb.structure.tracks import build_tracks, seen_in

if TYPE_CHECKING:
    from emdb.store.store import Store
    from emdb.store.streams import StreamStore


class Structure:
    def __init__(self, store: Store, stream: StreamStore) -> None:
        self._store = store
        self._stream = stream
        last = stream.last_episode()
        self._episodes_until_s = last.end_s if last else 0.0
        # A killed recorder may have left this much unfollowed.
        self._tracks_until_s = max(0.0, stream.record.marks_s.get("objects", 0.0) - STRUCTURE_EVERY_S)

    def update(self, stages: Sequence[str], *, is_final: bool = False) -> None:
        """Episodes wait for the change scores, and tracks for the detections, unless no more will come."""
        marks_s = self._stream.record.marks_s
        until_s = marks_s["change" if "change" in stages and not is_final else "frames"]
        if _is_due(self._episodes_until_s, until_s, is_final):
            self._update_episodes(until_s)
        if "objects" in stages and _is_due(self._tracks_until_s, marks_s["objects"], is_final):
            self._update_tracks(marks_s["objects"])

    def _update_episodes(self, until_s: float) -> None:
        last = self._stream.last_episode()
        start_s = last.start_s if last else self._stream.record.video.kept_from_s
        zero_s = math.floor(start_s)
        window = self._stream.timeline(start_s, until_s)
        if len(window.times_s):
            self._stream.put_episodes(episodes_from(window, zero_s, last.episode_id if last else 0))
        if len(window.spatial_diffs) and self._stream.record.spatial_scale is None:
            spatial, flow = usual_change(window)
            self._stream.commit({}, lambda record: replace(record, spatial_scale=spatial, flow_scale=flow))
        self._episodes_until_s = until_s

    def _update_tracks(self, until_s: float) -> None:
        """From a frame that was detected, so that all that is in view there starts a track."""
        overlap_s = self._tracks_until_s - TRACK_OVERLAP_S
        seen = seen_in(self._stream.sightings(overlap_s - MAX_PIECE_S, until_s))
        self._tracks_until_s = until_s
        if not seen:
            return
        since_s = max((time_s for time_s in seen if time_s <= overlap_s), default=min(seen))
        zero_s, content_hash = math.floor(since_s), self._stream.record.video.content_hash

        def frames(times_s: Sequence[float]) -> Iterator[Pixels]:
            pictures = self._store.reads.pictures(content_hash, [zero_s + time_s for time_s in times_s])
            return (decode_jpeg(picture.jpeg) for picture in pictures)

        shifted = {time_s - zero_s: boxes for time_s, boxes in seen.items() if time_s >= since_s}
        found = build_tracks(self._stream.timeline(since_s, until_s), shifted, until_s - zero_s, frames)
        fresh = [replace(it, start_s=zero_s + it.start_s, end_s=zero_s + it.end_s) for it in found]
        self._stream.revise_tracks(since_s, lambda stored: joined_tracks(stored, fresh, since_s))


def _is_due(done_s: float, until_s: float, is_final: bool) -> bool:
    return until_s > done_s if is_final else until_s >= done_s + STRUCTURE_EVERY_S
