"""An embedded episodic-memory database for video. Start with `emdb.open`."""

from emdb.database import Database
from emdb.errors import EmdbError, InputError, MediaError, ModelError, StoreError
from emdb.schemas.results import (
    Answer,
    Check,
    Detection,
    Episode,
    Evidence,
    Ingested,
    Moment,
    Progress,
    Stats,
    Step,
    Still,
    Summary,
    Video,
)

open = Database

__all__ = [
    "Answer",
    "Check",
    "Database",
    "Detection",
    "EmdbError",
    "Episode",
    "Evidence",
    "Ingested",
    "InputError",
    "MediaError",
    "ModelError",
    "Moment",
    "Progress",
    "Stats",
    "Step",
    "Still",
    "StoreError",
    "Summary",
    "Video",
    "open",
]
