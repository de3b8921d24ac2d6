"""Frames of a span that differ from one another."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from emdb.config.search import SAME_FRAME_SIMILARITY
from emdb.errors import MediaError
from emdb.media.finding.original import original_file
from emdb.query.findings import Span
from emdb.query.footage import Footage, spread
from emdb.query.library import Library
from emdb.schemas.footage import Picture
from emdb.store.disk.pieces import PieceFolder


def frames_of(footage: Footage, span: Span, count: int) -> list[int]:
    """Up to `count` keyframes, in time order."""
    return distinct(footage, spread(footage.frames_in(*span), count))


def distinct(footage: Footage, frames: Iterable[int]) -> list[int]:
    kept: list[int] = []
    for frame in frames:
        if all(footage.likeness(frame, other) < SAME_FRAME_SIMILARITY for other in kept):
            kept.append(frame)
    return kept


def close_frames(library: Library, footage: Footage, span: Span, count: int) -> list[Picture]:
    """Evenly spaced frames from the source, however short the span; none if the source is gone."""
    from emdb.media.live.pieces import piece_closeups
    from emdb.media.pictures.closeup import closeups  # most questions need no decoder

    content_hash = footage.video.content_hash
    times_s = [round(span.start_s + span.length_s * (place + 0.5) / count, 2) for place in range(count)]
    with suppress(MediaError):
        if footage.video.is_stream:
            pieces = list(
                PieceFolder(library.store.folder.path, content_hash).between(span.start_s, span.reach_s)
            )
            return [Picture(content_hash, *closeup) for closeup in piece_closeups(pieces, times_s)]
        if record := library.store.ledger.record(content_hash):
            return [Picture(content_hash, *closeup) for closeup in closeups(original_file(record), times_s)]
    return []
