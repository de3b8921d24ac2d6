"""Commits one video's chunks, in an order that any interruption leaves sound."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.ingest.details import describe
from emdb.ingest.inventory import Arrival
from emdb.ingest.reader import Chunk, Job
from emdb.ingest.stages.speech import subtitles_warning
from emdb.schemas.footage import FINISHED, GAP_WARNING, PREVIEWED, SpeechSource, VideoRecord
from emdb.schemas.tables import STAGE_TABLES
from emdb.structure.episodes import build_tree, usual_change
from emdb.text.files import printable_name

if TYPE_CHECKING:
    from emdb.ingest.planner import Work
    from emdb.store.store import Store

# How each stage's warnings begin. A video's are joined by semicolons, and the rest are about its file.
_WARNING_OPENINGS = {"speech": ("subtitles ", "speech "), "text": ("screen text ",)}
_FORMAT_1_SUBTITLE_WARNING = re.compile(
    "subtitles passed over: .*, then forget the video and ingest it again"
)

log = logging.getLogger(__name__)


def forget_replaced(store: Store, entry: Arrival) -> None:
    """Drop the video that lay at this file's path before, if there is one."""
    if entry.replaces and (old := store.ledger.record(entry.replaces)):
        store.ledger.forget(entry.replaces)
        log.warning(
            "%s was overwritten, so the video that it held (%s) is forgotten, with its memories and answers",
            printable_name(Path(entry.path)),
            old.video.video_id,
        )


def restart(store: Store, content_hash: str, stages: Collection[str]) -> None:
    """Drop what these stages stored and warned of. From then on any ingest reads them, as it resumes."""

    def without_warnings(record: VideoRecord) -> VideoRecord:
        warning = record.video.warning or ""
        if "speech" in stages:
            warning = _FORMAT_1_SUBTITLE_WARNING.sub("", warning)
        openings = tuple(opening for stage in stages for opening in _WARNING_OPENINGS.get(stage, ()))
        openings += tuple(GAP_WARNING.format(stage=stage) for stage in stages)
        kept = (part for part in warning.split("; ") if part and not part.startswith(openings))
        return replace(record, video=replace(record.video, warning="; ".join(kept) or None))

    store.ledger.restart(content_hash, stages, without_warnings)


def note_subtitles(store: Store, content_hash: str, source: SpeechSource, problems: Iterable[str]) -> None:
    """Record subtitle files that leave the speech as it is, and what is now wrong with them."""

    def noted(record: VideoRecord) -> VideoRecord:
        parts = _FORMAT_1_SUBTITLE_WARNING.sub("", record.video.warning or "").split("; ")
        kept = [part for part in parts if part and not part.startswith("subtitles ")]
        warning = "; ".join([*kept, *map(subtitles_warning, problems)]) or None
        return replace(record, video=replace(record.video, warning=warning), speech_source=source)

    store.ledger.amend(content_hash, noted)


class Writer:
    """Touches the database only once there is something to commit, so a bad file or model changes nothing."""

    def __init__(self, store: Store, work: Work, claim_models: Callable[[Iterable[str]], None]) -> None:
        self._store = store
        self._work = work
        self._claim_models = claim_models
        self._hash = work.entry.record.video.content_hash
        self._begun: Job | None = None
        self._record = work.entry.record

    def write(self, job: Job, chunk: Chunk) -> None:
        record = self._begin(job)
        video = record.video
        if chunk.duration_s is not None:
            video = replace(video, duration_s=chunk.duration_s)
        elif chunk.rows.keys() - {"speech"}:  # the picture goes on, whatever the header said
            video = replace(video, duration_s=max(video.duration_s, chunk.mark_s))
        if chunk.warning and chunk.warning not in (video.warning or ""):
            video = replace(video, warning="; ".join(filter(None, [video.warning, chunk.warning])))
        marks_s = {**record.marks_s, **dict.fromkeys(chunk.rows, chunk.mark_s)}
        self._record = replace(record, video=video, marks_s=marks_s)
        self._store.ledger.commit(
            self._record, {STAGE_TABLES[stage]: rows for stage, rows in chunk.rows.items()}
        )

    def finish(self, job: Job) -> None:
        """Derive what needs the whole video, and only then mark the stages finished."""
        record = self._begin(job)
        if job.marks_s.keys() & {"frames", "change"}:
            timeline = self._store.reads.timeline(self._hash)
            if len(timeline.spatial_diffs):
                spatial_scale, flow_scale = usual_change(timeline)
                record = replace(record, spatial_scale=spatial_scale, flow_scale=flow_scale)
            if len(timeline.times_s):
                self._store.ledger.put_episodes(self._hash, build_tree(timeline))
        with self._store.derived.required():
            record = describe(self._store, record, Path(job.video.path))
        finished = dict.fromkeys(job.marks_s, FINISHED)
        self._store.ledger.put_record(replace(record, marks_s={**record.marks_s, **finished}))

    def _begin(self, job: Job) -> VideoRecord:
        if self._begun is job:
            return self._record
        ledger, work = self._store.ledger, self._work
        self._claim_models(job.marks_s)
        forget_replaced(self._store, work.entry)
        stored_s = (ledger.record(self._hash) or self._record).marks_s
        outdated = work.restarted | ({"frames"} if stored_s.get("frames") == PREVIEWED else set())
        if stages := outdated & job.marks_s.keys():
            restart(self._store, self._hash, stages)
        ledger.discard_uncommitted(self._hash)
        record = ledger.record(self._hash) or self._record
        # Stages that wait for a later pass are marked too, so that the video shows as partial.
        record = replace(record, marks_s={**work.marks_s, **record.marks_s})
        if "speech" in job.marks_s:
            record = replace(record, speech_source=work.speech_source)
        ledger.put_record(record)
        self._begun, self._record = job, record
        return record
