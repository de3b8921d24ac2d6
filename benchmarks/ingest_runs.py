"""Shared by the ingest benchmarks: runs a program in a fresh process and measures it."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

_INGEST = """
import sys, emdb
[result] = emdb.open(sys.argv[1], profile="cpu").ingest(sys.argv[2], only=sys.argv[3])
sys.exit(result.error)
"""
ALL_STAGES = "frames,change,objects,speech,text"


@dataclass(frozen=True)
class Cost:
    wall_s: float  # from the interpreter's start, so with imports and model loading
    cpu_s: float
    peak_mb: float


def measure(code: str, *arguments: object, env: dict[str, str] | None = None) -> Cost:
    started_s = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], env=env, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"a measured run failed: {arguments}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - started_s, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def measure_ingest(database: Path, video: Path, stages: str) -> Cost:
    return measure(_INGEST, database, video, stages)


def folder_mb(folder: Path) -> float:
    files = (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())
    return sum(file.stat().st_size for file in files) / 1e6
