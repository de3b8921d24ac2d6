"""A live stream's record, which a recorder keeps changing at both ends."""

from __future__ import annotations

import json
import math
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace

import numpy as np
import pyarrow as pa

from emdb.errors import InputError
from emdb.schemas.footage import FINISHED, Sighting, Timeline, VideoRecord
from emdb.schemas.results import Detection, Episode, Track
from emdb.schemas.tables import SCHEMAS, STAGE_TABLES
from emdb.store.catalog import TABLE_STAGES, CatalogEntry
from emdb.store.disk.pieces import PieceFolder
from emdb.store.lance import Expr, col
from emdb.store.ledger import Ledger
from emdb.store.reads import VIDEO_COLUMNS, vectors_of
from emdb.store.tables import as_rows, of_video

# Derived tables whose rows tell of a span. An episode or a track stays for as long as its end does.
_SPAN_TABLES = [
    table
    for table, schema in SCHEMAS.items()
    if "start_s" in schema.names and table not in (*TABLE_STAGES, "episodes", "tracks")
]


class StreamStore:
    """Only the holder of the stream's lock may call the methods that write."""

    def __init__(self, ledger: Ledger, content_hash: str) -> None:
        self._ledger = ledger
        self._tables = ledger.tables
        self._hash = content_hash
        self._own = of_video(content_hash)
        self.pieces = PieceFolder(ledger.folder.path, content_hash)

    @property
    def record(self) -> VideoRecord:
        return self._entry.record

    def create(self, make_record: Callable[[Collection[str]], VideoRecord]) -> None:
        """`make_record` is given the ids that are taken."""
        with self._ledger.folder.writing():
            self.pieces.delete()
            self._ledger.put_record(make_record({known.video.video_id for known in self._ledger.records()}))
            self.pieces.create()

    def reopen(self, address: str, stages: Collection[str]) -> None:
        """Go on with these stages, each from where it had got to."""
        with self._writing() as entry:
            video = replace(entry.record.video, path=address)
            marks_s = dict.fromkeys(stages, video.kept_from_s) | {
                stage: video.duration_s if mark_s == FINISHED else mark_s
                for stage, mark_s in entry.record.marks_s.items()
            }
            # An index that has seen a finished stage would look no further.
            serial = secrets.randbits(63) if FINISHED in entry.record.marks_s.values() else entry.serial
            self._ledger.put_entry(
                replace(entry, record=replace(entry.record, video=video, marks_s=marks_s), serial=serial)
            )
            self._ledger.discard_uncommitted(self._hash)
            self._erase_before(video.kept_from_s)  # a kill may have come between the record and this

    def commit(self, rows: Mapping[str, pa.Table], change: Callable[[VideoRecord], VideoRecord]) -> None:
        """Add rows, by stage, and change the record as it stands now."""
        with self._writing() as entry:
            by_table = {STAGE_TABLES[stage]: part for stage, part in rows.items()}
            self._ledger.commit(change(entry.record), by_table)

    def drop_before(self, time_s: float, change: Callable[[VideoRecord], VideoRecord]) -> None:
        """Drop the footage before a chunk's start, and all that was made from it. The record goes first."""
        with self._writing() as entry:
            marks_s = {stage: max(mark_s, time_s) for stage, mark_s in entry.record.marks_s.items()}
            video = replace(entry.record.video, kept_from_s=time_s)
            record = change(replace(entry.record, video=video, marks_s=marks_s))
            kept = self._own & (col("chunk_s") >= time_s)
            counts = {table: self._tables.count(table, kept) for table in TABLE_STAGES}
            self._ledger.put_entry(replace(entry, record=record, row_counts=counts))
            self._erase_before(time_s)

    def timeline(self, start_s: float, end_s: float) -> Timeline:
        """Of the keyframes within a span, with times that count from the second in which it starts."""
        keyframes, changes = (
            self._between(table, VIDEO_COLUMNS[table], start_s, end_s) for table in ("keyframes", "changes")
        )
        zero_s = math.floor(start_s)
        seconds = (changes["time_s"].to_numpy() - zero_s).astype(int)
        diffs = np.zeros((2, seconds.max(initial=-1) + 1), np.float32)
        diffs[:, seconds] = [changes[column].to_numpy() for column in ("spatial_diff", "flow_diff")]
        times_s, ends_s = (keyframes[column].to_numpy() - zero_s for column in ("time_s", "end_s"))
        return Timeline(times_s, ends_s, vectors_of(keyframes), *diffs)

    def sightings(self, start_s: float, end_s: float) -> list[Sighting]:
        rows = self._between("sightings", ["time_s", "model", "labels", "detections"], start_s, end_s)
        return [
            Sighting(
                row["time_s"],
                row["model"],
                tuple(row["labels"]),
                tuple(Detection(**box) for box in row["detections"]),
            )
            for row in rows.to_pylist()
        ]

    def last_episode(self) -> Episode | None:
        """Of the top level."""
        rows = self._read("episodes", Episode, col("depth") == 0).sort_by("episode_id")
        return Episode(**rows[-1:].to_pylist()[0]) if len(rows) else None

    def put_episodes(self, episodes: Sequence[Episode]) -> None:
        """In place of those from the first one's id on."""
        with self._writing():
            self._tables.delete("episodes", self._own & (col("episode_id") >= episodes[0].episode_id))
            self._tables.append("episodes", self._rows("episodes", episodes))

    def revise_tracks(self, since_s: float, revise: Callable[[list[Track]], list[Track]]) -> None:
        """Replace the tracks that last until a time or later. A track whose id is negative gets a new one."""
        with self._writing():
            recent = col("end_s") >= since_s
            old = [Track(**row) for row in self._read("tracks", Track, recent).to_pylist()]
            ids = self._tables.read("tracks", ["track_id"], self._own)["track_id"].to_numpy()
            first_id = int(ids.max(initial=-1)) + 1
            new = revise(old)
            begun = (track for track in new if track.track_id < 0)
            numbered = [track for track in new if track.track_id >= 0]
            numbered += (replace(track, track_id=number) for number, track in enumerate(begun, first_id))
            if gone := {track.track_id for track in old} - {track.track_id for track in numbered}:
                self._tables.delete("tracks", self._own & col("track_id").isin(gone))
            if numbered:
                self._tables.upsert("tracks", self._rows("tracks", numbered), ["content_hash", "track_id"])

    def _erase_before(self, time_s: float) -> None:
        if not time_s:
            return
        self.pieces.drop_before(time_s)
        tables, own = self._tables, self._own
        for table in TABLE_STAGES:
            tables.delete(table, own & (col("chunk_s") >= 0) & (col("chunk_s") < time_s))
        tables.delete("sightings", own & (col("time_s") < time_s))  # those that questions added
        for table in _SPAN_TABLES:
            tables.delete(table, own & (col("start_s") < time_s))
        tables.delete("tracks", own & (col("end_s") <= time_s))
        for table in ("outlines", "features"):  # their rows have no times, and are made again on demand
            tables.delete(table, own)
        cited = tables.read("answers", ["evidence"], own)["evidence"].to_pylist()
        if old := [text for text in cited if any(moment["start_s"] < time_s for moment in json.loads(text))]:
            tables.delete("answers", own & col("evidence").isin(old))
        kept = self._read("episodes", Episode, (col("depth") == 0) & (col("end_s") > time_s))
        first_id = min(kept["episode_id"].to_pylist(), default=None)
        tables.delete("episodes", own if first_id is None else own & (col("episode_id") < first_id))

    @property
    def _entry(self) -> CatalogEntry:
        if entry := self._ledger.catalog().entries.get(self._hash):
            return entry
        raise InputError("the stream was forgotten meanwhile")

    @contextmanager
    def _writing(self) -> Iterator[CatalogEntry]:
        with self._ledger.folder.writing():
            yield self._entry

    def _between(self, table: str, columns: Sequence[str], start_s: float, end_s: float) -> pa.Table:
        where = self._own & (col("time_s") >= start_s) & (col("time_s") < end_s)
        return self._ledger.committed(table, columns, where).sort_by("time_s")

    def _read(self, table: str, kind: type, where: Expr) -> pa.Table:
        return self._tables.read(table, list(kind.__annotations__), self._own & where)

    def _rows(self, table: str, values: Sequence[Episode] | Sequence[Track]) -> pa.Table:
        return as_rows(table, ({"content_hash": self._hash, **asdict(value)} for value in values))
