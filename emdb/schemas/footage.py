"""The values that pass between media, models, ingest, query and the store."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emdb.schemas.results import Cue as Cue
from emdb.schemas.results import Detection, SourceFile, Video

Pixels = NDArray[np.uint8]  # height x width x RGB, upright
Greys = NDArray[np.uint8]  # height x width
Floats = NDArray[np.float32]

NOTE_KEY_PREFIX = "note:"  # of a memory that a model wrote from what it had read, not from frames
FINISHED = math.inf  # the mark of a stage that has read the whole video
PREVIEWED = 0.5  # that of the frames stage while a few frames from all over the video stand in for its own
GAP_WARNING = "the {stage} stage may have gaps since a repair, until the file is ingested again"


@dataclass(frozen=True)
class Frame:
    """The picture that a player shows at a whole second."""

    time_s: float
    pixels: Pixels
    larger: Callable[[], Pixels] | None = None  # paints it at the source's size, where that was asked for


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
    language: str | None = None  # these two as the user gave them
    audio_track: int | None = None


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
    speech_source: SpeechSource | None = None  # None until the speech is begun, and in format 1

    @property
    def stages_with_gaps(self) -> set[str]:
        """Those that lost rows while the file was not there to be read again."""
        warning = self.video.warning or ""
        return {stage for stage in self.marks_s if GAP_WARNING.format(stage=stage) in warning}

    @property
    def is_askable(self) -> bool:
        return bool(self.marks_s.get(self.video.main_stage))

    @property
    def source_file(self) -> SourceFile:
        modified_at = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=self.modified_ns // 1000)
        return SourceFile(self.video, self.size_bytes, modified_at)
