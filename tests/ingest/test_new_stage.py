import json
import subprocess
import sys
from pathlib import Path


def test_a_stage_needs_only_its_class_and_its_entry(video):
    command = [sys.executable, "-m", "tests.ingest.brightness", str(video)]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2])
    stages, rows, is_sound = json.loads(printed)
    assert (stages, is_sound) == (["light"], True)
    assert [row["time_s"] for row in rows] == list(range(18))
    assert rows[0]["level"] > rows[6]["level"]  # red is brighter than CSS green
