"""The SQL views, over Arrow tables that are fetched only when a query scans them. Needs no lancedb."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import pyarrow as pa

from emdb.config.episodes import ALPHA
from emdb.schemas.stages import STAGES, Stage
from emdb.schemas.tables import SCHEMAS

if TYPE_CHECKING:  # the process that feeds the SQL worker needs no DuckDB of its own
    import duckdb

Fetch = Callable[[str], pa.Table]  # a table's committed rows, in the schema that SOURCES gives it
Search = Callable[[str, int], list[dict[str, Any]]]  # the best moments for a text, with MOMENT_COLUMNS

MOMENT_COLUMNS = {
    "video_id": "VARCHAR",
    "start_s": "DOUBLE",
    "end_s": "DOUBLE",
    "time_s": "DOUBLE",
    "score": "DOUBLE",
    "source": "VARCHAR",
    "text": "VARCHAR",
}
_UNREAD = {
    "content_hash",
    "jpeg",
    "vector",
    "voiceprint",
    "vocabulary",
    "key",
    "marks_s",
    "size_bytes",
    "modified_ns",
    "serial",
    "row_counts",
    "fingerprint",
    "other_paths",
    "format",
}
_VIDEO = pa.field("video", pa.int32())  # joins a row to its video, in fewer bytes than the hash
# Times are stored in UTC without a zone. DuckDB would compare those with now() as if they were local.
_INSTANT = pa.timestamp("us", "UTC")


def _source_field(field: pa.Field) -> pa.Field:
    return field.with_type(_INSTANT) if pa.types.is_timestamp(field.type) else field


SOURCES = {
    name: pa.schema([_VIDEO, *(_source_field(field) for field in schema if field.name not in _UNREAD)])
    for name, schema in SCHEMAS.items()
    if name not in ("features", "chapter_marks", "extractions")
}
SOURCES["videos"] = pa.schema(
    [
        *(field for field in SOURCES["videos"] if field.name != "recorded_at"),
        ("recorded_at", _INSTANT),
        ("content_hash", pa.string()),
        ("status", pa.string()),
        ("stages", pa.list_(pa.string())),
    ]
)


def _of_videos(table: str, columns: str, order: str) -> str:
    source = f"stored.{table} t JOIN stored.videos USING (video)"
    return f"SELECT video_id, {columns} FROM {source} ORDER BY video_id, {order}"


def _stage_view(stage: Stage) -> str:
    columns = [f't."{name}"' for name in stage.columns if name not in _UNREAD]
    return _of_videos(stage.table, ", ".join(columns), ", ".join(columns[:2]))


def _words_during(table: str) -> str:
    return f"""coalesce((
        SELECT string_agg(cue.text, ' ' ORDER BY cue.start_s, cue.text) FROM stored.{table} cue
        WHERE cue.video = t.video AND cue.start_s < t.end_s AND cue.end_s > t.start_s), '') AS {table}"""


BOX_DIGITS = 4
_BOX = ", ".join(
    f"round(box.{name}::DOUBLE, {BOX_DIGITS}) AS {name}" for name in ("score", "x0", "y0", "x1", "y1")
)
_SPEECH = """
    SELECT video_id, start_s, end_s, text, origin, coalesce(name, heard.label) AS speaker
    FROM (
        SELECT video, start_s, end_s, text, origin, coalesce(speaker, label) AS label
        FROM stored.speech LEFT JOIN stored.turns USING (video, start_s, end_s)) heard
    LEFT JOIN stored.speakers USING (video, label) JOIN stored.videos USING (video)"""
# The stage tables that `frames`, `detections` and `speech` show. Any other gets a view of its own name.
_JOINED_TABLES = ("keyframes", "changes", "sightings", "speech")

VIEWS = {
    "videos": """
        SELECT video_id, path, content_hash, duration_s, width, height, has_audio, status, warnings, stages,
            recorded_at, tags, language, nullif(summary, '') AS summary
        FROM stored.videos LEFT JOIN stored.outlines USING (video) ORDER BY video_id""",
    "frames": f"""
        WITH seconds AS (
            SELECT video, time_s AS keyframe_s,
                time_s + unnest(range(greatest(1, ceil(end_s - time_s))::BIGINT)) AS time_s
            FROM stored.keyframes)
        SELECT video_id, time_s, spatial_diff::DOUBLE AS spatial_diff, flow_diff::DOUBLE AS flow_diff,
            {ALPHA} * spatial_diff / spatial_scale + {1 - ALPHA} * flow_diff / flow_scale AS change_score,
            keyframe_s
        FROM seconds FULL JOIN stored.changes USING (video, time_s) JOIN stored.videos USING (video)
        ORDER BY video_id, time_s""",
    # A frame that both a question and the objects stage read counts once.
    "detections": f"""
        WITH runs AS (
            SELECT * FROM stored.sightings
            QUALIFY row_number() OVER (PARTITION BY video, time_s, model, labels ORDER BY chunk_s DESC) = 1)
        SELECT DISTINCT video_id, time_s, box.label AS label, {_BOX}, model
        FROM (SELECT video, time_s, model, unnest(detections) AS box FROM runs)
        JOIN stored.videos USING (video)
        ORDER BY video_id, time_s, score DESC, label, x0""",
    "episodes": _of_videos("episodes", "episode_id, parent_id, depth, start_s, end_s", "episode_id"),
    "speech": f"{_SPEECH} ORDER BY video_id, start_s, end_s",
    "speakers": f"""
        SELECT video_id, speaker, round(sum(end_s - start_s), 2) AS seconds FROM ({_SPEECH})
        WHERE speaker IS NOT NULL GROUP BY video_id, speaker ORDER BY video_id, seconds DESC, speaker""",
    **{stage.table: _stage_view(stage) for stage in STAGES if stage.table not in _JOINED_TABLES},
    "memories": _of_videos(
        "memories",
        "start_s, end_s, narrative, object_counts, relations, model, created_at, "
        f"{_words_during('speech')}, {_words_during('screen_text')}",
        "start_s, end_s, created_at",
    ),
    "answers": _of_videos("answers", "question, answer, confidence, evidence, asked_at", "asked_at"),
    "chapters": """
        SELECT video_id, chapter.start_s AS start_s, chapter.end_s AS end_s, chapter.title AS title,
            chapter.summary AS summary, model
        FROM (SELECT video, model, unnest(chapters) AS chapter FROM stored.outlines WHERE summary <> '')
        JOIN stored.videos USING (video)
        ORDER BY video_id, start_s""",
    "tracks": _of_videos("tracks", "track_id, label, start_s, end_s", "track_id"),
}


class _Source:
    """An Arrow table that knows its columns before it is read."""

    def __init__(self, name: str, fetch: Fetch, fetching: Lock) -> None:
        self._name, self._fetch, self._fetching = name, fetch, fetching

    def __arrow_c_schema__(self) -> Any:
        return SOURCES[self._name].__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        with self._fetching:
            return self._fetch(self._name).__arrow_c_stream__(requested_schema)


def connect(fetch: Fetch) -> duckdb.DuckDBPyConnection:
    """A fresh connection that has the views, and can reach no file, address or Python variable."""
    import duckdb

    connection = duckdb.connect(config={"temp_directory": "", "python_enable_replacements": False})
    connection.execute("SET enable_progress_bar = false; SET enable_external_access = false")
    _require_known_zone(connection)
    connection.execute("CREATE SCHEMA stored; USE stored")
    fetch, fetching = cache(fetch), Lock()
    for name in SOURCES:
        connection.from_arrow(_Source(name, fetch, fetching)).create_view(name)
    connection.execute("USE main")
    for name, query in VIEWS.items():
        connection.execute(f"CREATE VIEW {name} AS {query}")
    return connection


def _require_known_zone(connection: duckdb.DuckDBPyConnection) -> None:
    """Results carry the name of the machine's time zone. Where Python knows no such name, use UTC."""
    [(zone,)] = connection.execute("SELECT current_setting('TimeZone')").fetchall()
    try:
        ZoneInfo(zone)
    except (KeyError, OSError, ValueError):
        connection.execute("SET TimeZone = 'UTC'")


def add_search(connection: duckdb.DuckDBPyConnection, search: Search) -> None:
    """Give a connection the table function `search(text, k)`."""
    import duckdb

    moment = ", ".join(f'"{name}" {kind}' for name, kind in MOMENT_COLUMNS.items())
    connection.create_function(
        "_moments",
        search,
        [duckdb.sqltype("VARCHAR"), duckdb.sqltype("BIGINT")],
        duckdb.sqltype(f"STRUCT({moment})[]"),
        side_effects=True,  # or planning, as for DESCRIBE, would run it
    )
    connection.execute(
        "CREATE MACRO search(text, k := 10) AS TABLE SELECT unnest(_moments(text, k), recursive := true)"
    )
