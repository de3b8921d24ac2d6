"""Runs a live ingest, until it is stopped or the stream is over."""

from __future__ import annotations

import hashlib
import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from emdb.config import live as config
from emdb.errors import EmdbError, InputError
from emdb.ingest.embedders import Embedders
from emdb.ingest.live.clock import StreamClock
from emdb.ingest.live.indexer import Indexer
from emdb.ingest.live.recorder import Recorder
from emdb.ingest.live.structure import Structure
from emdb.ingest.planner import runnable_stages
from emdb.ingest.reader import STAGE_ROLES
from emdb.ingest.speakers import label_speakers
from emdb.library.naming import new_id
from emdb.schemas.footage import FINISHED, Fingerprint, VideoRecord
from emdb.schemas.live import Gap
from emdb.schemas.results import Ingested, Outcome, Progress, Video, VideoWarning
from emdb.store.disk.scratch import clear_scratch, scratch_folder
from emdb.store.streams import StreamStore
from emdb.text.timecodes import format_clock, format_span, format_time

if TYPE_CHECKING:
    from emdb.ingest.live.request import LiveRequest
    from emdb.ingest.runner import Hooks
    from emdb.media.live.connection import Connection
    from emdb.models.registry import Models
    from emdb.store.store import Store

log = logging.getLogger(__name__)


def ingest_live(store: Store, models: Models, request: LiveRequest, hooks: Hooks) -> Ingested:
    """It holds a lock of its own and not the ingest lock, so that files and other streams go on beside it."""
    stages = runnable_stages(request.reading.stages, models)
    embedders = Embedders(store, models, frozenset(), ())
    embedders.check(stages)
    content_hash, shown = _identify(store.ledger.records(), request), request.address.shown
    busy = f"{request.video_id or shown} is already being recorded; give another stream another --name"
    with store.folder.locked_at_once(f"stream-{content_hash[:16]}", busy):
        is_known = store.ledger.record(content_hash) is not None
        run = _Run(store, models, request, hooks, content_hash, stages)
        try:
            run.record(embedders)
        except EmdbError:
            if not run.is_forgotten:
                raise
            log.warning("%s was forgotten, so its recording has ended", request.video_id or shown)
            run.stream.pieces.delete()
        record = store.ledger.record(content_hash)
    outcome: Outcome = "stopped" if record is None else "updated" if is_known else "ingested"
    error = None if record or run.is_forgotten else "it ended before any footage had come"
    result = Ingested(shown, outcome, record.video if record else None, error)
    if error:
        log.warning("nothing of %s is stored: %s", shown, error)
    if hooks.on_result:
        hooks.on_result(result)
    return result


def _identify(records: Sequence[VideoRecord], request: LiveRequest) -> str:
    """A stream goes on under its name, whatever its address is now; or else under its address."""
    if request.video_id:
        known = [record.video for record in records if record.video.video_id == request.video_id]
    else:
        known = [record.video for record in records if record.video.path == request.address.shown]
    if known and not request.video_id and request.address.is_partly_hidden:
        raise InputError(
            f"{known[0].video_id} has this address but for parts that are not stored; give "
            f"--name {known[0].video_id} to go on with it, or another --name for another stream"
        )
    if len(known) > 1:
        raise InputError(f"{', '.join(video.video_id for video in known)} have this address; give --name")
    if known and not known[0].is_stream:
        raise InputError(f"{request.video_id} is the id of a file's video; give the stream another --name")
    if known:
        return known[0].content_hash
    # Not random, so that two recorders that start together want the same lock.
    content_hash, taken = request.video_id or request.address.shown, {it.video.content_hash for it in records}
    while (content_hash := hashlib.sha256(f"stream {content_hash}".encode()).hexdigest()) in taken:
        pass
    return content_hash


