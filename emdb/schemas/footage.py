"""The values that pass between media, models, ingest, query and the store."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emdb.schemas.results import Cue as Cue
from emdb.schemas.results import Detection, SourceFile, Video, VideoWarning

Pixels = NDArray[np.uint8]  # height x width x RGB, upright
Greys = NDArray[np.uint8]  # height x width
Floats = NDArray[np.float32]

NOTE_KEY_PREFIX = "note:"  # of a memory that a model wrote from what it had read, not from frames
FINISHED = math.inf  # the mark of a stage that has read the whole video
PREVIEWED = 0.5  # the mark of the frames stage while only a preview's sparse frames are stored


@dataclass(frozen=True)
class Frame:
    """The picture that a player shows at an instant."""

    time_s: float
    pixels: Pixels
    larger: Callable[[], Pixels] | None = None  # converts it at the source's size, where that was asked for


class Box(NamedTuple):
    """A rectangle of a picture, in pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height

    def crop(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return image[self.top : self.bottom, self.left : self.right]

    def grown(self, across: int, down: int) -> Box:
        return Box(self.left - across, self.top - down, self.right + across, self.bottom + down)

    def joined(self, other: Box) -> Box:
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def shares_a_place(self, other: Box) -> bool:
        return self.overlap(other) > min(self.area, other.area) / 2

    def overlap(self, other: Box) -> int:
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return max(across, 0) * max(down, 0)


@dataclass(frozen=True)
class Passage:
    """Stored words about a span of a video."""

    content_hash: str
    start_s: float
    end_s: float
    text: str
    source: str  # speech, text or memory
    speaker: str | None = field(default=None, compare=False)  # an index does not know it


@dataclass(frozen=True)
class Picture:
    """A stored frame, as a language model is shown it."""

    content_hash: str
    time_s: float
    jpeg: bytes = field(repr=False)


@dataclass(frozen=True)
class Timeline:
    """One video's committed frames. A keyframe stands for every second up to the next one."""

    times_s: Floats  # a keyframe each, ascending
    ends_s: Floats  # a keyframe each
    vectors: Floats  # a keyframe each, unit length
    spatial_diffs: Floats  # a second each, against the second before; empty without the change stage
    flow_diffs: Floats  # likewise


@dataclass(frozen=True)
class Memory:
    """What an event shows. It never depends on a question."""

    key: str  # digest of the content hash, frames, models and prompt version
    content_hash: str
    start_s: float
    end_s: float
    narrative: str
    object_counts: str
    relations: str
    model: str


@dataclass(frozen=True)
class Sighting:
    """One run of a detector over one frame; stored even when it found nothing."""

    time_s: float
    model: str
    labels: tuple[str, ...]  # what an open-vocabulary detector was asked for; empty for its usual set
    detections: tuple[Detection, ...]


@dataclass(frozen=True)
class SpeechSource:
    """What a video's speech was read from, so that a change to any of it is noticed."""

    subtitles_stamp: str = ""  # a digest of the subtitle files beside it
    language: str | None = None  # these three as the user gave them
    audio_track: int | None = None
    vocabulary: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fingerprint:
    """Digests by which a file is recognised when whole, partly copied, or grown."""

    file_hash: str = ""  # SHA-256 of all its bytes
    prefix_hashes: tuple[str, ...] = ()  # short digests of ever longer starts of it; may be unknown
    # Of its last bytes, with "@" and their end if a run of zeros follows. None if unknown, or mere padding.
    tail_hash: str | None = None

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Fingerprint:
        return cls(stored["file_hash"], tuple(stored["prefix_hashes"]), stored["tail_hash"])


@dataclass(frozen=True)
class ForgottenFile:
    """What is kept of a forgotten video, so that `watch` does not add it again."""

    path_hash: str
    size_bytes: int
    modified_ns: int
    fingerprint: Fingerprint


@dataclass(frozen=True)
class VideoRecord:
    """A row of the videos table: the public description, and what ingest keeps about it."""

    video: Video
    size_bytes: int
    modified_ns: int
    marks_s: Mapping[str, float] = field(default_factory=dict)  # by stage: rows before this time count
    spatial_scale: float | None = None  # the video's usual change, which change_score divides by
    flow_scale: float | None = None
    described: bool = False  # its date, chapter marks, language and tracks have been worked out
    speech_source: SpeechSource | None = None  # None until the speech is begun
    fingerprint: Fingerprint = field(default_factory=Fingerprint)  # of the file as last ingested
    other_paths: tuple[str, ...] = ()  # of copies, and where the file used to be; the latest last

    def with_warnings(self, warnings: Iterable[VideoWarning]) -> VideoRecord:
        return replace(self, video=replace(self.video, warnings=tuple(dict.fromkeys(warnings))))

    @property
    def is_askable(self) -> bool:
        return bool(self.marks_s.get(self.video.main_stage))

    @property
    def source_file(self) -> SourceFile:
        modified_at = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=self.modified_ns // 1000)
        return SourceFile(self.video, self.size_bytes, modified_at)
