"""A file that has only grown is the same video, and is read on from near its former end."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from emdb.config.ingest import CHUNK_S
from emdb.config.speech import PAUSE_SEARCH_S
from emdb.schemas.footage import VideoRecord
from emdb.schemas.tables import STAGE_TABLES
from emdb.store.tables import of_video

if TYPE_CHECKING:
    from emdb.store.store import Store


def grown_record(store: Store, old: VideoRecord, new: VideoRecord) -> VideoRecord:
    """`old`, with the file that `new` describes. Warnings about the file are found afresh."""
    video = replace(old.video, duration_s=new.video.duration_s, has_audio=new.video.has_audio)
    stage_warnings = (warning for warning in old.video.warnings if warning.stage)
    return replace(
        old,
        video=video,
        size_bytes=new.size_bytes,
        modified_ns=new.modified_ns,
        fingerprint=new.fingerprint,
        marks_s={stage: _resume_s(store, old, stage) for stage in old.marks_s},
    ).with_warnings([*new.video.warnings, *stage_warnings])


def _resume_s(store: Store, old: VideoRecord, stage: str) -> float:
    """The start of the first chunk that the former end may have cut short.

    The rows decide too, because the duration of a file that is cut off may be only what its header claims.
    """
    rows = store.ledger.committed(STAGE_TABLES[stage], [], of_video(old.video.content_hash))
    last_chunk_s = max([0.0, *rows["chunk_s"].to_pylist()])
    whole_until_s = max(0.0, old.video.duration_s - PAUSE_SEARCH_S)  # speech reads so far past a chunk's end
    return min(last_chunk_s, whole_until_s // CHUNK_S * CHUNK_S)
