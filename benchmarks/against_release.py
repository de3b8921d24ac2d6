"""CPU time and peak memory of this checkout and of another, which take turns on the same core.

    git archive COMMIT | tar x -C RELEASE
    python benchmarks/against_release.py RELEASE ingest VIDEO...
    python benchmarks/against_release.py RELEASE search RELEASE_DB DB
    python benchmarks/against_release.py RELEASE ask RELEASE_DB DB QUESTIONS.jsonl [--remembered DB]

The databases hold the same videos and no memories, and are only read. A line of QUESTIONS has `video` and
`question`. Have the models downloaded and converted before timing.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ingest_runs import measure

HERE = Path(__file__).resolve().parents[1]
QUERIES = ("a person writing", "what a server does", "an animal in a tree")

_COMMAND = "from emdb.cli import main; main()"
# It loads the models, and then answers each line of its input.
_ASKER = """
import inspect, io, json, resource, sys, time, emdb, numpy
from PIL import Image
from emdb.schemas.footage import Picture

db = emdb.open(sys.argv[1], profile="cpu")
models, jpeg = db._models, io.BytesIO()
Image.new("RGB", (64, 64)).save(jpeg, "JPEG")
models.answerer.generate([[Picture(db.videos()[0].content_hash, -1.0, jpeg.getvalue()), "Hello"]], 1)
models.detector.detect([numpy.zeros((64, 64, 3), "uint8")])
getattr(models, "reader", None), db.search("warm up")
for line in sys.stdin:
    item, shown_s = json.loads(line), []
    listener = {"on_evidence": lambda found: shown_s.append(time.process_time()) if found else None}
    listener = listener if "on_evidence" in inspect.signature(db.ask).parameters else {}
    started_s = time.process_time()
    db.ask(item["video"], item["question"], **listener)
    ended_s, peak_kb = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([ended_s - started_s, min([*shown_s, ended_s]) - started_s, peak_kb / 1e3]), flush=True)
"""


def environment(checkout):
    return os.environ | {"PYTHONPATH": str(checkout), "PYTHONSAFEPATH": "1", "OMP_NUM_THREADS": "1"}


def report(name, before, now):
    print(f"| {name} | {before:,.1f} | {now:,.1f} | {now / before:.2f} |", flush=True)


def ingest(args, scratch):
    for video in args.videos:
        before, now = (
            measure(
                _COMMAND, "--db", scratch / f"{video.name}{place}", "ingest", video, env=environment(root)
            )
            for place, root in enumerate((args.release, HERE))
        )
        report(f"ingest {video.name}, CPU-seconds", before.cpu_s, now.cpu_s)
        report("its peak memory, MB", before.peak_mb, now.peak_mb)


def search(args, scratch):
    sides = ((args.release, args.release_db), (HERE, args.db))
    times_s = [
        [measure(_COMMAND, "--db", db, "search", query, env=environment(root)).cpu_s for root, db in sides]
        for query in QUERIES
    ]
    report(
        "`emdb search` in a fresh process, CPU-seconds", *map(statistics.median, zip(*times_s, strict=True))
    )


def ask(args, scratch):
    sides = [(args.release, args.release_db), (HERE, args.db), *((HERE, db) for db in args.remembered)]
    askers = [
        subprocess.Popen(
            [sys.executable, "-c", _ASKER, shutil.copytree(db, scratch / str(place))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment(checkout),
        )
        for place, (checkout, db) in enumerate(sides)
    ]
    rows = [[] for _ in askers]
    for line in args.questions.read_text(encoding="utf-8").splitlines():
        for asker, timings in zip(askers, rows, strict=True):
            print(line, file=asker.stdin, flush=True)
            timings.append(json.loads(asker.stdout.readline()))
        print(json.loads(line)["question"], *(timings[-1] for timings in rows), file=sys.stderr)
    for asker in askers:
        asker.communicate()
    (before_s, _, before_mb), (now_s, shown_s, now_mb), *after = (
        zip(*timings, strict=True) for timings in rows
    )
    report("an open question, mean CPU-seconds", statistics.mean(before_s), statistics.mean(now_s))
    for after_s, *_ in after:
        report("the same after `remember`", statistics.mean(before_s), statistics.mean(after_s))
    report("first evidence, median CPU-seconds", statistics.median(before_s), statistics.median(shown_s))
    report("peak memory, MB", max(before_mb), max(now_mb))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", type=lambda path: Path(path).resolve())
    commands = parser.add_subparsers(required=True)
    parsers = {work: commands.add_parser(work.__name__) for work in (ingest, search, ask)}
    for work, subparser in parsers.items():
        subparser.set_defaults(work=work)
    parsers[ingest].add_argument("videos", type=Path, nargs="+")
    for work in (search, ask):
        parsers[work].add_argument("release_db", type=Path)
        parsers[work].add_argument("db", type=Path)
    parsers[ask].add_argument("questions", type=Path)
    parsers[ask].add_argument("--remembered", type=Path, nargs=1, default=[], help="DB, after `remember`")
    args = parser.parse_args()
    print("| | release | now | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        args.work(args, Path(scratch))


if __name__ == "__main__":
    main()
