"""How long the light commands take, and whether they import torch.

    python benchmarks/startup.py [--db DIR] [--runs N]

Without --db the database is empty, which spares `list` and `sql` from reading any table.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

COMMANDS = (["--help"], ["list"], ["sql", "SELECT count(*) FROM videos"])


def run(arguments: list[str], db: str, *python_flags: str) -> tuple[float, str]:
    command = [sys.executable, *python_flags, "-m", "emdb", *arguments]
    started_s = time.perf_counter()
    finished = subprocess.run(command, env=os.environ | {"EMDB_DB": db}, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(f"emdb {arguments[0]} failed: {finished.stderr}")
    return time.perf_counter() - started_s, finished.stderr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--db")
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()

    print("| command | median | slowest | imports torch |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as empty:
        db = options.db or empty
        for arguments in COMMANDS:
            _, log = run(arguments, db, "-X", "importtime")  # also warms the file cache
            imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
            times_s = [run(arguments, db)[0] for _ in range(options.runs)]
            print(
                f"| `emdb {arguments[0]}` | {statistics.median(times_s):.2f} s | {max(times_s):.2f} s "
                f"| {'yes' if 'torch' in imported else 'no'} |"
            )


if __name__ == "__main__":
    main()
