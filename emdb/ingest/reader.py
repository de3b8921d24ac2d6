"""Turns one video into chunks of rows. Local ingest and Ray workers both run this, and it writes nothing."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from statistics import fmean
from typing import TYPE_CHECKING

import pyarrow as pa

from emdb.config import ingest as config
from emdb.config.text import SOURCE_SIDE_PX
from emdb.errors import InputError, MediaError, ModelError
from emdb.ingest.prefetch import prefetch
from emdb.ingest.stages import speech
from emdb.ingest.stages.gate import Sample
from emdb.ingest.stages.glimpses import gate_with_glimpses
from emdb.ingest.stages.preview import preview_rows
from emdb.ingest.stages.stage import PictureStage, Row
from emdb.media.pictures.frames import FrameReader
from emdb.schemas.footage import PREVIEWED, Cue
from emdb.schemas.results import Progress, Video, VideoWarning
from emdb.schemas.stages import STAGES
from emdb.schemas.tables import SCHEMAS, STAGE_TABLES
from emdb.text.files import printable_name

if TYPE_CHECKING:
    from emdb.models.registry import Models

PICTURE_STAGES: dict[str, type[PictureStage]] = {
    stage.name: resolve_name(stage.picture_stage) for stage in STAGES if stage.picture_stage
}
STAGE_ROLES = {"speech": speech.ROLES, **{name: stage.roles for name, stage in PICTURE_STAGES.items()}}


@dataclass(frozen=True)
class Job:
    """What is left to do for one video."""

    video: Video
    marks_s: Mapping[str, float]  # by stage: where it starts
    speech_options: speech.SpeechOptions = field(default_factory=speech.SpeechOptions)
    is_preview: bool = False  # only a few frames are read
    screen: Sequence[Cue] = ()  # the screen text that is stored already, which speech takes its terms from


@dataclass(frozen=True)
class Chunk:
    """Rows to commit together."""

    rows: Mapping[str, pa.Table]  # by stage
    mark_s: float  # how far those stages have now read
    duration_s: float | None = None  # as decoded, once known
    warning: VideoWarning | None = None


@dataclass(frozen=True)
class End:
    error: str | None = None


Report = Chunk | Progress | End
_Lane = Generator[Chunk | float, None, None]  # chunks, and between them the time reached


def read_here(jobs: Iterable[Job], models: Models) -> Generator[tuple[Job, Report], None, None]:
    for job in jobs:
        for event in read_video(job, models):
            yield job, event


def read_video(job: Job, models: Models) -> Iterator[Report]:
    """Chunks and progress, then one `End`. It raises only if a model cannot be loaded, before any chunk."""
    try:
        yield from _interleave(job, models)
    except ModelError:
        raise
    except (InputError, MediaError) as error:
        yield End(str(error))
    except Exception as error:  # one bad file must not end a long run
        name = printable_name(Path(job.video.path))
        yield End(f"{name} could not be ingested ({error!r}); run ingest again to resume it")
    else:
        yield End()


def _interleave(job: Job, models: Models) -> Iterator[Chunk | Progress]:
    """Advance whichever of picture and sound lags, so that the video is committed from its start.

    The picture goes first: its text helps with the speech, and if it cannot be decoded nothing is stored.
    """
    video, screen = job.video, list(job.screen)
    marks_s: dict[_Lane, float] = {}
    if job.is_preview:
        marks_s[_read_preview(video, models)] = 0.0
    elif due_s := {stage: mark_s for stage, mark_s in job.marks_s.items() if stage in PICTURE_STAGES}:
        marks_s[_read_pictures(video, due_s, models)] = min(due_s.values())
    if "speech" in job.marks_s:
        start_s = job.marks_s["speech"]
        marks_s[_read_speech(speech.read_speech(video, start_s, models, job.speech_options, screen))] = (
            start_s
        )
    reached_s = dict(marks_s)
    while marks_s:
        lane = min(marks_s, key=marks_s.__getitem__)
        item = next(lane, None)
        if item is None:
            del marks_s[lane]
            reached_s[lane] = max(reached_s[lane], video.duration_s)
        elif isinstance(item, Chunk):
            if item.rows:
                marks_s[lane], reached_s[lane] = item.mark_s, max(reached_s[lane], item.mark_s)
            if "text" in item.rows:
                screen += screenfuls(item.rows["text"])
            yield item
        else:
            reached_s[lane] = max(reached_s[lane], item)
            done_s = fmean(min(time_s, video.duration_s or time_s) for time_s in reached_s.values())
            yield Progress(video.path, done_s, video.duration_s)


def screenfuls(rows: pa.Table) -> list[Cue]:
    return [Cue(**row) for row in rows.select(["start_s", "end_s", "text"]).to_pylist()]


def _read_pictures(video: Video, marks_s: Mapping[str, float], models: Models) -> _Lane:
    start_s = min(marks_s.values())
    larger_side_px = SOURCE_SIDE_PX if any(PICTURE_STAGES[name].needs_source_size for name in marks_s) else 0
    reader = FrameReader(Path(video.path), max(start_s - 1, 0.0), larger_side_px=larger_side_px, per_second=2)
    stages: dict[str, PictureStage] = {}
    chunk_s = start_s
    previous: Sample | None = None

    def flush(end_s: float) -> Generator[Chunk, None, dict[str, pa.Table]]:
        rows = {name: stage_table(name, chunk_s, stage.flush(end_s)) for name, stage in stages.items()}
        for stage in stages.values():
            if stage.warning:
                yield Chunk({}, chunk_s, warning=stage.warning)
        return rows

    with closing(prefetch(gate_with_glimpses(reader), config.PREFETCH_FRAMES)) as samples:
        for sample in samples:
            if sample.time_s >= start_s and sample.time_s % config.CHUNK_S == 0:
                if stages:
                    rows = yield from flush(sample.time_s)
                    yield Chunk(rows, sample.time_s)
                chunk_s = sample.time_s
                due = [name for name, mark_s in marks_s.items() if mark_s <= chunk_s]
                stages = {name: PICTURE_STAGES[name](models, previous) for name in due}
            feed_stages(stages.values(), sample)
            previous = previous if sample.is_glimpse else sample
            yield sample.time_s
    if stages and previous:
        rows = yield from flush(reader.duration_s)
        yield Chunk(rows, previous.time_s + 1, reader.duration_s, reader.warning)


def feed_stages(stages: Iterable[PictureStage], sample: Sample) -> None:
    light = replace(sample, larger=None)  # a batch of full-size frames would take too much memory
    for stage in stages:
        if stage.takes_glimpses or not sample.is_glimpse:
            stage.feed(sample if stage.needs_source_size else light)


def _read_preview(video: Video, models: Models) -> _Lane:
    if rows := (yield from preview_rows(video, models)):
        yield Chunk({"frames": stage_table("frames", 0.0, rows)}, PREVIEWED)


def _read_speech(events: Iterator[speech.SpeechChunk | float]) -> _Lane:
    for event in events:
        if not isinstance(event, speech.SpeechChunk):
            yield event
        elif event.rows is None:
            yield Chunk({}, event.chunk_s, warning=event.warning)
        else:
            rows = {"speech": stage_table("speech", event.chunk_s, event.rows)}
            yield Chunk(rows, event.chunk_s + config.CHUNK_S, warning=event.warning)


def stage_table(stage: str, chunk_s: float, rows: list[Row]) -> pa.Table:
    schema = SCHEMAS[STAGE_TABLES[stage]]
    schema = schema.remove(schema.get_field_index("content_hash"))
    return pa.Table.from_pylist([{**row, "chunk_s": chunk_s} for row in rows], schema)
