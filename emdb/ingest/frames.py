"""The frames stage: a JPEG and an embedding for each keyframe."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, ClassVar

from emdb.config import ingest as config
from emdb.config.media import JPEG_SIDE_PX
from emdb.ingest.gate import Sample
from emdb.ingest.stage import Row
from emdb.media.images import encode_jpeg, shrink

if TYPE_CHECKING:
    from emdb.models.registry import Models

_ENCODERS = ThreadPoolExecutor(thread_name_prefix="jpeg")


class FramesStage:
    roles: ClassVar[tuple[str, ...]] = ("embedder",)

    def __init__(self, models: Models, before: Sample | None) -> None:
        self._embedder = models.embedder
        self._batch: list[Sample] = []
        self._rows: list[Row] = []

    def feed(self, sample: Sample) -> None:
        if sample.keyframe:
            self._batch.append(sample)
        if len(self._batch) == config.BATCH_FRAMES:
            self._embed()

    def flush(self, end_s: float) -> list[Row]:
        if self._batch:
            self._embed()
        ends_s = [*(row["time_s"] for row in self._rows[1:]), end_s]
        return [{**row, "end_s": end} for row, end in zip(self._rows, ends_s, strict=True)]

    def _embed(self) -> None:
        images = [shrink(sample.pixels, JPEG_SIDE_PX) for sample in self._batch]
        jpegs = _ENCODERS.map(encode_jpeg, images)  # while the model runs; a GPU would wait on them
        vectors = self._embedder.embed_images(images).astype("float16")
        self._rows += [
            {"time_s": sample.time_s, "jpeg": jpeg, "vector": vector}
            for sample, jpeg, vector in zip(self._batch, jpegs, vectors, strict=True)
        ]
        self._batch = []
