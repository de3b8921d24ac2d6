"""An extra stage, added the way a real one is. Run as: python -m tests.ingest.brightness VIDEO"""

import json
import sys
from unittest.mock import patch

import emdb
from emdb.ingest.stages.stage import PictureStage
from emdb.schemas.stages import STAGES, Stage


class BrightnessStage(PictureStage):
    def __init__(self, models, before):
        self._rows = []

    def feed(self, sample):
        self._rows.append({"time_s": sample.time_s, "level": float(sample.pixels.mean())})

    def flush(self, end_s):
        return self._rows


if __name__ == "__main__":
    columns = {"time_s": "float64", "level": "float32"}
    STAGES.append(Stage("light", "levels", columns, "levels", "tests.ingest.brightness:BrightnessStage"))
    from emdb.store.upkeep.checks import check_store
    from tests.fakes import FakeModels

    with patch("emdb.models.registry.Models", FakeModels):
        db = emdb.open()
        db.ingest(sys.argv[1], only="light")
        [result] = db.ingest(sys.argv[1], only="light", redo="light")
        rows = db.sql_within(result.video.video_id, {"rows": "FROM levels"})["rows"].to_pylist()
        is_sound = all(check.ok for check in check_store(db._store))
        print(json.dumps([result.video.stages, rows, is_sound]))
