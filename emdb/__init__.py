"""An embedded episodic-memory database for video. Start with `emdb.open`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from emdb.telemetry import disable_telemetry

if TYPE_CHECKING:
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

    open = Database

disable_telemetry()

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

_HOMES = ("emdb.errors", "emdb.schemas.results", "emdb.schemas.live", "emdb.database")

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        """Names are imported on first use, so that emdb's child processes start without them."""
        if name not in __all__:
            raise AttributeError(f"module 'emdb' has no attribute {name!r}")
        wanted = "Database" if name == "open" else name
        return next(getattr(home, wanted) for home in map(import_module, _HOMES) if hasattr(home, wanted))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
