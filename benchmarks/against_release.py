"""CPU time and peak memory of this checkout and of another, which take turns on the same core.

    git archive COMMIT | tar x -C RELEASE
    python benchmarks/against_release.py RELEASE ingest VIDEO...
    python benchmarks/against_release.py RELEASE search RELEASE_DB DB
    python benchmarks/against_release.py RELEASE ask RELEASE_DB DB QUESTIONS.jsonl

The databases hold the same videos and no memories, and are only read. A line of QUESTIONS has `video` and
`question`; with `after`, that is asked first and `question` follows it up. Linux only.
Have the models downloaded and converted before timing.
"""

import argparse
import json
import math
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
RELEASE_ROLES = ("--role", "second_transcriber=none", "--role", "speaker_embedder=none")

_COMMAND = "from emdb.cli import main; main()"
# It loads the models, and then answers each line of its input.
_ASKER = """
import io, json, sys, emdb, numpy, psutil
from PIL import Image
from emdb.schemas.footage import Picture

def processes():
    return [psutil.Process(), *psutil.Process().children()]

def cpu_s():
    return sum(sum(process.cpu_times()[:2]) for process in processes())

def peak_mb():
    lines = (line for process in processes() for line in open(f"/proc/{process.pid}/status"))
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1e3

def timed(video, question, **given):
    shown_s, started_s = [], cpu_s()
    answer = db.ask(video, question, on_evidence=lambda found: found and shown_s.append(cpu_s()), **given)
    return answer, cpu_s() - started_s, min([*shown_s, cpu_s()]) - started_s

db = emdb.open(sys.argv[1], profile="cpu")
models, jpeg, video = db._models, io.BytesIO(), db.videos()[0]
Image.new("RGB", (64, 64)).save(jpeg, "JPEG")
models.narrator.generate([[Picture(video.content_hash, -1.0, jpeg.getvalue()), "Hello"]], 1)
models.detector.detect([numpy.zeros((64, 64, 3), "uint8")])
db.ask(video.video_id, "What is said?", end_s=1), db.search("warm up")
if "reader" in emdb.config.profiles.ROLES:
    models.reader
for line in sys.stdin:
    item = json.loads(line)
    answer, first_s, shown_s = timed(item["video"], item.get("after") or item["question"])
    follow_up_s = timed(item["video"], item["question"], after=answer)[1] if item.get("after") else None
    print(json.dumps([first_s, follow_up_s, shown_s, peak_mb()]), flush=True)
"""


def environment(checkout):
    return os.environ | {"PYTHONPATH": str(checkout), "PYTHONSAFEPATH": "1", "OMP_NUM_THREADS": "1"}


def report(name, before, now):
    print(f"| {name} | {before:,.1f} | {now:,.1f} | {now / before:.2f} |", flush=True)


def ingest(args, scratch):
    def cost(video, checkout, *roles):
        database = tempfile.mkdtemp(dir=scratch)
        return measure(_COMMAND, "--db", database, "ingest", video, *roles, env=environment(checkout))

    for video in args.videos:
        before, alike, now = cost(video, args.release), cost(video, HERE, *RELEASE_ROLES), cost(video, HERE)
        report(f"ingest {video.name} with the release's stages, CPU-seconds", before.cpu_s, alike.cpu_s)
        report("with today's defaults", before.cpu_s, now.cpu_s)
        report("their peak memory, MB", before.peak_mb, now.peak_mb)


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
    sides = [(args.release, args.release_db), (HERE, args.db)]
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
    names = ("a first question", "a follow-up", "the first evidence")
    for column, name in enumerate(names):
        columns = ([timing[column] for timing in timings if timing[column] is not None] for timings in rows)
        report(
            f"{name}, median CPU-seconds", *(statistics.median(column or [math.nan]) for column in columns)
        )
    report("peak memory of all processes, MB", *(timings[-1][-1] for timings in rows))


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
    args = parser.parse_args()
    print("| | release | now | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        args.work(args, Path(scratch))


if __name__ == "__main__":
    main()
