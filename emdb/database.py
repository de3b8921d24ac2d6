"""The public API: the only place where the store, models, ingest and query meet.

Heavy modules are imported inside the methods that use them, so that `import emdb` stays quick.
"""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from emdb.errors import InputError, StoreError
from emdb.lazy import BuiltOnce, drop_built, is_built
from emdb.library.arguments import PathLike, Videos, flattened, paths_of
from emdb.schemas.live import Alert, Piece
from emdb.schemas.results import (
    Answer,
    Check,
    Cue,
    Evidence,
    Ingested,
    Moment,
    Outline,
    Progress,
    SourceFile,
    Speaker,
    Step,
    Still,
    Summary,
    Video,
    VideoTimeline,
)

if TYPE_CHECKING:
    import pyarrow as pa

    from emdb.ingest.request import StageNames
    from emdb.ingest.stages.terms import Terms
    from emdb.library.selection import When
    from emdb.models.registry import Models
    from emdb.models.roles import Prompt
    from emdb.query.library import Library
    from emdb.schemas.footage import VideoRecord
    from emdb.store.store import Store


class Database:
    """A folder of ingested videos. Models load on first use and stay loaded. Threads may share one."""

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        profile: str | None = None,
        roles: Mapping[str, str] | None = None,
        server: str | None = None,
        model: str | None = None,
        device: str | None = None,
    ) -> None:
        """Open the database at `path`, else at `EMDB_DB`, else in the user's data directory.

        `roles` names a hub model or a folder for any role. `server` and `model` hand narrating,
        reasoning and answering to an OpenAI-compatible server. `device` is auto, cpu, cuda or mps.
        """
        from platformdirs import user_data_dir

        from emdb.config.choices import read_choices

        self.path = Path(path or os.environ.get("EMDB_DB") or user_data_dir("emdb")).expanduser().absolute()
        self._choices = read_choices(
            self.path, profile=profile, roles=roles, server=server, model=model, device=device
        )

    @BuiltOnce
    def _store(self) -> Store:
        from emdb.store.store import Store

        return Store(self.path)

    @BuiltOnce
    def _models(self) -> Models:
        from emdb.models.registry import Models

        # Vectors of two models do not compare, so a database keeps the text embedder that it was built with.
        recorded = self._store.folder.models().get("text_embedder", "")
        kept = {"text_embedder": recorded} if "/" in recorded and self._store.ledger.records() else {}
        return Models(replace(self._choices, roles={**kept, **self._choices.roles}), self._store.derived)

    @BuiltOnce
    def _library(self) -> Library:
        from emdb.query.library import Library

        return Library(self._store, self._models)

    def ingest(
        self,
        *paths: PathLike | Iterable[PathLike],
        only: StageNames = None,
        skip: StageNames = None,
        redo: StageNames = None,
        language: str | None = None,
        audio_track: int | None = None,
        vocabulary: Terms = None,
        ray: str | None = None,
        skip_forgotten: bool = False,
        live: bool = False,
        name: str | None = None,
        keep: str | timedelta | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        on_result: Callable[[Ingested], None] | None = None,
        stop: threading.Event | None = None,
    ) -> list[Ingested]:
        """Read files and folders. A file that fails is reported in the result and stops no other.

        Setting `stop` makes it return early, and a rerun resumes. With `skip_forgotten`, files whose
        videos were forgotten are passed over, as under `watch`. `vocabulary` is a file or a list of
        names and terms for the transcriber.

        With `live`, it records the stream at a URL as the video `name`, until `stop` is set. Footage
        older than `keep`, such as "7d", is dropped.
        """
        from emdb.ingest.request import Request
        from emdb.ingest.runner import Hooks, ingest

        request = Request.checked(only, skip, redo, language, audio_track, skip_forgotten, vocabulary)
        hooks = Hooks(on_progress, on_result, stop or threading.Event())
        if live:
            from emdb.ingest.live.request import LiveRequest
            from emdb.ingest.live.runner import ingest_live

            wanted = LiveRequest.checked(flattened(paths), name, keep, request, ray)
            return [ingest_live(self._store, self._models, wanted, hooks)]
        if (name, keep) != (None, None):
            raise InputError("--name and --keep are for streams; add --live")
        return ingest(self._store, self._models, paths_of(paths), request, ray, hooks)

    def watch(
        self,
        *folders: PathLike | Iterable[PathLike],
        only: StageNames = None,
        skip: StageNames = None,
        language: str | None = None,
        audio_track: int | None = None,
        vocabulary: Terms = None,
        on_progress: Callable[[Progress], None] | None = None,
        on_result: Callable[[Ingested], None] | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        """Ingest the folders, then each video that is added, changed or moved there, until `stop` is set."""
        from emdb.ingest.request import Request
        from emdb.ingest.runner import Hooks, ingest
        from emdb.media.finding.watching import settled_files

        request = Request.checked(
            only, skip, None, language, audio_track, skip_forgotten=True, vocabulary=vocabulary
        )
        hooks = Hooks(on_progress, on_result, stop or threading.Event())
        for files in settled_files(paths_of(folders), hooks.stop):
            ingest(self._store, self._models, files, request, None, hooks)

    def ask(
        self,
        video: Videos | None,
        question: str,
        options: Sequence[str] = (),
        *,
        start_s: float | None = None,
        end_s: float | None = None,
        after: Answer | None = None,
        at_s: float | None = None,
        effort: str | None = None,
        preset: str = "default",
        folder: PathLike | None = None,
        tag: str | Iterable[str] | None = None,
        since: When | None = None,
        until: When | None = None,
        on_step: Callable[[Step], None] | None = None,
        on_text: Callable[[str], None] | None = None,
        on_evidence: Callable[[tuple[Evidence, ...]], None] | None = None,
    ) -> Answer:
        """Answer about one video, several, or with None the whole library.

        `after` is the answer that the question may follow up. "This" and "now" mean the time `at_s`.
        """
        from emdb.config.budget import check_effort
        from emdb.config.presets import preset_named
        from emdb.query.ask import Listeners, ask
        from emdb.query.periods import on_streams_clock, stream_spans, with_clock_times
        from emdb.query.question import Question

        asked = Question.checked(question, options, start_s, end_s, after, at_s)
        videos = self._selected(video, folder, tag, since, until)
        effort = self._choices.effort if effort is None else check_effort(effort)
        listeners = Listeners(on_step, on_text, on_evidence)
        known = self.videos()
        asked = on_streams_clock(asked, known, videos, stream_spans(known, videos, since, until))
        with self._library.held_still():
            answer = ask(self._library, videos, asked, preset_named(preset), effort, listeners)
        return with_clock_times(answer, known)

    def search(
        self,
        text: str | None = None,
        *,
        image: PathLike | None = None,
        video: Videos | None = None,
        k: int = 10,
        folder: PathLike | None = None,
        tag: str | Iterable[str] | None = None,
        since: When | None = None,
        until: When | None = None,
        speaker: str | None = None,
    ) -> list[Moment]:
        """The `k` distinct moments that best match words, an example picture, or both.

        With a `speaker`, only what they say is searched.
        """
        from emdb.query.periods import best_within, stream_spans
        from emdb.query.search.moments import search

        videos = self._selected(video, folder, tag, since, until)
        example = Path(image).expanduser() if image else None
        find = partial(search, self._library, videos, text, example, speaker=speaker)
        return best_within(find, k, stream_spans(self.videos(), videos, since, until))

    def alert(
        self, query: str, *, video: Videos | None = None, stop: threading.Event | None = None
    ) -> Iterator[Alert]:
        """Yields once each time that footage which is added from now on matches, until `stop` is set."""
        from emdb.query.alerts import Alerter

        return Alerter(self._library, query, self._selected(video)).follow(stop or threading.Event())

    def use_tool(self, video: PathLike | None, name: str, given: Mapping[str, Any]) -> Prompt:
        """Call one of the tools that `ask` gives a model, within one video or with None the whole library."""
        from emdb.query.ask import use_tool

        return use_tool(self._library, self._selected(video), name, given)

    def remember(
        self, *videos: Videos, ray: str | None = None, on_progress: Callable[[Progress], None] | None = None
    ) -> list[Outline]:
        """Build every level of memory for these videos, or for all. A rerun resumes."""
        from emdb.query.memory.remember import remember

        askable = (video for video in self.videos() if video.main_stage in video.stages)
        chosen = list(map(self.video, flattened(videos)) if videos else askable)
        with self._store.derived.required(), self._library_on(ray if chosen else None) as (library, workers):
            return [remember(library, self._described(video), on_progress, workers) for video in chosen]

    def summary(
        self, video: PathLike, *, redo: bool = False, on_progress: Callable[[Progress], None] | None = None
    ) -> Outline:
        """The video's summary and chapters, which are built on first use, or again with `redo`."""
        from emdb.query.memory.redo import outline_set_aside
        from emdb.query.memory.remember import summary

        found = self._described(self.video(video))
        with outline_set_aside(self._library, found) if redo else nullcontext():
            return summary(self._library, found, on_progress)

    @overload
    def timeline(
        self,
        video: PathLike,
        start_s: float | None = None,
        end_s: float | None = None,
        *,
        format: None = None,
    ) -> VideoTimeline: ...

    @overload
    def timeline(
        self, video: PathLike, start_s: float | None = None, end_s: float | None = None, *, format: str
    ) -> str: ...

    def timeline(
        self,
        video: PathLike,
        start_s: float | None = None,
        end_s: float | None = None,
        *,
        format: str | None = None,
    ) -> VideoTimeline | str:
        """What is stored of each episode that meets a span; with a `format`, as `text` or `markdown`."""
        from emdb.query.stored_timeline import stored_timeline
        from emdb.query.timeline_formats import format_timeline

        timeline = stored_timeline(self._library, self.video(video), start_s, end_s)
        return timeline if format is None else format_timeline(timeline, format)

    def extract(
        self,
        *videos: Videos | None,
        fields: str | Iterable[str] | None = None,
        schema: PathLike | Mapping[str, Any] | None = None,
        folder: PathLike | None = None,
        tag: str | Iterable[str] | None = None,
        since: When | None = None,
        until: When | None = None,
        save: str | None = None,
        stored_only: bool = False,
        ray: str | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> pa.Table:
        """Rows with these `fields`, or those of a JSON `schema`, from some videos or all. A rerun resumes.

        `save` makes them an SQL view of that name. `stored_only` runs no model, and gives the rows so far.
        """
        from emdb.query.extract import Extraction
        from emdb.query.extract.fields import read_table
        from emdb.query.periods import stream_spans
        from emdb.store.sql.saved import checked_name, save_view

        table, name = read_table(fields, schema), None if save is None else checked_name(save)
        named = [video for video in videos if video is not None]
        chosen = self._selected(flattened(named) if named else None, folder, tag, since, until)
        with self._library_on(None if stored_only else ray) as (library, workers):
            spans = stream_spans(self.videos(), chosen, since, until)
            rows = Extraction(library, table, stored_only, on_progress, workers).rows(chosen, spans)
        if name:
            save_view(self._store, name, rows)
        return rows

    def drop_view(self, name: str) -> None:
        """Remove a view that `extract` saved."""
        from emdb.store.sql.saved import drop_view

        drop_view(self._store, name)

    def sql(self, query: str) -> pa.Table:
        """Run one SELECT over the views and `search(text, k)`. It can neither change nor open a file."""
        from emdb.store.sql.queries import select

        return select(self._store, query, lambda text, k: self.search(text, k=k))

    def sql_batches(self, query: str) -> Generator[pa.RecordBatch, None, None]:
        """Like `sql`, for a result of any size: one batch or more, each made when it is asked for."""
        from emdb.store.sql.client import start_worker

        start_worker()  # first, so that the two processes import their libraries side by side
        from emdb.store.sql.queries import stream

        return stream(self._store, query, lambda text, k: self.search(text, k=k))

    def sql_within(self, video: PathLike, queries: Mapping[str, str]) -> dict[str, pa.Table]:
        """Run trusted queries over one video's rows, in this process and without the limits of `sql`."""
        from emdb.store.sql.queries import select_within

        return select_within(self._store, self.video(video), queries)

    def export(self, folder: PathLike) -> list[Path]:
        """Write each view to a Parquet file."""
        from emdb.store.sql.queries import export

        return export(self._store, Path(folder).expanduser())

    def videos(self) -> list[Video]:
        return [record.video for record in self._store.ledger.records()]

    def video(self, video: PathLike) -> Video:
        """The video with this id, unique prefix of an id, file name or path; or with this file's content."""
        return self._find(video)[0].video

    def videos_named(self, name: Videos, *more: Videos) -> list[Video]:
        """The videos of these names, or from the folders of these names: what `forget` would remove."""
        from emdb.library.selection import Folders, video_or_folder

        folders = Folders(self.videos())
        groups = (video_or_folder(folders, os.fspath(each), self.video) for each in flattened([name, *more]))
        return list(dict.fromkeys(video for group in groups for video in group))

    def source_files(self) -> list[SourceFile]:
        """Each video with the size and modification time that its file had when it was ingested."""
        return [record.source_file for record in self._store.ledger.records()]

    def model_name(self, role: str) -> str:
        """The model that plays a role; empty if the profile has none."""
        return self._models.name(role)

    def show(self, video: PathLike) -> Summary:
        from emdb.store.summary import summarise

        return summarise(self._store, self.video(video))

    def speech(self, video: PathLike) -> list[Cue]:
        """The spoken lines in time order; none for a video in which nobody speaks."""
        return self._store.reads.speech(self.video(video).content_hash)

    def speakers(self, video: PathLike, *, rename: Sequence[str] | None = None) -> list[Speaker]:
        """Who speaks, and for how long. `rename=(old, new)` first gives one of them a name."""
        from emdb.query.speakers import rename_speaker, speakers_of

        found = self.video(video)
        if rename is not None:
            rename_speaker(self._store, found, rename)
        return speakers_of(self._store, found)

    def transcript(self, video: PathLike, format: str = "text") -> str:
        """The speech as `text`, `srt` or `vtt`. A video with none raises an InputError that says why."""
        from emdb.text.transcripts import check_speech, format_transcript

        found = self.video(video)
        cues = self._store.reads.speech(found.content_hash)
        transcript = format_transcript(cues, format)
        check_speech(found, cues)
        return transcript

    def tag(self, video: PathLike, *tags: str | Iterable[str], remove: bool = False) -> Video:
        """Add tags to a video, or remove them. Returns the video as it is afterwards."""
        from emdb.library.selection import checked_tags

        changes = [tag for group in tags for tag in checked_tags(group)]
        return self._store.ledger.retag(self.video(video), changes, remove)

    def frames(
        self, video: PathLike, start_s: float = 0.0, end_s: float | None = None, *, limit: int = 8
    ) -> list[Still]:
        """Up to `limit` stored frames, spread evenly over a span; equal ends give that instant's frame."""
        return self._store.reads.stills(self.video(video).content_hash, start_s, end_s, limit)

    def source(self, video: PathLike) -> Path:
        """The video's file, provided that it is still the one that was ingested."""
        from emdb.media.finding.original import original_file

        record, copy = self._find(video)
        return copy or original_file(record)

    def pieces(self, video: PathLike, start_s: float = 0.0, end_s: float = math.inf) -> Iterator[Piece]:
        """A stream's recorded files that meet a span, in time order."""
        from emdb.store.disk.pieces import PieceFolder

        return PieceFolder(self.path, self.video(video).content_hash).between(start_s, end_s)

    def clip(self, video: PathLike, start_s: float, end_s: float, output: PathLike) -> Path:
        """Cut a moment out of the source file, or out of a stream's pieces."""
        from emdb.media.clip import cut_clip
        from emdb.media.live.pieces import clip_pieces

        if (found := self.video(video)).is_stream:
            pieces = list(self.pieces(video, start_s, end_s))
            return clip_pieces(found, pieces, start_s, end_s, Path(output).expanduser())
        return cut_clip(self.source(video), start_s, end_s, Path(output).expanduser())

    def forget(
        self, video: Videos, *more: Videos, on_progress: Callable[[Progress], None] | None = None
    ) -> list[Video]:
        """Remove all that is known of videos, or of those from a folder. Their sources are left alone.

        Returns the forgotten videos. A wrong name removes nothing. `on_progress` is told as each goes.
        """
        from emdb.store.disk.scratch import clear_scratch

        forgotten = self.videos_named(video, *more)
        for number, gone in enumerate(self._store.ledger.forget_in_batches(forgotten), 1):
            if on_progress:
                on_progress(Progress(gone.path, gone.duration_s, gone.duration_s, number, len(forgotten)))
        clear_scratch(self.path, {kept.content_hash for kept in self.videos()})
        return forgotten

    def compact(self) -> int:
        """Merge small files and erase forgotten rows. Returns the bytes freed."""
        from emdb.store.upkeep.compaction import compact

        return compact(self._store)

    def refresh_copies(self) -> None:
        """Update the tables' copies, from which the next process reads without loading LanceDB.

        Each command ends with this. It does nothing unless this object has needed LanceDB.
        """
        if is_built(self, "_store"):
            self._store.refresh_copies()

    def doctor(self, *, repair: bool = False) -> list[Check]:
        """Check the hardware, models and tables, and rebuild a stale or damaged index.

        `repair` first mends damaged tables. It sets their files aside, and adds a line for each loss.
        """
        from emdb.media.finding.original import has_original
        from emdb.models.doctor import check_models
        from emdb.store.disk.faults import DamageError
        from emdb.store.upkeep.checks import check_faiss, check_store, failed_check
        from emdb.store.upkeep.repair import repair_store

        if repairs := repair_store(self.path, has_original) if repair else []:
            drop_built(self)  # they hold what was read of the damaged tables
        try:
            stored = check_store(self._store)
        except DamageError as error:
            stored = [failed_check("database", error)]
        choices = self._choices
        with suppress(StoreError):
            choices = self._models.choices
        return [*check_models(choices), check_faiss(), *repairs, *stored]

    @contextmanager
    def _library_on(self, ray: str | None) -> Iterator[tuple[Library, int]]:
        """The library with its models here or on a Ray cluster, and how many workers run them."""
        if ray is None:
            yield self._library, 1
            return
        from emdb.models.runtime.remote import models_on_ray
        from emdb.query.library import Library

        with models_on_ray(ray, self._models) as shared:
            yield Library(self._store, shared), shared.workers

    def _find(self, video: PathLike) -> tuple[VideoRecord, Path | None]:
        """The record, and the file that was named if only its content led to the record."""
        try:
            return self._store.ledger.find(os.fspath(video)), None
        except InputError:
            from emdb.media.finding.original import find_by_content

            if found := find_by_content(self._store.ledger.records(), video):
                return found
            raise

    def _selected(
        self,
        video: Videos | None = None,
        folder: PathLike | None = None,
        tag: str | Iterable[str] | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> frozenset[str] | None:
        """The content hashes of the videos that pass every filter; None if there is no filter."""
        from emdb.library.selection import checked_tags, filtered

        tags = [] if tag is None else checked_tags(tag)
        if video is None and not tags and (folder, since, until) == (None, None, None):
            return None
        videos = self.videos() if video is None else list(map(self.video, flattened([video])))
        return frozenset(kept.content_hash for kept in filtered(videos, folder, tags, since, until))

    def _described(self, video: Video) -> Video:
        """The video, once any details that it lacks, such as its language, are filled in."""
        from emdb.ingest.details import fill_in_details

        fill_in_details(self._store, video.content_hash)
        return self.video(video.video_id)
