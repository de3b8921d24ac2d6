"""Ingest throughput on one and two single-core Ray workers, and the rate at which the driver alone commits.

    python benchmarks/ray_scaling.py VIDEO [--copies 4] [--only STAGES]

VIDEO is an MP4. Times leave out the cluster's start, and take in each worker's loading of its models.
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from ingest_runs import ALL_STAGES, folder_mb

import emdb
from emdb.ingest.reader import Chunk, End, read_video
from emdb.models.runtime.ray_cluster import start_local

ARCHIVE_HOURS = 10_000


def distinct_copies(video: Path, folder: Path, count: int) -> list[Path]:
    """Each ends in an MP4 `free` box of its own, so that it has its own hash."""
    copies = [Path(shutil.copyfile(video, folder / f"copy-{number}.mp4")) for number in range(count)]
    for number, copy in enumerate(copies):
        with copy.open("ab") as file:
            file.write((12).to_bytes(4) + b"free" + number.to_bytes(4))
    return copies


def speed(database: Path, videos: list[Path], stages: str, ray: str | None = None) -> tuple[float, float]:
    """Seconds of video ingested in a second, and the hours of video in all."""
    started_s = time.perf_counter()
    results = emdb.open(database, profile="cpu").ingest(videos, only=stages, ray=ray)
    wall_s = time.perf_counter() - started_s
    if errors := [result.error for result in results if result.error]:
        raise SystemExit(errors[0])
    video_s = sum(result.video.duration_s for result in results)
    return video_s / wall_s, video_s / 3600


def on_workers(workers: int, database: Path, videos: list[Path], stages: str) -> float:
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # read on import: loopback only
    os.environ.pop("OMP_NUM_THREADS", None)  # Ray sets it to each worker's one core
    import ray

    start_local(ray, num_cpus=workers, num_gpus=0)
    try:
        return speed(database, videos, stages, "local")[0]
    finally:
        ray.shutdown()


def driver_alone(folder: Path, videos: list[Path], stages: str) -> tuple[float, float]:
    """Probing, hashing, commits, episodes and indexes, with one video's real chunks handed over at once."""
    chunks: list[Chunk | End] = []

    def recording(job, models):
        chunks.extend(event for event in read_video(job, models) if isinstance(event, Chunk | End))
        return chunks

    with patch("emdb.ingest.reader.read_video", recording):
        speed(folder / "recorded", videos[:1], stages)
    with patch("emdb.ingest.reader.read_video", lambda *_: chunks):
        rate, hours = speed(folder / "replayed", videos, stages)
    return rate, folder_mb(folder / "replayed") / hours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--copies", type=int, default=4, help="videos for the workers; an even number")
    parser.add_argument("--driver-copies", type=int, default=40, help="videos for the driver alone")
    parser.add_argument("--only", default=ALL_STAGES)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        videos = distinct_copies(args.video, folder, max(args.copies, args.driver_copies))
        one_worker, two_workers = (
            on_workers(n, folder / f"db-{n}", videos[: args.copies], args.only) for n in (1, 2)
        )
        driver, mb_an_hour = driver_alone(folder, videos[: args.driver_copies], args.only)
    fed = driver / (two_workers / 2)
    print(f"one worker: {one_worker:.1f} s of video a second")
    print(f"two workers: {two_workers:.1f} s of video a second ({two_workers / one_worker:.2f}x)")
    print(f"driver alone: {driver:.0f} s of video a second; {mb_an_hour:.0f} MB stored an hour")
    print(f"estimate: one driver feeds {fed:.0f} such workers")
    print(
        f"estimate: {ARCHIVE_HOURS:,} hours take {ARCHIVE_HOURS / (two_workers / 2):,.0f} core-hours, "
        f"at least {ARCHIVE_HOURS / driver:,.1f} hours on one driver, "
        f"and {ARCHIVE_HOURS * mb_an_hour / 1000:,.0f} GB"
    )


if __name__ == "__main__":
    main()
