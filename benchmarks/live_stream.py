"""Whether one core keeps up with a live camera: delay until footage is searchable, CPU and memory.

    python -m benchmarks.live_stream VIDEO [--minutes 10] [--keep 2m] [--hls]

MediaMTX serves VIDEO on loopback, again and again, at its own speed. `emdb ingest --live` runs with every
stage and the cpu profile's models, held to one core. Linux only.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil

from benchmarks.ingest_runs import folder_mb
from emdb.store.store import Store
from tests.ingest.live.camera import Camera

WARM_UP_S = 60  # models load meanwhile, so it is left out of the delays and the CPU's share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path, help="H.264, with a keyframe every few seconds")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--keep")
    parser.add_argument("--hls", action="store_true")
    parser.add_argument("--db", type=Path, help="a new folder, to keep the result")
    given = parser.parse_args()
    core = max(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, Camera(folder).playing(given.video) as camera:
        time.sleep(10 * given.hls)  # there is no playlist before the first segments
        database = given.db or Path(folder, "db")
        command = [
            "taskset",
            "-c",
            str(core),
            sys.executable,
            "-m",
            "emdb",
            "--profile",
            "cpu",
            "--db",
            database,
        ]
        command += ["ingest", camera.url("hls" if given.hls else "rtsp"), "--live", "--name", "camera"]
        with subprocess.Popen([*command, *(["--keep", given.keep] if given.keep else [])]) as ingest:
            try:
                watch(psutil.Process(ingest.pid), database, given.minutes * 60)
            finally:
                ingest.send_signal(signal.SIGINT)


def watch(ingest: psutil.Process, database: Path, length_s: float) -> None:
    """A delay is that of a commit's oldest second, and so the longest that any event in it waited."""
    store, began_s = Store(database), time.time()
    marks_s: dict[str, float] = {}
    delays_s, memory_mb = defaultdict(list), defaultdict(list)
    warm = None
    while (now_s := time.time()) < began_s + length_s:
        if warm is None and now_s > began_s + WARM_UP_S:
            warm = now_s, sum(ingest.cpu_times()[:4])
        for record in store.ledger.records():
            for stage, mark_s in record.marks_s.items():
                if warm and mark_s > marks_s.get(stage, 0.0):
                    delays_s[stage].append(
                        now_s - record.video.clock_time(marks_s.get(stage, 0.0)).timestamp()
                    )
            marks_s = dict(record.marks_s)
        memory_mb[int((now_s - began_s) / length_s * 10)].append(ingest.memory_info().rss / 1e6)
        time.sleep(0.25)
    print(f"share of one core: {(sum(ingest.cpu_times()[:4]) - warm[1]) / (time.time() - warm[0]):.2f}")
    for stage, own_s in delays_s.items():
        print(f"delay of {stage}: median {np.median(own_s):.1f} s, longest {max(own_s):.1f} s")
    print("peak memory in each tenth, MB:", *(f"{max(tenth):.0f}" for tenth in memory_mb.values()))
    print(f"on the disk: {folder_mb(database):.0f} MB")


if __name__ == "__main__":
    main()
