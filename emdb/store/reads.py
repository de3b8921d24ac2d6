"""Reads of what ingest stored about one video."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emdb.config.limits import MAX_RESULTS
from emdb.config.store import CACHED_VIDEOS
from emdb.errors import InputError
from emdb.schemas.footage import Cue, Floats, Passage, Picture, Sighting, Timeline
from emdb.schemas.results import Detection, Episode, Still
from emdb.store.lance import Expr, col
from emdb.store.latest import LatestVersions
from emdb.store.ledger import Ledger
from emdb.store.speakers import LINE_COLUMNS, Speakers
from emdb.store.tables import TEXT_COLUMNS, of_video
from emdb.text.speakers import without_lone_voice

ASKED_CHUNK_S = -1.0  # below every mark, so a sighting made for a question always counts
SOURCES = {"speech": "speech", "screen_text": "text", "memories": "memory"}  # a table's name in a Passage
CUE_TABLES = ("speech", "screen_text")
# What is read of each table to describe a whole video; rows are sorted by the first column.
VIDEO_COLUMNS = {
    "keyframes": ("time_s", "end_s", "vector"),
    "changes": ("time_s", "spatial_diff", "flow_diff"),
    "speech": ("start_s", "end_s", "text", "vector"),
    "screen_text": ("start_s", "end_s", "text", "vector"),
}

Value = TypeVar("Value")


def vectors_of(rows: pa.Table, column: str = "vector") -> Floats:
    values = pc.list_flatten(rows[column]).to_numpy().astype(np.float32)
    return values.reshape(len(rows), -1 if len(rows) else 0)


def passages_of(table: str, rows: pa.Table) -> list[Passage]:
    columns = rows.select(["content_hash", "start_s", "end_s", TEXT_COLUMNS[table]]).to_pydict().values()
    return [
        Passage(content_hash, start_s, end_s, text, SOURCES[table])
        for content_hash, start_s, end_s, text in zip(*columns, strict=True)
    ]


class VideoReads:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.speakers = Speakers(ledger)
        self._cached_rows: LatestVersions[pa.Table] = LatestVersions(CACHED_VIDEOS * len(VIDEO_COLUMNS))

    def video_rows(self, table: str, content_hash: str) -> pa.Table:
        """One video's rows of a stage table in time order, without pictures."""
        entry = self._ledger.catalog().entries.get(content_hash)
        version = entry and (entry.serial, entry.record.video.kept_from_s, entry.mark_s(table))
        return self._cached_rows.get(
            (table, content_hash), version, lambda: self._read_rows(table, content_hash)
        )

    def _read_rows(self, table: str, content_hash: str) -> pa.Table:
        columns = VIDEO_COLUMNS[table]
        return self._ledger.committed(table, columns, of_video(content_hash)).sort_by(columns[0])

    def timeline(self, content_hash: str) -> Timeline:
        keyframes = self.video_rows("keyframes", content_hash)
        changes = self.video_rows("changes", content_hash)
        return Timeline(
            times_s=keyframes["time_s"].to_numpy(),  # in 32 bits, a stream's would round after 97 days
            ends_s=keyframes["end_s"].to_numpy(),
            vectors=vectors_of(keyframes),
            spatial_diffs=_by_second(changes, "spatial_diff"),
            flow_diffs=_by_second(changes, "flow_diff"),
        )

    def episodes(self, content_hash: str) -> list[Episode]:
        return self.values(Episode, "episodes", content_hash, "episode_id")

    def chapter_marks(self, content_hash: str) -> list[Cue]:
        """The file's own chapters, in time order. A mark's text is its title, which may be empty."""
        columns = ["start_s", "end_s", "text"]
        rows = self._ledger.committed("chapter_marks", columns, of_video(content_hash)).select(columns)
        return [Cue(**row) for row in rows.sort_by("start_s").to_pylist()]

    def speech(self, content_hash: str) -> list[Cue]:
        """In time order, with the speakers' names."""
        return [
            Cue(line.start_s, line.end_s, line.text, line.speaker)
            for line in self.spoken_lines([content_hash])
        ]

    def speech_as_read(self, content_hash: str) -> list[Cue]:
        """Only a transcript's lines have a speaker, which is as the transcript has it."""
        return self.values(Cue, "speech", content_hash, "start_s", "end_s")

    def is_transcribed(self, content_hash: str) -> bool:
        """Whether its speech came from its sound, not from subtitles."""
        return bool(
            self._ledger.tables.count("speech", of_video(content_hash) & (col("origin") == "whisper"))
        )

    def spoken_lines(self, content_hashes: Collection[str]) -> list[Passage]:
        """Like `speech`, for any number of videos."""
        if not content_hashes:
            return []
        rows = self._ledger.committed_of("speech", LINE_COLUMNS, content_hashes)
        order = [(column, "ascending") for column in ("content_hash", "start_s", "end_s")]
        return self.speakers.named(rows.sort_by(order))

    def passages(self, content_hash: str) -> list[Passage]:
        """As a model or a person is to read them."""
        spoken = without_lone_voice(self.spoken_lines([content_hash]))
        shown = passages_of("screen_text", self.video_rows("screen_text", content_hash))
        return sorted([*spoken, *shown], key=lambda passage: (passage.start_s, passage.end_s))

    def word_vectors(self, content_hash: str) -> list[tuple[Floats, Floats, Floats]]:
        """For speech and for screen text: each line's start, end and vector, in time order."""
        tables = (self.video_rows(table, content_hash) for table in CUE_TABLES)
        return [(_floats(rows["start_s"]), _floats(rows["end_s"]), vectors_of(rows)) for rows in tables]

    def pictures(self, content_hash: str, times_s: Sequence[float]) -> list[Picture]:
        where = of_video(content_hash) & col("time_s").isin(map(float, times_s))
        rows = self._ledger.committed("keyframes", ["time_s", "jpeg"], where)
        jpegs = {row["time_s"]: row["jpeg"] for row in rows.to_pylist()}
        if missing := [time_s for time_s in map(float, times_s) if time_s not in jpegs]:
            raise InputError(
                f"no frame is stored at {missing[0]:g} s; the video may just have been forgotten"
            )
        return [Picture(content_hash, time_s, jpegs[time_s]) for time_s in map(float, times_s)]

    def sightings(self, content_hash: str, times_s: Sequence[float]) -> list[Sighting]:
        """In time order. Where a question and the objects stage both read a frame, the stage's is kept."""
        return self._sightings(of_video(content_hash) & col("time_s").isin(map(float, times_s)))

    def video_sightings(self, content_hash: str, *, ingested_only: bool = False) -> list[Sighting]:
        """Like `sightings`, at every time; or only those of the objects stage."""
        where = of_video(content_hash)
        return self._sightings(where & (col("chunk_s") > ASKED_CHUNK_S) if ingested_only else where)

    def _sightings(self, where: Expr) -> list[Sighting]:
        rows = self._ledger.committed("sightings", ["time_s", "model", "labels", "detections"], where)
        found = {
            (row["time_s"], row["model"], tuple(row["labels"])): row["detections"]
            for row in rows.sort_by("chunk_s").to_pylist()
        }
        return [Sighting(*key, tuple(Detection(**box) for box in found[key])) for key in sorted(found)]

    def stills(self, content_hash: str, start_s: float, end_s: float | None, limit: int) -> list[Still]:
        end_s = np.inf if end_s is None else end_s
        if not 0 <= start_s <= end_s:
            raise InputError("a span starts at 0 or later, and ends no earlier than it starts")
        if not 1 <= limit <= MAX_RESULTS:
            raise InputError(f"ask for 1 to {MAX_RESULTS} frames, not {limit}")
        keyframes = self.video_rows("keyframes", content_hash)
        starts_s = keyframes["time_s"].to_numpy()
        if not len(keyframes) or start_s > keyframes["end_s"][-1].as_py():
            return []
        first = max(0, int(np.searchsorted(starts_s, start_s, "right")) - 1)
        shown_s = starts_s[first : max(first + 1, int(np.searchsorted(starts_s, end_s)))]
        times_s = [part[len(part) // 2] for part in np.array_split(shown_s, min(limit, len(shown_s)))]
        seen: dict[float, list[Detection]] = {time_s: [] for time_s in times_s}
        for sighting in self.sightings(content_hash, times_s):
            seen[sighting.time_s] += sighting.detections
        return [
            Still(picture.time_s, picture.jpeg, tuple(dict.fromkeys(seen[picture.time_s])))
            for picture in self.pictures(content_hash, times_s)
        ]

    def values(self, kind: type[Value], table: str, content_hash: str, *order: str) -> list[Value]:
        """One video's rows as the dataclass `kind`."""
        columns = [field.name for field in fields(kind)]  # type: ignore[arg-type]
        rows = self._ledger.committed_of(table, columns, [content_hash]).select(columns)
        return [kind(**row) for row in rows.sort_by([(name, "ascending") for name in order]).to_pylist()]


def _by_second(changes: pa.Table, column: str) -> Floats:
    """A lost row reads as no change, so that later seconds do not shift."""
    seconds = changes["time_s"].to_numpy().astype(int)
    values = np.zeros(seconds.max(initial=-1) + 1, np.float32)
    values[seconds] = _floats(changes[column])
    return values


def _floats(column: pa.ChunkedArray) -> Floats:
    return column.to_numpy().astype(np.float32)
