"""The frames stage: a JPEG and an embedding for each keyframe."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from emdb.config import ingest as config
from emdb.config.media import JPEG_SIDE_PX
from emdb.ingest.stages.gate import Sample
from emdb.ingest.stages.stage import PictureStage, Row
from emdb.media.pictures.images import encode_jpeg, shrink
from emdb.models.roles import batch_size
from emdb.models.runtime.threads import share_out
from emdb.schemas.footage import Pixels

if TYPE_CHECKING:
    from emdb.models.registry import Models


class FramesStage(PictureStage):
    roles = ("embedder",)
    takes_glimpses = True

    def __init__(self, models: Models, before: Sample | None) -> None:
        self._embedder = models.embedder
        self._batch_size = batch_size(self._embedder, config.BATCH_FRAMES)
        self._batch: list[Sample] = []
        self._rows: list[Row] = []

    def feed(self, sample: Sample) -> None:
        if sample.keyframe:
            self._batch.append(sample)
        if len(self._batch) == self._batch_size:
            self._embed()

    def flush(self, end_s: float) -> list[Row]:
        if self._batch:
            self._embed()
        ends_s = [*(row["time_s"] for row in self._rows[1:]), end_s]
        return [{**row, "end_s": end} for row, end in zip(self._rows, ends_s, strict=True)]

    def _embed(self) -> None:
        images = stored_size(self._batch)
        jpegs = share_out(encode_jpeg, images)  # while the model runs; a GPU would wait on them
        vectors = self._embedder.embed_images(images).astype("float16")
        self._rows += [
            {"time_s": sample.time_s, "jpeg": jpeg, "vector": vector}
            for sample, jpeg, vector in zip(self._batch, jpegs, vectors, strict=True)
        ]
        self._batch = []


def stored_size(samples: Sequence[Sample]) -> list[Pixels]:
    """The frames at the size that is stored, which is what the embedder and the detector see."""
    return list(share_out(lambda sample: shrink(sample.pixels, JPEG_SIDE_PX), samples))
