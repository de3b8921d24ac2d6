"""Arrow schemas of the stored tables. Every row names its video by content hash.

A change here is a change of format: see `emdb/store/migration.py`.
"""

import pyarrow as pa

from emdb.schemas.stages import STAGES, Stage

_TIMESTAMP = pa.timestamp("us")  # UTC
_BOX = pa.struct(
    [("label", pa.string()), *((name, pa.float32()) for name in ("score", "x0", "y0", "x1", "y1"))]
)
_CHAPTER = pa.struct(
    [("start_s", pa.float64()), ("end_s", pa.float64()), ("title", pa.string()), ("summary", pa.string())]
)
COLUMN_TYPES = {"vector": pa.list_(pa.float16()), "strings": pa.list_(pa.string()), "boxes": pa.list_(_BOX)}


def _table(**columns: pa.DataType) -> pa.Schema:
    return pa.schema({"content_hash": pa.string(), **columns})


def _stage_table(stage: Stage) -> pa.Schema:
    """A row counts once its stage's mark has passed `chunk_s`, the start of the chunk that made it."""
    columns = {
        name: COLUMN_TYPES[kind] if kind in COLUMN_TYPES else pa.type_for_alias(kind)
        for name, kind in stage.columns.items()
    }
    return _table(chunk_s=pa.float64(), **columns)


SCHEMAS = {
    "videos": _table(
        video_id=pa.string(),
        path=pa.string(),
        duration_s=pa.float64(),
        width=pa.int32(),
        height=pa.int32(),
        has_audio=pa.bool_(),
        warnings=pa.list_(pa.struct([(name, pa.string()) for name in ("kind", "message", "stage")])),
        size_bytes=pa.int64(),
        modified_ns=pa.int64(),
        marks_s=pa.list_(pa.struct([("stage", pa.string()), ("mark_s", pa.float64())])),
        spatial_scale=pa.float64(),
        flow_scale=pa.float64(),
        serial=pa.int64(),  # random; new each time a video is added, so that indexes can tell
        recorded_at=pa.string(),  # ISO 8601, which keeps the time zone
        row_counts=pa.list_(pa.struct([("table", pa.string()), ("rows", pa.int64())])),
        tags=pa.list_(pa.string()),
        language=pa.string(),
        described=pa.bool_(),
        speech_source=pa.struct(
            [("subtitles_stamp", pa.string()), ("language", pa.string()), ("audio_track", pa.int32())]
        ),
        vocabulary=pa.list_(pa.string()),  # that the speech was read with
        fingerprint=pa.struct(
            [("file_hash", pa.string()), ("prefix_hashes", pa.list_(pa.string())), ("tail_hash", pa.string())]
        ),
        other_paths=pa.list_(pa.string()),
        format=pa.int32(),  # of this row, so that a backup or a rolled-back table can be upgraded too
    ),
    **{stage.table: _stage_table(stage) for stage in STAGES},
    "episodes": _table(
        episode_id=pa.int32(),
        parent_id=pa.int32(),
        depth=pa.int32(),
        start_s=pa.float64(),
        end_s=pa.float64(),
    ),
    "memories": _table(
        key=pa.string(),
        start_s=pa.float64(),
        end_s=pa.float64(),
        narrative=pa.string(),
        object_counts=pa.string(),
        relations=pa.string(),
        model=pa.string(),
        created_at=_TIMESTAMP,
    ),
    "features": _table(key=pa.string(), features=pa.large_binary()),
    "answers": _table(
        question=pa.string(),
        answer=pa.string(),
        confidence=pa.float64(),
        evidence=pa.string(),
        asked_at=_TIMESTAMP,
    ),
    "chapter_marks": _table(position=pa.int32(), start_s=pa.float64(), end_s=pa.float64(), text=pa.string()),
    "outlines": _table(key=pa.string(), summary=pa.string(), chapters=pa.list_(_CHAPTER), model=pa.string()),
    "extractions": _table(key=pa.string(), start_s=pa.float64(), end_s=pa.float64(), content=pa.string()),
    "tracks": _table(track_id=pa.int32(), label=pa.string(), start_s=pa.float64(), end_s=pa.float64()),
    "turns": _table(start_s=pa.float64(), end_s=pa.float64(), label=pa.string()),  # a spoken line's voice
    "speakers": _table(label=pa.string(), name=pa.string()),
}

STAGE_TABLES = {stage.name: stage.table for stage in STAGES}
DERIVED_TABLES = {stage.name: stage.derived_tables for stage in STAGES}
# By role, the stages whose vectors it makes.
EMBEDDED_STAGES = {
    role: tuple(stage.name for stage in STAGES if stage.embedder_role == role)
    for role in dict.fromkeys(stage.embedder_role for stage in STAGES)
    if role
}
