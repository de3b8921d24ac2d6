"""What needs the whole video and no model: its date, chapter marks, language and tracks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.errors import MediaError
from emdb.media.finding.original import original_file
from emdb.media.header import read_header
from emdb.media.pictures.images import decode_jpeg
from emdb.schemas.footage import Pixels, VideoRecord
from emdb.structure.tracks import build_tracks, seen_in
from emdb.text.languages import language_of

if TYPE_CHECKING:
    from emdb.store.store import Store


def describe(store: Store, record: VideoRecord, source: Path | None) -> VideoRecord:
    """Store the chapter marks and tracks, and return `record` with the rest, for the caller to commit."""
    content_hash, duration_s = record.video.content_hash, record.video.duration_s
    seen = seen_in(store.reads.video_sightings(content_hash))

    def frames(times_s: Sequence[float]) -> Iterator[Pixels]:
        return (decode_jpeg(picture.jpeg) for picture in store.reads.pictures(content_hash, times_s))

    tracks = build_tracks(store.reads.timeline(content_hash), seen, duration_s, frames) if seen else []
    store.derived.save_tracks(content_hash, tracks)
    video = replace(record.video, language=language_of(cue.text for cue in store.reads.speech(content_hash)))
    if source:
        with suppress(MediaError):  # it has gone since it was read; the next ingest tries again
            header = read_header(source, duration_s)
            if header.chapter_marks:
                store.derived.save_chapter_marks(content_hash, header.chapter_marks)
            return replace(record, video=replace(video, recorded_at=header.recorded_at), described=True)
    return replace(record, video=video)


def fill_in_details(store: Store, content_hash: str) -> None:
    """Describe a video that lacks its details. Its date and chapter marks wait for its source file."""
    record = store.ledger.record(content_hash)
    if record is None or record.described:
        return
    source = None
    with suppress(MediaError):
        source = original_file(record)
    found = describe(store, record, source)

    def with_details(now: VideoRecord) -> VideoRecord:
        video = replace(now.video, recorded_at=found.video.recorded_at, language=found.video.language)
        return now if now.described else replace(now, video=video, described=found.described)

    with store.derived.if_possible():
        store.ledger.amend(content_hash, with_details)
