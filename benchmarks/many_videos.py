"""How ingest's peak memory, and the time to forget half of a library, grow with the number of videos.

    python benchmarks/many_videos.py [--counts 100 1000] [--checkout DIR] [--real-models]

The videos are four seconds of random blocks, each with a subtitle file. Unless --real-models is given, the
checkout's fake models read them. That takes minutes and not hours, and no weights hide what the store holds.
Leave the machine free memory: when it is short, pages of code are dropped, and the longer run looks smaller.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from ingest_runs import measure

HERE = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(HERE))

_INGEST = """
import sys, emdb
if sys.argv[3] == "fake":
    import emdb.models.registry, tests.fakes
    emdb.models.registry.Models = tests.fakes.FakeModels
results = emdb.open(sys.argv[1], profile="cpu").ingest(sys.argv[2])
sys.exit(any(result.outcome != "ingested" for result in results))
"""
_COMMAND = "from emdb.cli import main; main()"


def write_videos(folder: Path, count: int) -> list[Path]:
    from tests.footage import write_video

    files = [folder / f"{number:05}.mp4" for number in range(count)]
    for number, file in enumerate(files):
        blocks = np.random.default_rng(number).integers(0, 256, (4, 6, 8, 3), np.uint8)
        write_video(file, blocks.repeat(16, 1).repeat(16, 2), fps=1)
        file.with_suffix(".srt").write_text(f"1\n00:00:01,000 --> 00:00:03,000\nthis is clip {number}\n")
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--counts", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--checkout", type=Path, default=HERE)
    parser.add_argument("--real-models", action="store_true")
    options = parser.parse_args()
    env = os.environ | {"PYTHONPATH": str(options.checkout.resolve()), "PYTHONSAFEPATH": "1"}

    print("| videos | ingest, peak memory | ingest, CPU | forget half, CPU | wall |\n|---|---|---|---|---|")
    for count in options.counts:
        with tempfile.TemporaryDirectory() as work:
            database, folder = Path(work, "db"), Path(work, "videos")
            files = write_videos(folder, count)
            ingest = measure(_INGEST, database, folder, "real" if options.real_models else "fake", env=env)
            forget = measure(_COMMAND, "--db", database, "forget", "--yes", *files[::2], env=env)
        print(
            f"| {count:,} | {ingest.peak_mb:.0f} MB | {ingest.cpu_s:.0f} s "
            f"| {forget.cpu_s:.1f} s | {forget.wall_s:.1f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
