"""How long the light commands take in a fresh process.

    python benchmarks/startup.py DB [--release DIR] [--runs N]

DB is copied, and its first video must have speech. With --release, an unpacked checkout that can read DB
takes turns with this one. Both run from bytecode, as an installed package does. CPU time includes the SQL
worker's. "First" is this checkout's run on a database that has no copies of its tables yet.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parents[1]


class Run(NamedTuple):
    cpu_s: float
    wall_s: float
    printed: str


def run(checkout: Path, database: Path, arguments: list[str]) -> Run:
    env = os.environ | {
        "PYTHONPATH": str(checkout),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(database.with_name("bytecode")),
    }
    command = [sys.executable, "-P", "-m", "emdb", "--db", str(database), *arguments]
    before_s, started_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    finished = subprocess.run(command, env=env, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(f"emdb {arguments[0]} failed: {finished.stderr}")
    cpu_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s
    return Run(cpu_s, time.perf_counter() - started_s, finished.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("db", type=Path)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as work:
        checkouts = [HERE, *([options.release.resolve()] if options.release else [])]
        sides = [(path, shutil.copytree(options.db, Path(work, str(n)))) for n, path in enumerate(checkouts)]
        video = json.loads(run(*sides[0], ["list", "--json"]).printed)[0]["video_id"]
        commands = (["list"], ["show", video], ["transcript", video], ["sql", "SELECT count(*) FROM speech"])
        print("| command | clock | first | median | release | ratio |\n|---|---|---|---|---|---|")
        for arguments in commands:
            for side in sides:
                run(*side, arguments)  # compiles, and warms the file cache
            for copy in sides[0][1].glob("*.lance/copy*"):
                copy.unlink()
            first = run(*sides[0], arguments)
            turns = [[run(*side, arguments) for side in sides] for _ in range(options.runs)]
            for clock, name in enumerate(("CPU", "wall")):
                ours_s, *theirs_s = (
                    statistics.median(r[clock] for r in runs) for runs in zip(*turns, strict=True)
                )
                release = f"{theirs_s[0]:.2f} s | {ours_s / theirs_s[0]:.2f}" if theirs_s else "|"
                print(
                    f"| `emdb {arguments[0]}` | {name} | {first[clock]:.2f} s | {ours_s:.2f} s | {release} |"
                )


if __name__ == "__main__":
    main()
