"""One version of the videos table, which decides what rows of the other tables count."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from emdb.config.store import FORMAT_VERSION
from emdb.schemas.footage import FINISHED, Fingerprint, SpeechSource, VideoRecord
from emdb.schemas.results import Video, VideoWarning
from emdb.schemas.tables import STAGE_TABLES

TABLE_STAGES = {table: stage for stage, table in STAGE_TABLES.items()}
_CONVERTED = ("status", "stages", "recorded_at", "tags", "warnings", "kept_from_s")
_KEPT_FROM = "kept_from"  # a mark among the stages' own, before which a stream's rows no longer count
_PLAIN_COLUMNS = [column.name for column in fields(Video) if column.name not in _CONVERTED]


@dataclass(frozen=True)
class CatalogEntry:
    record: VideoRecord
    serial: int  # tells a video from the same video ingested again after it was forgotten or restarted
    row_counts: Mapping[str, int] = field(default_factory=dict)  # by stage table

    def row_count(self, table: str) -> int | None:
        """How many of ingest's rows lie below the mark; None if they are not counted yet."""
        return self.row_counts.get(table) if self.mark_s(table) else 0

    def mark_s(self, table: str) -> float:
        return self.record.marks_s.get(TABLE_STAGES[table], 0.0)

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> CatalogEntry:
        marks_s = {mark["stage"]: mark["mark_s"] for mark in row["marks_s"]}
        kept_from_s = marks_s.pop(_KEPT_FROM, 0.0)
        finished = tuple(stage for stage in STAGE_TABLES if marks_s.get(stage) == FINISHED)
        video = Video(
            **{name: row[name] for name in _PLAIN_COLUMNS},
            status="ready" if finished and len(finished) == len(marks_s) else "partial",
            stages=finished,
            recorded_at=row["recorded_at"] and datetime.fromisoformat(row["recorded_at"]),
            tags=tuple(row["tags"]),
            warnings=tuple(VideoWarning(**warning) for warning in row["warnings"]),
            kept_from_s=kept_from_s,
        )
        if video.is_stream and "frames" not in finished:
            video = replace(video, status="live", stages=tuple(filter(marks_s.get, STAGE_TABLES)))
        counts = {count["table"]: count["rows"] for count in row["row_counts"]}
        scales = row["spatial_scale"], row["flow_scale"]
        stamp = row["size_bytes"], row["modified_ns"]
        source = row["speech_source"] and SpeechSource(
            **row["speech_source"], vocabulary=tuple(row["vocabulary"])
        )
        identity = Fingerprint.of(row["fingerprint"]), tuple(row["other_paths"])
        record = VideoRecord(video, *stamp, marks_s, *scales, row["described"], source, *identity)
        return cls(record, row["serial"], counts)

    def to_row(self) -> dict[str, Any]:
        marks_s = [
            {"stage": stage, "mark_s": mark_s} for stage, mark_s in sorted(self.record.marks_s.items())
        ]
        video = self.record.video
        if video.kept_from_s:
            marks_s.append({"stage": _KEPT_FROM, "mark_s": video.kept_from_s})
        return {
            **vars(self.record),
            **asdict(video),
            "recorded_at": video.recorded_at and video.recorded_at.isoformat(),
            "marks_s": marks_s,
            "speech_source": self.record.speech_source and asdict(self.record.speech_source),
            "vocabulary": self.record.speech_source.vocabulary if self.record.speech_source else (),
            "fingerprint": asdict(self.record.fingerprint),
            "format": FORMAT_VERSION,
            "serial": self.serial,
            "row_counts": [{"table": table, "rows": rows} for table, rows in self.row_counts.items()],
        }


@dataclass(frozen=True, eq=False)
class Catalog:
    version: int
    entries: Mapping[str, CatalogEntry]  # by content hash

    @cached_property
    def records(self) -> list[VideoRecord]:
        records = (entry.record for entry in self.entries.values())
        return sorted(records, key=lambda record: record.video.video_id)

    @cached_property
    def hashes_by_serial(self) -> dict[int, str]:
        return {entry.serial: content_hash for content_hash, entry in self.entries.items()}

    def positions(self, rows: pa.Table) -> pa.ChunkedArray:
        """For each row, its video's place among `entries`, or null."""
        return pc.index_in(rows["content_hash"], value_set=self._hashes)

    def committed(self, table: str, rows: pa.Table) -> pa.Table:
        """Those of `rows` that count. They must have been read after this catalog was."""
        positions = self.positions(rows)
        if table not in TABLE_STAGES:
            return rows.filter(pc.is_valid(positions))
        counts = pc.less(rows["chunk_s"], self._marks_s[table].take(positions))
        if self.kept_from_s:
            is_kept = pc.greater_equal(rows["chunk_s"], self._kept_from_s.take(positions))
            counts = pc.and_(counts, pc.or_(is_kept, pc.less(rows["chunk_s"], 0)))
        return rows.filter(counts)

    @cached_property
    def kept_from_s(self) -> dict[int, float]:
        """By serial, for the streams that have dropped footage."""
        starts_s = {entry.serial: entry.record.video.kept_from_s for entry in self.entries.values()}
        return {serial: start_s for serial, start_s in starts_s.items() if start_s}

    @cached_property
    def _kept_from_s(self) -> pa.Array:
        return pa.array([entry.record.video.kept_from_s for entry in self.entries.values()], pa.float64())

    @cached_property
    def _hashes(self) -> pa.Array:
        return pa.array(self.entries, pa.string())

    @cached_property
    def _marks_s(self) -> dict[str, pa.Array]:
        return {
            table: pa.array([entry.mark_s(table) for entry in self.entries.values()], pa.float64())
            for table in TABLE_STAGES
        }
