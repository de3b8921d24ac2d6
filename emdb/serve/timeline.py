"""What is shown around the player, read from the SQL views."""

import math
from typing import Any

from emdb.config.serve import TIMELINE_POINTS
from emdb.database import Database
from emdb.schemas.results import Video
from emdb.text.serialise import rows_of


def read_timeline(db: Database, video: Video) -> dict[str, Any]:
    # The highest score of each step, since a mean would flatten the cuts of a long video.
    step_s = max(1, math.ceil(video.duration_s / TIMELINE_POINTS))
    by_time = "ORDER BY start_s, end_s"
    lanes = {
        "change": f"""
            SELECT min(time_s) AS time_s, max(change_score) AS change_score FROM frames
            WHERE change_score IS NOT NULL GROUP BY floor(time_s / {step_s}) ORDER BY 1""",
        "episodes": f"SELECT episode_id, parent_id, depth, start_s, end_s FROM episodes {by_time}",
        "speech": f"SELECT start_s, end_s, text, speaker FROM speech {by_time}",
        "memories": f"SELECT DISTINCT start_s, end_s, narrative FROM memories {by_time}",
        "chapters": f"SELECT start_s, end_s, title, summary FROM chapters {by_time}",
        "videos": "SELECT video_id, summary FROM videos",
    }
    found = {lane: rows_of(table) for lane, table in db.sql_within(video.video_id, lanes).items()}
    summaries = {row["video_id"]: row["summary"] for row in found.pop("videos")}
    return {**found, "summary": summaries.get(video.video_id)}