class _Run:
    def __init__(
        self,
        store: Store,
        models: Models,
        request: LiveRequest,
        hooks: Hooks,
        content_hash: str,
        stages: Sequence[str],
    ) -> None:
        self.stream = StreamStore(store.ledger, content_hash)
        self._store = store
        self._models = models
        self._request = request
        self._hooks = hooks
        self._hash = content_hash
        self._stages = stages
        self._clock = StreamClock()
        self._gaps: deque[Gap] = deque(maxlen=config.GAPS_WARNED)
        self._behind: set[str] = set()  # the stages that have been reported
        self._refreshed_s = 0.0  # the video's length when the search index was last refreshed
        record = store.ledger.record(content_hash)
        self._has_record = record is not None
        if record:
            assert record.video.recorded_at
            last = self.stream.pieces.last()
            end_s = last.end_s if last else 0.0
            if end_s <= record.video.duration_s - 1:  # someone has deleted pieces
                end_s = record.video.duration_s
            self._clock = StreamClock(record.video.recorded_at.timestamp(), end_s)
            self._gaps += self.stream.pieces.gaps(0.0, record.video.duration_s)
        self._recorder = Recorder(request.address, self.stream.pieces, self._clock, self._create)

    @property
    def is_forgotten(self) -> bool:
        return self._has_record and self._store.ledger.record(self._hash) is None

    def record(self, embedders: Embedders) -> None:
        folder, is_known = self._store.folder, self._has_record
        with ExitStack() as stack:
            if is_known:
                self.stream.pieces.create()
            self._recorder.start()
            stack.callback(self._recorder.stop)
            # A wrong URL fails before any model is fetched, and the models load while the first piece comes.
            self._wait_for(self._recorder.has_tried.is_set)
            if self._recorder.is_running or self._has_record:
                self._load_models()
                embedders.claim(self._stages)
            self._wait_for(lambda: self._has_record)
            if not self._has_record:
                return
            self.stream.reopen(self._request.address.shown, self._stages)
            clear_scratch(folder.path, self._store.ledger.catalog().entries.keys())
            scratch = stack.enter_context(scratch_folder(folder.path, self._hash))
            options = self._request.reading.speech_options
            indexer = Indexer(self.stream, self._models, self._stages, options, scratch)
            structure = Structure(self._store, self.stream)
            self._keep_up(indexer, structure)
            self._finish(indexer, structure)
        if self._recorder.error:
            raise self._recorder.error

    def _keep_up(self, indexer: Indexer, structure: Structure) -> None:
        self._report_lag(indexer)
        while self._recorder.is_running and not self._hooks.stop.is_set():
            if self._index_frames(indexer) or indexer.index_rest(is_over=self._recorder.is_cut_off):
                structure.update(self._stages)
                self._report_lag(indexer)
            else:
                self._hooks.stop.wait(config.POLL_S)

    def _finish(self, indexer: Indexer, structure: Structure) -> None:
        """Every piece becomes searchable. A request to stop leaves a long backlog to the next run."""
        self._recorder.stop()
        while self._index_frames(indexer):
            structure.update(self._stages)
        while not (self._report_lag(indexer) and self._hooks.stop.is_set()):
            if not indexer.index_rest(is_over=True):
                break
            structure.update(self._stages)
        structure.update(self._stages, is_final=True)

        def finished(record: VideoRecord) -> VideoRecord:
            length_s = record.video.duration_s
            level = (stage for stage, mark_s in record.marks_s.items() if 0 < length_s <= mark_s)
            return replace(record, marks_s={**record.marks_s, **dict.fromkeys(level, FINISHED)})

        self.stream.commit({}, finished)
        label_speakers(self._store, self._hash)
        self._store.search.refresh_index()

    def _index_frames(self, indexer: Indexer) -> bool:
        """Also does what is due as the video grows. False if no piece was waiting."""
        before_s = self.stream.record.video.duration_s
        if not indexer.index_frames():
            return False
        video = self.stream.record.video
        for gap in self.stream.pieces.gaps(before_s - 1, video.duration_s):
            self._gaps.append(gap)
            self.stream.commit({}, self._with_gap_warnings)
            log.warning("%s is back: %s", video.video_id, _gap_warning(video, gap).message)
        self._drop_old_footage(video)
        if video.duration_s >= self._refreshed_s + config.INDEX_EVERY_S:
            self._refreshed_s = video.duration_s
            self._store.search.refresh_index()
        if self._hooks.on_progress:
            self._hooks.on_progress(Progress(video.path, video.duration_s, 0.0, stages=("live",)))
        return True

    def _drop_old_footage(self, video: Video) -> None:
        """Counted back from the newest footage, so that a camera that is off loses nothing meanwhile."""
        if (keep_s := self._request.keep_s) is None:
            return
        due_s = video.duration_s - keep_s
        if due_s < video.kept_from_s + min(keep_s * config.KEEP_SLACK_SHARE, config.MAX_KEEP_SLACK_S):
            return
        oldest = next(self.stream.pieces.between(min(due_s, video.duration_s - 1)), None)
        if oldest and video.kept_from_s < oldest.seconds.start < video.duration_s:
            self.stream.drop_before(float(oldest.seconds.start), self._with_gap_warnings)

    def _report_lag(self, indexer: Indexer) -> bool:
        """Say when it falls behind, and when it has caught up. Returns whether it is behind."""
        video_id = self.stream.record.video.video_id
        if behind := [stage for stage in indexer.stages_behind(config.BEHIND_S) if stage not in self._behind]:
            self._behind.update(behind)
            advice = "new footage is searchable late; give the camera a smaller picture"
            if "frames" not in behind:
                advice = "new frames go first, and the rest is read when there is time"
            log.warning("%s has fallen behind in %s: %s", video_id, ", ".join(behind), advice)
        elif self._behind and not indexer.stages_behind(config.LEVEL_S):
            self._behind.clear()
            log.warning("%s has caught up", video_id)
        return bool(self._behind)

    def _with_gap_warnings(self, record: VideoRecord) -> VideoRecord:
        video = record.video
        others = (warning for warning in video.warnings if warning.kind != "no_signal")
        gaps = (_gap_warning(video, gap) for gap in self._gaps if gap.start_s > video.kept_from_s)
        return record.with_warnings([*others, *gaps])

    def _wait_for(self, is_done: Callable[[], bool]) -> None:
        while self._recorder.is_running and not is_done():
            if self._hooks.stop.wait(config.POLL_S):
                self._recorder.stop()
        if self._recorder.error:
            raise self._recorder.error

    def _load_models(self) -> None:
        for stage in self._stages:
            for role in STAGE_ROLES[stage] if stage != "speech" or self._recorder.has_sound else ():
                getattr(self._models, role)

    def _create(self, connection: Connection) -> None:
        """On the recorder's thread, so that no piece is ever on the disk without a record."""
        assert self._clock.zero_at_s is not None
        picture = connection.picture
        video = Video(
            video_id="",
            path=self._request.address.shown,
            content_hash=self._hash,
            duration_s=0.0,
            width=picture.width,
            height=picture.height,
            has_audio=connection.sound is not None,
            status="live",
            recorded_at=datetime.fromtimestamp(self._clock.zero_at_s, UTC),
            language=self._request.reading.speech_options.language,
        )

        def named(taken: Collection[str]) -> VideoRecord:
            video_id = new_id(self._request.video_id or self._request.address.words, taken)
            marks_s = dict.fromkeys(self._stages, 0.0)
            return VideoRecord(
                replace(video, video_id=video_id),
                size_bytes=0,
                modified_ns=time.time_ns(),
                marks_s=marks_s,
                described=True,
                fingerprint=Fingerprint(self._hash),
            )

        self.stream.create(named)
        self._has_record = True


def _gap_warning(video: Video, gap: Gap) -> VideoWarning:
    when = format_clock(video.clock_time(gap.start_s))
    length, span = format_time(gap.end_s - gap.start_s), format_span(gap.start_s, gap.end_s)
    return VideoWarning("no_signal", f"a gap of {length} from {when} ({span})")
