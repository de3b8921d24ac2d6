"""An embedded episodic-memory database for video. Start with `emdb.open`."""

from emdb.database import Database
from emdb.errors import EmdbError, InputError, MediaError, ModelError, StoreError
from emdb.schemas.live import Alert, Gap, Piece
from emdb.schemas.results import (
    Answer,
    Chapter,
    Check,
    Cue,
    Detection,
    Episode,
    Evidence,
    Ingested,
    Moment,
    Outline,
    Progress,
    SourceFile,
    Speaker,
    Stats,
    Step,
    Still,
    Summary,
    TimelineEpisode,
    Track,
    Video,
    VideoTimeline,
    VideoWarning,
)
from emdb.telemetry import disable_telemetry

disable_telemetry()

open = Database

__all__ = [
    "Alert",
    "Answer",
    "Chapter",
    "Check",
    "Cue",
    "Database",
    "Detection",
    "EmdbError",
    "Episode",
    "Evidence",
    "Gap",
    "Ingested",
    "InputError",
    "MediaError",
    "ModelError",
    "Moment",
    "Outline",
    "Piece",
    "Progress",
    "SourceFile",
    "Speaker",
    "Stats",
    "Step",
    "Still",
    "StoreError",
    "Summary",
    "TimelineEpisode",
    "Track",
    "Video",
    "VideoTimeline",
    "VideoWarning",
    "open",
]
