"""What the query steps read: the store, the models, and recently used videos kept in memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np

from emdb.config.search import NO_PICTURE_MATCH, VIDEOS_CACHED
from emdb.errors import InputError
from emdb.query.findings import Finding, Scope
from emdb.query.footage import Footage, blank_timeline
from emdb.schemas.footage import Floats, Picture
from emdb.schemas.results import Answer, Video
from emdb.store.latest import LatestVersions
from emdb.structure.episodes import build_tree
from emdb.structure.growing import extended_tree

if TYPE_CHECKING:
    from emdb.models.registry import Models
    from emdb.store.store import Store

_HELD: ContextVar[dict[str, Footage]] = ContextVar("held")


@dataclass(frozen=True)
class _Version:
    video: Video
    marks_s: tuple[tuple[str, float], ...]
    serial: int  # a stage that is read again ends at the same mark
    speakers: tuple[int, int]  # a renaming changes no record


class Library:
    def __init__(self, store: Store, models: Models) -> None:
        self.store = store
        self.models = models
        store.search.gpu.room_bytes = partial(_spare_gpu_bytes, models)
        self._loaded: LatestVersions[Footage] = LatestVersions(VIDEOS_CACHED)
        self.text_vector = lru_cache(1024)(self._embed)
        # The latest answer and its passages, which the language model's cache is likely to hold still.
        self.last_read: tuple[Answer, tuple[Finding, ...]] | None = None

    def footage(self, content_hash: str) -> Footage:
        entry = self.store.ledger.catalog().entries.get(content_hash)
        if entry is None:
            raise InputError("the video was forgotten meanwhile")
        marks_s, speakers = tuple(entry.record.marks_s.items()), self.store.reads.speakers.version()
        version = _Version(entry.record.video, marks_s, entry.serial, speakers)
        held = _HELD.get({}) if entry.record.video.is_stream else {}
        if content_hash not in held:
            held[content_hash] = self._loaded.get(content_hash, version, lambda: self._read(version))
        return held[content_hash]

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """Within it a stream does not grow, so that the steps of one question see the same footage."""
        token = _HELD.set({})
        try:
            yield
        finally:
            _HELD.reset(token)

    def askable(self, scope: Scope) -> list[Video]:
        """The scope's videos that have been read far enough to be asked about."""
        records = (record for record in self.store.ledger.records() if record.is_askable)
        return [
            record.video
            for record in records
            if scope.videos is None or record.video.content_hash in scope.videos
        ]

    def logits(self, cosines: Floats) -> Floats:
        """The log-odds that a text describes a frame."""
        embedder = self.models.embedder
        return embedder.logit_scale * np.asarray(cosines, np.float32) + embedder.logit_bias

    def match(self, footage: Footage, text: str) -> Floats:
        """The log-odds that `text` describes each keyframe."""
        if not footage.video.has_picture:
            return np.full_like(footage.timeline.times_s, NO_PICTURE_MATCH)
        return self.logits(footage.timeline.vectors @ self.text_vector(text))

    def pictures(self, footage: Footage, frames: Iterable[int]) -> list[Picture]:
        if not footage.video.has_picture:
            return []
        return self.store.reads.pictures(
            footage.video.content_hash, [footage.time_of(frame) for frame in frames]
        )

    def _embed(self, text: str) -> Floats:
        self.store.ledger.check_model("embedder", self.models.name("embedder"))
        return self.models.embedder.embed_texts([text])[0]

    def _read(self, version: _Version) -> Footage:
        video = version.video
        timeline = (
            self.store.reads.timeline(video.content_hash)
            if video.has_picture
            else blank_timeline(video.duration_s)
        )
        if not len(timeline.times_s):
            raise InputError(f"{video.video_id} has no frames yet; ingest it with the frames stage")
        # The tree is stored when ingest ends; a video that is still being read can be asked about too.
        episodes = self.store.reads.episodes(video.content_hash) if video.status == "ready" else []
        if video.is_stream and not episodes:
            episodes = extended_tree(self.store.reads.episodes(video.content_hash), timeline)
        passages = self.store.reads.passages(video.content_hash)
        return Footage(video, timeline, episodes or build_tree(timeline), passages)


def _spare_gpu_bytes(models: Models) -> float:
    """What the profile's models leave free on an NVIDIA card, whether or not they are loaded yet."""
    from emdb.models.runtime import hardware

    card = hardware.placement(models.choices.device)
    if card.device != "cuda":
        return 0.0
    return 1e9 * (card.free_gb - models.choices.gpu_memory_needed_gb(models.profile))
