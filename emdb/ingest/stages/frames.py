"""The frames stage: a JPEG and an embedding for each keyframe."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

from emdb.config import ingest as config
from emdb.config.media import JPEG_SIDE_PX
from emdb.ingest.stages.gate import Sample, Thumbnail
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
        self._embedded: Thumbnail | None = None  # the last keyframe that got a vector of its own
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
        are_new = [self._is_new(sample.thumbnail) for sample in self._batch]
        vectors = iter(self._embedder.embed_images(list(compress(images, are_new))).astype("float16"))
        for sample, jpeg, is_new in zip(self._batch, jpegs, are_new, strict=True):
            vector = next(vectors) if is_new else self._rows[-1]["vector"]
            self._rows.append({"time_s": sample.time_s, "jpeg": jpeg, "vector": vector})
        self._batch = []

    def _is_new(self, thumbnail: Thumbnail) -> bool:
        if self._embedded and thumbnail.adds_little(self._embedded):
            return False
        self._embedded = thumbnail
        return True


def stored_size(samples: Sequence[Sample]) -> list[Pixels]:
    """The frames at the size that is stored, which is what the embedder and the detector see."""
    return list(share_out(lambda sample: shrink(sample.pixels, JPEG_SIDE_PX), samples))
