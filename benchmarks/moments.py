"""Search top-1, and how often `found` is right, on a file of labelled moments.

    python benchmarks/moments.py DB VIDEO MOMENTS.jsonl [--search-only]

A line has `query`, `kind` (visual, speech, text or absent) and `spans`. Asking adds memories to DB.
"""

import argparse
import json
from pathlib import Path

from ingest_speed import TOLERANCE_S

import emdb


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("db")
    parser.add_argument("video")
    parser.add_argument("moments", type=Path)
    parser.add_argument("--search-only", action="store_true", help="ask no questions, which take minutes")
    args = parser.parse_args()
    db = emdb.open(args.db, profile="cpu")
    moments = [json.loads(line) for line in args.moments.read_text(encoding="utf-8").splitlines() if line]

    def is_first(moment):
        time_s = db.search(moment["query"], video=args.video, k=1)[0].time_s
        return any(
            start_s - TOLERANCE_S <= time_s <= end_s + TOLERANCE_S for start_s, end_s in moment["spans"]
        )

    def is_found(moment):
        return db.ask(args.video, f"When does the video show {moment['query']}?").found

    checks = {
        "first result within 2 s": (("visual", "speech", "text"), is_first),
        "absent, and not found": (("absent",), lambda moment: not is_found(moment)),
        "shown, and found": (("visual",), is_found),
    }
    for name, (kinds, passes) in list(checks.items())[: 1 if args.search_only else None]:
        chosen = [moment for moment in moments if moment["kind"] in kinds]
        missed = [moment["query"] for moment in chosen if not passes(moment)]
        print(f"{name}: {len(chosen) - len(missed)}/{len(chosen)}; missed: {missed}", flush=True)


if __name__ == "__main__":
    main()
