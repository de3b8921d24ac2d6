"""What is drawn under the player, read from the SQL views."""

import math
from typing import Any

from emdb.config.serve import TIMELINE_POINTS
from emdb.database import Database
from emdb.schemas.results import Video
from emdb.serialise import rows_of


def read_timeline(db: Database, video: Video) -> dict[str, list[dict[str, Any]]]:
    quoted_id = video.video_id.replace("'", "''")

    def rows(columns: str, view: str, rest: str = "ORDER BY start_s, end_s") -> list[dict[str, Any]]:
        return rows_of(db.sql(f"SELECT {columns} FROM {view} WHERE video_id = '{quoted_id}' {rest}"))

    # The highest score of each step, since a mean would flatten the cuts of a long video.
    step_s = max(1, math.ceil(video.duration_s / TIMELINE_POINTS))
    return {
        "change": rows(
            "min(time_s) AS time_s, max(change_score) AS change_score",
            "frames",
            f"AND change_score IS NOT NULL GROUP BY floor(time_s / {step_s}) ORDER BY 1",
        ),
        "episodes": rows("episode_id, parent_id, depth, start_s, end_s", "episodes"),
        "speech": rows("start_s, end_s, text", "speech"),
        "memories": rows("DISTINCT start_s, end_s, narrative", "memories"),
    }
