"""Ingest time, peak memory, store size and search top-1, beside framesieve's on the same cores.

    pip install --no-deps --target PEER framesieve==0.2.0 pylance    # it also needs ffmpeg on the PATH
    python benchmarks/ingest_speed.py VIDEO --moments MOMENTS.jsonl --peer PEER

A line of the moments file has `query`, `kind` and `spans`. Have the models downloaded before timing.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ingest_runs import ALL_STAGES, Cost, folder_mb, measure, measure_ingest

TOLERANCE_S = 2.0

# framesieve pins an abbreviated commit of the same weights, which a mirror of the hub may not resolve.
_PEER = """
import json, sys
from framesieve import api, cli, encoders
encoders.SIGLIP_MODELS["siglip2-base-224"]["revision"] = "main"
"""
_PEER_INDEX = _PEER + "sys.exit(cli.main())"
_PEER_SEARCH = _PEER + (
    "index = api.load(sys.argv[1])\n"
    "print(json.dumps([float(index.search(query)[0].time) for query in json.load(sys.stdin)]))"
)
# In a process of its own, as a child's peak memory starts from its parent's.
_SEARCH = """
import json, sys, emdb
db = emdb.open(sys.argv[1], profile="cpu")
print(json.dumps([db.search(query, k=1)[0].time_s for query in json.load(sys.stdin)]))
"""


def top_1(code: str, index: Path, moments: list[dict], env: dict[str, str] | None = None) -> str:
    """How many first results lie within the tolerance of a labelled span: for visual queries, and for all."""
    if not moments:
        return "-"
    queries = json.dumps([moment["query"] for moment in moments])
    output = subprocess.check_output([sys.executable, "-c", code, index], input=queries, text=True, env=env)
    hits = [
        any(start_s - TOLERANCE_S <= time_s <= end_s + TOLERANCE_S for start_s, end_s in moment["spans"])
        for moment, time_s in zip(moments, json.loads(output.splitlines()[-1]), strict=True)
    ]
    visual = [hit for hit, moment in zip(hits, moments, strict=True) if moment["kind"] == "visual"]
    return f"{sum(visual)}/{len(visual)}, {sum(hits)}/{len(hits)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--moments", type=Path)
    parser.add_argument("--peer", type=Path, help="the folder that framesieve is installed in")
    parser.add_argument("--pixel-gate-tau", type=float, nargs="*", default=[2.0], help="for the gated peer")
    parser.add_argument("--only", nargs="*", default=["frames", "frames,change,objects", ALL_STAGES])
    args = parser.parse_args()

    from emdb.media.probe import probe

    hours = probe(args.video.absolute()).duration_s / 3600
    lines = args.moments.read_text(encoding="utf-8").splitlines() if args.moments else []
    moments = [moment for moment in map(json.loads, filter(None, lines)) if moment["spans"]]
    costs: list[Cost] = []

    def report(name: str, cost: Cost, folder: Path, found: str) -> None:
        costs.append(cost)
        print(
            f"| {name} | {cost.wall_s:.0f} | {cost.wall_s / costs[0].wall_s:.2f} | {cost.cpu_s:.0f} "
            f"| {cost.peak_mb:.0f} | {folder_mb(folder) / hours:.0f} | {found} |",
            flush=True,
        )

    print(
        "| run | seconds | of the first row | CPU seconds | peak MB | store MB an hour | top-1: visual, all |"
    )
    print("|---" * 7 + "|")
    for tau in [0.0, *args.pixel_gate_tau] if args.peer else []:
        env = {**os.environ, "PYTHONPATH": str(args.peer.absolute())}
        with tempfile.TemporaryDirectory() as folder:
            link = Path(folder, args.video.name)  # it writes its index beside the video
            link.symlink_to(args.video.absolute())
            cost = measure(_PEER_INDEX, "index", link, "--pixel-gate-tau", tau, env=env)
            name = f"framesieve --pixel-gate-tau {tau:g}" if tau else "framesieve"
            report(name, cost, Path(folder), top_1(_PEER_SEARCH, link, moments, env))
    for stages in args.only:
        with tempfile.TemporaryDirectory() as folder:
            database = Path(folder, "db")
            cost = measure_ingest(database, args.video, stages)
            report(f"emdb --only {stages}", cost, database, top_1(_SEARCH, database, moments))


if __name__ == "__main__":
    main()
