"""Commits one video's chunks, in an order that any interruption leaves sound."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.ingest.details import describe
from emdb.ingest.planner import Work
from emdb.ingest.reader import Chunk, Job
from emdb.ingest.speakers import label_speakers
from emdb.schemas.footage import FINISHED, PREVIEWED, VideoRecord
from emdb.schemas.tables import STAGE_TABLES
from emdb.structure.episodes import build_tree, usual_change

if TYPE_CHECKING:
    from emdb.store.store import Store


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
        if chunk.warning and chunk.warning not in video.warnings:
            video = replace(video, warnings=(*video.warnings, chunk.warning))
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
        if "speech" in job.marks_s:
            label_speakers(self._store, self._hash)
        with self._store.derived.required():
            record = describe(self._store, record, Path(job.video.path))
        finished = dict.fromkeys(job.marks_s, FINISHED)
        self._store.ledger.put_record(replace(record, marks_s={**record.marks_s, **finished}))

    def _begin(self, job: Job) -> VideoRecord:
        if self._begun is job:
            return self._record
        ledger, work = self._store.ledger, self._work
        self._claim_models(job.marks_s)
        if work.entry.has_grown:
            ledger.extend(work.entry.record)
        stored_s = (ledger.record(self._hash) or self._record).marks_s
        outdated = work.restarted | ({"frames"} if stored_s.get("frames") == PREVIEWED else set())
        if stages := outdated & job.marks_s.keys():
            ledger.restart(self._hash, stages)
        ledger.discard_uncommitted(self._hash)
        record = ledger.record(self._hash) or self._record
        # Stages that wait for a later pass are marked too, so that the video shows as partial.
        record = replace(record, marks_s={**work.marks_s, **record.marks_s})
        if "speech" in job.marks_s:
            record = replace(record, speech_source=work.speech_source)
        ledger.put_record(record)
        self._begun, self._record = job, record
        return record
