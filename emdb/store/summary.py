"""What `show` tells of a video.

It gives what the SQL views do, without DuckDB, which would take half of the command's time to start.
A test holds the two together.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from emdb.schemas.results import Evidence, Summary, Video
from emdb.store.disk.pieces import PieceFolder
from emdb.store.sql.views import BOX_DIGITS, SOURCES, VIEWS

if TYPE_CHECKING:
    from emdb.store.store import Store


def summarise(store: Store, video: Video) -> Summary:
    content_hash, catalog = video.content_hash, store.ledger.catalog()

    @cache
    def rows(table: str) -> pa.Table:
        return store.ledger.committed_of(table, SOURCES[table].names[1:], [content_hash], catalog)

    stored = store.derived.outline(content_hash)
    chapters = stored[1].chapters if stored and stored[1].summary else ()
    counts = {
        "frames": _count_frames(rows("keyframes"), rows("changes")),
        "detections": _count_detections(rows("sightings")),
        "speakers": len({line.speaker for line in store.reads.speakers.named(rows("speech"))} - {None}),
        "chapters": len(chapters),
    }
    return Summary(
        video,
        {view: counts[view] if view in counts else len(rows(view)) for view in VIEWS if view != "videos"},
        tuple(episode for episode in store.reads.episodes(content_hash) if episode.parent_id is None),
        _memories(video, rows),
        chapters,
        tuple(PieceFolder(store.folder.path, content_hash).gaps()),
    )


def _count_frames(keyframes: pa.Table, changes: pa.Table) -> int:
    """Each second that a stored frame stands for, and each other that has a change score."""
    spans_s = zip(keyframes["time_s"].to_pylist(), keyframes["end_s"].to_pylist(), strict=True)
    shown_s = [start_s + n for start_s, end_s in spans_s for n in range(max(1, math.ceil(end_s - start_s)))]
    return len(shown_s) + len(set(changes["time_s"].to_pylist()).difference(shown_s))


def _count_detections(sightings: pa.Table) -> int:
    """A frame that both a question and the objects stage read counts once."""
    runs = {
        (row["time_s"], row["model"], tuple(row["labels"])): row["detections"]
        for row in sightings.sort_by("chunk_s").to_pylist()
    }
    return len({(*run[:2], *map(_rounded, box.values())) for run, boxes in runs.items() for box in boxes})


def _rounded(value: Any) -> Any:
    return round(value, BOX_DIGITS) if isinstance(value, float) else value


def _memories(video: Video, rows: Callable[[str], pa.Table]) -> tuple[Evidence, ...]:
    ordered = rows("memories").sort_by([(name, "ascending") for name in ("start_s", "end_s", "created_at")])
    return tuple(
        Evidence(
            video_id=video.video_id,
            **memory,
            speech=_words_during(rows("speech"), memory),
            screen_text=_words_during(rows("screen_text"), memory),
        )
        for memory in ordered.select(
            ["start_s", "end_s", "narrative", "object_counts", "relations"]
        ).to_pylist()
    )


def _words_during(lines: pa.Table, span: dict[str, Any]) -> str:
    meets = pc.and_(pc.less(lines["start_s"], span["end_s"]), pc.greater(lines["end_s"], span["start_s"]))
    during = lines.filter(meets).sort_by([("start_s", "ascending"), ("text", "ascending")])
    return " ".join(during["text"].to_pylist())
