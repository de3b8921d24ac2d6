"""Runs the picture stages over pieces. A piece is a chunk."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from emdb.config.media import JPEG_SIDE_PX
from emdb.config.text import SOURCE_SIDE_PX
from emdb.ingest.reader import PICTURE_STAGES, Chunk, feed_stages, stage_table
from emdb.ingest.stages.gate import Sample, gate
from emdb.ingest.stages.glimpses import gate_with_glimpses
from emdb.media.live.pieces import piece_frames
from emdb.media.pictures.images import fit
from emdb.schemas.footage import Frame
from emdb.schemas.live import Piece
from emdb.schemas.results import Video

if TYPE_CHECKING:
    from emdb.models.registry import Models


class PictureReader:
    """Keeps the last piece's frames, so that while the stages are level it is decoded once for all."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._decoded: tuple[Piece, list[Sample]] | None = None
        self._before: dict[str, Sample] = {}  # by stage: the last second that it read

    def read(self, stage_name: str, piece: Piece, video: Video) -> Chunk:
        seconds, samples = piece.seconds, self._samples(piece)
        before = self._before.get(stage_name)
        if before and before.time_s == seconds.start - 1:
            is_still = not samples[0].thumbnail.differs(before.thumbnail)
            samples = [replace(samples[0], still=is_still, changed=not is_still), *samples[1:]]
        else:
            before = None
        stage = PICTURE_STAGES[stage_name](self._models, before)
        for sample in samples:
            feed_stages([stage], sample)
        self._before[stage_name] = next(sample for sample in reversed(samples) if not sample.is_glimpse)
        rows = stage_table(stage_name, seconds.start, stage.flush(seconds.stop))
        return Chunk({stage_name: rows}, seconds.stop, warning=stage.warning)

    def read_gap(self, stage_name: str, start_s: float, end_s: float, video: Video) -> Chunk:
        """A gap opens with one frame that says so. Otherwise the picture before it would stand for it."""
        rows = []
        if stage_name == "frames":
            stage = PICTURE_STAGES[stage_name](self._models, None)
            feed_stages([stage], *gate([Frame(start_s, _no_signal(video))]))
            rows = stage.flush(start_s + 1)
        return Chunk({stage_name: stage_table(stage_name, start_s, rows)}, end_s)

    def _samples(self, piece: Piece) -> list[Sample]:
        if self._decoded is None or self._decoded[0] != piece:
            self._decoded = None  # freed before the next is decoded
            self._decoded = piece, list(gate_with_glimpses(piece_frames(piece, SOURCE_SIDE_PX)))
        return self._decoded[1]


def _no_signal(video: Video) -> np.ndarray:
    card = Image.new("RGB", fit(video.width, video.height, JPEG_SIDE_PX))
    middle = card.width / 2, card.height / 2
    ImageDraw.Draw(card).text(middle, "No signal", "gray", anchor="mm", font_size=max(card.height // 10, 8))
    return np.asarray(card)
