"""What the public API returns. `--json`, the web API and MCP serialise these same classes."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from emdb.schemas.live import Gap

Outcome = Literal["ingested", "updated", "unchanged", "moved", "duplicate", "failed", "stopped"]
WarningKind = Literal[
    "cut_off",
    "damaged",
    "timestamp_jump",
    "subtitles_skipped",
    "speech_unclear",
    "text_unreadable",
    "gaps",
    "no_signal",
]


@dataclass(frozen=True)
class VideoWarning:
    """Something that is missing from, or doubtful about, what was read of a video."""

    kind: WarningKind
    message: str
    stage: str | None = None  # reading this stage again clears it; None if it is about the file


@dataclass(frozen=True)
class Video:
    video_id: str
    path: str
    content_hash: str  # SHA-256 of the file as first ingested; it stays if the file grows
    duration_s: float
    width: int  # as displayed; 0 for sound only
    height: int
    has_audio: bool
    status: str  # "ready"; "partial" while a started stage has not reached the end; or a stream's "live"
    warnings: tuple[VideoWarning, ...] = ()
    stages: tuple[str, ...] = ()  # those finished
    recorded_at: datetime | None = None  # from the file's tags, always with a time zone
    tags: tuple[str, ...] = ()  # the user's
    language: str | None = None  # of the speech, as an ISO 639 code
    kept_from_s: float = 0.0  # a stream's footage before this has been dropped

    @property
    def is_stream(self) -> bool:
        """Its `path` is then its address, less any password."""
        return self.path.startswith(("rtsp://", "rtsps://", "http://", "https://"))

    def clock_time(self, time_s: float) -> datetime | None:
        """When a moment of a stream was recorded, in this machine's time zone; None for a file."""
        if self.is_stream and self.recorded_at:
            return (self.recorded_at + timedelta(seconds=time_s)).astimezone()
        return None

    @property
    def has_picture(self) -> bool:
        return self.width > 0

    @property
    def main_stage(self) -> str:
        """The stage without which it cannot be asked about."""
        return "frames" if self.has_picture else "speech"

    @property
    def stages_with_gaps(self) -> set[str]:
        """Those that lost rows while the file was not there to be read again."""
        return {warning.stage for warning in self.warnings if warning.kind == "gaps" and warning.stage}


@dataclass(frozen=True)
class SourceFile:
    """A video's file, as it was when it was ingested."""

    video: Video
    size_bytes: int
    modified_at: datetime


@dataclass(frozen=True)
class Ingested:
    """What became of one file."""

    path: str
    outcome: Outcome
    video: Video | None = None
    error: str | None = None


@dataclass(frozen=True)
class Progress:
    """How far ingest has read one file."""

    path: str
    done_s: float
    duration_s: float  # 0 where the file does not say
    file_number: int = 1
    file_count: int = 1
    stages: tuple[str, ...] = ()  # being read, or "preview"; a large folder is read in passes


@dataclass(frozen=True)
class Detection:
    """An object and its box, as fractions of the frame's width and height."""

    label: str
    score: float
    x0: float
    y0: float
    x1: float
    y1: float


@dataclass(frozen=True)
class Episode:
    episode_id: int  # unique within a video
    parent_id: int | None
    depth: int
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Cue:
    """Words that are spoken or shown over a span."""

    start_s: float
    end_s: float
    text: str
    speaker: str | None = None


@dataclass(frozen=True)
class Speaker:
    """Someone who speaks in a video."""

    video_id: str
    speaker: str  # the transcript's name for them, the user's, or "Speaker 1" and so on
    seconds: float


@dataclass(frozen=True)
class Chapter:
    """A run of episodes about one thing."""

    start_s: float
    end_s: float
    title: str
    summary: str


@dataclass(frozen=True)
class Outline:
    """A video's summary and its chapters."""

    video_id: str
    duration_s: float
    summary: str  # empty while the outline is unfinished
    chapters: tuple[Chapter, ...]
    model: str


@dataclass(frozen=True)
class TimelineEpisode:
    """What is stored about one episode."""

    number: int  # counted from 1 through the whole video
    start_s: float
    end_s: float
    narrative: str  # empty until it is written
    speech: tuple[Cue, ...]
    screen_text: tuple[Cue, ...]  # only the lines that are new
    objects: dict[str, int]  # by label, the most that are in view at once
    notes: tuple[Cue, ...]  # what earlier questions found out


@dataclass(frozen=True)
class VideoTimeline:
    """What `emdb timeline` prints."""

    video_id: str
    start_s: float  # of the span asked for; its first and last episodes may reach outside
    end_s: float
    summary: str  # of the whole video
    chapters: tuple[Chapter, ...]
    episodes: tuple[TimelineEpisode, ...]
    missing: tuple[str, ...]  # "narratives" or "chapters", which `remember` writes


@dataclass(frozen=True)
class Track:
    """One object, for as long as it stays in view."""

    track_id: int  # unique within a video
    label: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Still:
    """A stored frame and the objects known to be in it."""

    time_s: float
    jpeg: bytes = field(repr=False)
    detections: tuple[Detection, ...] = ()


@dataclass(frozen=True)
class Moment:
    """A search result."""

    video_id: str
    start_s: float
    end_s: float
    time_s: float  # the best instant within the span
    score: float
    source: str  # visual, speech, text or memory
    text: str = ""  # the words that matched; empty for a picture
    weak: bool = False  # the nearest there is, yet probably not what was asked for
    speaker: str | None = None  # of the words, if they are spoken
    clock_time: datetime | None = None  # of `time_s`, in a stream


@dataclass(frozen=True)
class Evidence:
    video_id: str
    start_s: float
    end_s: float
    narrative: str
    object_counts: str = ""
    relations: str = ""
    speech: str = ""
    screen_text: str = ""
    frame_times_s: tuple[float, ...] = ()
    quote: str = ""  # the spoken or written words that support the answer
    clock_time: datetime | None = field(default=None, compare=False)  # of `start_s`, in a stream


@dataclass(frozen=True)
class Step:
    """One line of `--explain`."""

    name: str  # plan, retrieve, events, look, remember, reason, answer or check
    detail: str


@dataclass(frozen=True)
class Stats:
    frames: int  # shown to the answerer
    memories_built: int
    memories_reused: int
    seconds: float
    requests: int = 0  # to language models
    tokens: int = 0  # that those requests took


@dataclass(frozen=True)
class Answer:
    question: str
    answer: str
    choice: str | None  # the option's letter
    confidence: float
    found: bool
    evidence: tuple[Evidence, ...]  # best first; the nearest moments when not found
    stats: Stats
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Summary:
    """What `emdb show` prints."""

    video: Video
    row_counts: dict[str, int]  # by view
    episodes: tuple[Episode, ...]  # top level only
    memories: tuple[Evidence, ...]
    chapters: tuple[Chapter, ...] = ()
    gaps: tuple[Gap, ...] = ()  # of a stream


@dataclass(frozen=True)
class Check:
    """One line of `emdb doctor`."""

    name: str
    ok: bool
    detail: str
