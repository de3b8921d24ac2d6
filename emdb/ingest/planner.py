"""Works out what a video still needs: stages that are unfinished, redone, or outdated by a change."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.errors import MediaError, ModelError
from emdb.ingest.reader import STAGE_ROLES, Job, screenfuls
from emdb.ingest.stages.speech import SpeechOptions, subtitles_warning, usable_subtitles
from emdb.media.audio import track_choices
from emdb.media.finding.sidecar_index import SidecarIndex
from emdb.schemas.footage import FINISHED, PREVIEWED, Cue, SpeechSource, VideoRecord
from emdb.schemas.tables import STAGE_TABLES
from emdb.text.files import real_path
from emdb.text.languages import language_of

if TYPE_CHECKING:
    from emdb.ingest.inventory import Arrival
    from emdb.ingest.request import Request
    from emdb.models.registry import Models
    from emdb.store.store import Store


@dataclass(frozen=True)
class Work:
    """All that one ingest is to do for one video."""

    entry: Arrival
    path: str  # the file to read, which of several copies is one with subtitles
    marks_s: Mapping[str, float]  # by stage: where it starts
    restarted: frozenset[str]  # stages whose stored rows are to be dropped
    speech_source: SpeechSource | None  # None unless the speech is to be read
    screen: Sequence[Cue] = ()  # as in a Job

    def jobs(self, in_passes: bool) -> list[Job]:
        """In passes: a preview first. The rest is one job, since speech takes terms from the screen."""
        source = self.speech_source or SpeechSource()
        video = replace(self.entry.record.video, path=self.path)
        options = SpeechOptions(source.language, source.audio_track, source.vocabulary)
        whole = Job(video, self.marks_s, options, screen=self.screen)
        is_unseen = "frames" in self.marks_s and not self.entry.record.marks_s.get("frames")
        # If frames is the only stage, a preview would save little time.
        if in_passes and is_unseen and len(self.marks_s) > 1 and not self.restarted:
            return [Job(video, {"frames": 0.0}, is_preview=True), whole]
        return [whole]


class Planner:
    def __init__(self, store: Store, models: Models, request: Request) -> None:
        self._store = store
        self._models = models
        self._request = request
        self._sidecar_index = SidecarIndex()

    def work_for(self, entry: Arrival) -> Work:
        record, request, path = entry.record, self._request, Path(entry.path)
        stages = [stage for stage in request.stages if record.video.has_picture or stage == "speech"]
        again, source = {*request.redo, *record.video.stages_with_gaps}, None
        if "speech" in stages:
            if self._sidecar_index.subtitle_files(own := real_path(record.video.path)):
                path = own
            source = self._speech_source(record, path)
            if record.speech_source and "speech" not in again and self._is_outdated(record, source, path):
                again.add("speech")
        kept_s = {
            stage: mark_s
            for stage, mark_s in record.marks_s.items()
            if stage not in again and mark_s != PREVIEWED
        }
        marks_s = {stage: kept_s.get(stage, 0.0) for stage in stages if kept_s.get(stage) != FINISHED}
        if marks_s:  # naming a model can import torch, which an unchanged library should not wait for
            runnable = runnable_stages(request.stages, self._models)
            marks_s = {stage: mark_s for stage, mark_s in marks_s.items() if stage in runnable}
        restarted = frozenset(stage for stage in marks_s if stage in again and stage in record.marks_s)
        screen = []
        if "speech" in marks_s and kept_s.get("text"):
            screen = screenfuls(self._store.reads.video_rows(STAGE_TABLES["text"], record.video.content_hash))
            screen = [cue for cue in screen if cue.start_s < kept_s["text"]]
        return Work(entry, str(path), marks_s, restarted, source if "speech" in marks_s else None, screen)

    def _speech_source(self, record: VideoRecord, path: Path) -> SpeechSource:
        """The user's earlier choices hold until they are made anew, or the speech is redone without them."""
        asked, kept = self._request.speech_options, record.speech_source
        if kept is None or "speech" in self._request.redo:
            kept = SpeechSource()
        stamp = self._sidecar_index.subtitles_stamp(path)
        track, vocabulary = asked.audio_track or kept.audio_track, asked.vocabulary or kept.vocabulary
        return SpeechSource(stamp, asked.language or kept.language, track, vocabulary)

    def _is_outdated(self, record: VideoRecord, now: SpeechSource, path: Path) -> bool:
        then = record.speech_source or SpeechSource()
        if now.audio_track != then.audio_track or self._is_another_language(record, then, now.language):
            return True
        if now.vocabulary != then.vocabulary and self._store.reads.is_transcribed(record.video.content_hash):
            return True
        if now.audio_track is not None or not _have_subtitles_changed(record, then, now.subtitles_stamp):
            return False
        problems: list[str] = []
        try:
            choices, video = track_choices(path, now.language, None), replace(record.video, path=str(path))
            found = usable_subtitles(video, choices, self._models, now.language, problems)
        except MediaError:  # the file has gone, or changed, since it was hashed
            return False
        digest = record.video.content_hash
        stored = set(self._store.reads.speech_as_read(digest))
        if found and found.origin == "sidecar" and set(found.cues) != stored:
            return True
        self._note_subtitles(digest, replace(then, subtitles_stamp=now.subtitles_stamp), problems)
        return False

    def _note_subtitles(self, content_hash: str, source: SpeechSource, problems: Sequence[str]) -> None:
        """Record subtitle files that leave the speech as it is, and what is now wrong with them."""

        def noted(record: VideoRecord) -> VideoRecord:
            kept = (warning for warning in record.video.warnings if warning.kind != "subtitles_skipped")
            return replace(record, speech_source=source).with_warnings(
                [*kept, *map(subtitles_warning, problems)]
            )

        self._store.ledger.amend(content_hash, noted)

    def _is_another_language(self, record: VideoRecord, then: SpeechSource, asked: str | None) -> bool:
        """Words whose language cannot be told are kept."""
        if asked is None:
            return False
        if known := then.language or record.video.language:
            return asked != known
        lines = [cue.text for cue in self._store.reads.speech(record.video.content_hash)]
        return not lines or language_of(lines) not in (None, asked)


def _have_subtitles_changed(record: VideoRecord, then: SpeechSource, stamp: str) -> bool:
    """The words of a deleted file are kept, but not a warning about it."""
    has_warning = any(warning.kind == "subtitles_skipped" for warning in record.video.warnings)
    return stamp != then.subtitles_stamp and (bool(stamp) or has_warning)


def runnable_stages(stages: Mapping[str, bool], models: Models) -> list[str]:
    """Pass over the stages that the profile has no model for, unless they were asked for by name."""
    lacking = {
        stage: role for stage in stages for role in reversed(STAGE_ROLES[stage]) if not models.name(role)
    }
    for stage, role in lacking.items():
        if stages[stage] or len(lacking) == len(stages):
            raise ModelError(
                f"the {stage} stage needs a {role}, which this profile lacks; use another profile"
            )
    return [stage for stage in stages if stage not in lacking]
