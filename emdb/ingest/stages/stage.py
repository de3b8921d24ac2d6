"""What the stages have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from emdb.ingest.stages.gate import Sample
    from emdb.models.registry import Models
    from emdb.models.roles import TextEmbedder
    from emdb.schemas.footage import Cue
    from emdb.schemas.results import VideoWarning

Row = dict[str, Any]  # by column, less content_hash and chunk_s


class PictureStage(ABC):
    """Is fed a chunk's frames, then flushed. Each chunk gets a new instance, so resuming changes no row."""

    roles: ClassVar[tuple[str, ...]] = ()  # of the models that it needs
    needs_source_size: ClassVar[bool] = False  # whether it calls `Sample.at_source_size`
    takes_glimpses: ClassVar[bool] = False  # whether it is also fed those, between the seconds
    warning: VideoWarning | None = None  # read after the flush, and kept with the video

    @abstractmethod
    def __init__(self, models: Models, before: Sample | None) -> None:
        """`before` is the second before the chunk."""

    @abstractmethod
    def feed(self, sample: Sample) -> None:
        """Take the next second."""

    @abstractmethod
    def flush(self, end_s: float) -> list[Row]:
        """The chunk's rows."""


def cue_rows(cues: Sequence[Cue], embedder: TextEmbedder) -> list[Row]:
    if not cues:
        return []
    vectors = embedder.embed([cue.text for cue in cues])
    return [
        {"start_s": cue.start_s, "end_s": cue.end_s, "text": cue.text, "vector": vector.astype("float16")}
        for cue, vector in zip(cues, vectors, strict=True)
    ]
