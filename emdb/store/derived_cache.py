"""Cached results for a video: memories, outlines, tracks, sightings, features, answers and extractions."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, fields
from datetime import UTC, datetime
from typing import Any

from emdb.errors import StoreError
from emdb.schemas.extracted import Extracted
from emdb.schemas.footage import Cue, Memory, Picture, Sighting
from emdb.schemas.results import Answer, Chapter, Outline, Track
from emdb.store.disk.faults import ReadOnlyError
from emdb.store.lance import col
from emdb.store.ledger import Ledger
from emdb.store.reads import ASKED_CHUNK_S, VideoReads
from emdb.store.tables import as_rows, of_video

Rows = Iterable[dict[str, Any]]
_IS_REQUIRED = ContextVar("is_required", default=False)

log = logging.getLogger(__name__)


class DerivedCache:
    def __init__(self, ledger: Ledger, reads: VideoReads) -> None:
        self._ledger = ledger
        self._reads = reads
        self._has_warned = False

    def memories(self, keys: Iterable[str]) -> dict[str, Memory]:
        columns = [field.name for field in fields(Memory)]
        rows = self._ledger.committed("memories", columns, col("key").isin(keys))
        return {row["key"]: Memory(**row) for row in rows.to_pylist()}

    def video_memories(self, content_hash: str) -> list[Memory]:
        """In time order."""
        return self._reads.values(Memory, "memories", content_hash, "start_s", "end_s", "key")

    def save_memories(self, memories: Iterable[Memory]) -> None:
        by_key = {memory.key: memory for memory in memories}

        def unsaved() -> Rows:
            saved = self.memories(by_key)
            return (
                {**asdict(memory), "created_at": _now()} for key, memory in by_key.items() if key not in saved
            )

        self._save("memories", unsaved)

    def outline(self, content_hash: str) -> tuple[str, Outline] | None:
        """The key and the outline, which may be unfinished."""
        record = self._ledger.record(content_hash)
        rows = self._ledger.committed_of("outlines", ["key", "summary", "chapters", "model"], [content_hash])
        if record is None or not len(rows):
            return None
        row, video = rows.to_pylist()[0], record.video
        chapters = tuple(Chapter(**chapter) for chapter in row["chapters"])
        return row["key"], Outline(video.video_id, video.duration_s, row["summary"], chapters, row["model"])

    def save_outline(self, content_hash: str, key: str, outline: Outline) -> None:
        """Replace the video's outline. One with no summary is unfinished, and the views leave it out."""
        self._replace("outlines", content_hash, [{**asdict(outline), "key": key}])

    def tracks(self, content_hash: str) -> list[Track]:
        return self._reads.values(Track, "tracks", content_hash, "track_id")

    def save_tracks(self, content_hash: str, tracks: Iterable[Track]) -> None:
        if (tracks := list(tracks)) != self.tracks(content_hash):
            self._replace("tracks", content_hash, map(asdict, tracks), "track_id")

    def save_chapter_marks(self, content_hash: str, marks: Iterable[Cue]) -> None:
        rows = ({"position": position, **asdict(mark)} for position, mark in enumerate(marks))
        self._replace("chapter_marks", content_hash, rows, "position")

    def save_sightings(self, content_hash: str, sightings: Iterable[Sighting]) -> None:
        by_key = {_sighting_key(sighting): sighting for sighting in sightings}

        def unsaved() -> Rows:
            times_s = [sighting.time_s for sighting in by_key.values()]
            saved = {_sighting_key(sighting) for sighting in self._reads.sightings(content_hash, times_s)}
            shared = {"content_hash": content_hash, "chunk_s": ASKED_CHUNK_S}
            return ({**shared, **asdict(sighting)} for key, sighting in by_key.items() if key not in saved)

        self._save("sightings", unsaved)

    def load_features(self, model: str, pictures: Sequence[Picture]) -> dict[Picture, bytes]:
        by_key = {_feature_key(model, picture): picture for picture in pictures}
        rows = self._ledger.committed("features", ["key", "features"], col("key").isin(by_key))
        return {by_key[row["key"]]: row["features"] for row in rows.to_pylist()}

    def save_features(self, model: str, features: Mapping[Picture, bytes]) -> None:
        def unsaved() -> Rows:
            saved = self.load_features(model, list(features))
            return (
                {
                    "content_hash": picture.content_hash,
                    "key": _feature_key(model, picture),
                    "features": values,
                }
                for picture, values in features.items()
                if picture not in saved
            )

        self._save("features", unsaved)

    def extracted(self, keys: Iterable[str]) -> list[Extracted]:
        """Of every video that has them."""
        columns = [field.name for field in fields(Extracted)]
        rows = self._ledger.committed("extractions", columns, col("key").isin(keys))
        return [Extracted(**row) for row in rows.to_pylist()]

    def extracted_last(self, content_hash: str, key_prefix: str) -> list[Extracted]:
        """Of those whose key starts so, the one that reaches furthest, if there is any."""
        rows = self._ledger.committed("extractions", ["key", "end_s"], of_video(content_hash)).sort_by(
            "end_s"
        )
        return self.extracted([key for key in rows["key"].to_pylist() if key.startswith(key_prefix)][-1:])

    def save_extracted(self, entries: Iterable[Extracted]) -> None:
        by_key = {(entry.content_hash, entry.key): entry for entry in entries}

        def unsaved() -> Rows:
            saved = {(entry.content_hash, entry.key) for entry in self.extracted(key for _, key in by_key)}
            return (asdict(entry) for key, entry in by_key.items() if key not in saved)

        self._save("extractions", unsaved)

    def save_answer(self, answer: Answer) -> None:
        """A row for each cited video with its own evidence, so that forgetting one erases its words."""

        def rows() -> Rows:
            shared = {**vars(answer), "asked_at": _now()}
            for record in self._ledger.records():
                cited = [
                    asdict(moment) for moment in answer.evidence if moment.video_id == record.video.video_id
                ]
                if cited:
                    evidence = json.dumps(cited, ensure_ascii=False, default=float)
                    yield {**shared, "content_hash": record.video.content_hash, "evidence": evidence}

        self._save("answers", rows)
        self._has_warned = False

    def _save(self, table: str, rows: Callable[[], Rows]) -> None:
        """`rows` runs under the write lock, so what it finds missing stays missing until it is added."""
        with self.if_possible(), self._ledger.folder.writing():
            known = self._ledger.catalog().entries
            self._ledger.tables.append(
                table, as_rows(table, (row for row in rows() if row["content_hash"] in known))
            )

    def _replace(self, table: str, content_hash: str, rows: Rows, *keys: str) -> None:
        labelled = as_rows(table, ({**row, "content_hash": content_hash} for row in rows))
        with self.if_possible(), self._ledger.folder.writing():
            if self._ledger.record(content_hash):
                self._ledger.tables.replace(table, content_hash, labelled, ["content_hash", *keys])

    @contextmanager
    def if_possible(self) -> Iterator[None]:
        """For optional writes: a failure logs one warning and does not raise."""
        try:
            yield
        except StoreError as error:
            if _IS_REQUIRED.get() and not isinstance(error, ReadOnlyError):
                raise
            if not self._has_warned:
                log.warning("new memories and answers are not kept: %s", error)
            self._has_warned = True

    @contextmanager
    def required(self) -> Iterator[None]:
        """For work whose purpose is to be stored: a failed write raises."""
        token = _IS_REQUIRED.set(True)
        try:
            yield
        finally:
            _IS_REQUIRED.reset(token)


def _sighting_key(sighting: Sighting) -> tuple[float, str, tuple[str, ...]]:
    return float(sighting.time_s), sighting.model, tuple(sighting.labels)


def _feature_key(model: str, picture: Picture) -> str:
    named = json.dumps([model, picture.content_hash, float(picture.time_s)])
    return hashlib.sha256(named.encode() + picture.jpeg).hexdigest()


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
