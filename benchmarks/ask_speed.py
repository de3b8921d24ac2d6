"""The cost of a new question once others have been asked, against the paper's method on an empty cache.

    python benchmarks/ask_speed.py DB ASKED.jsonl NEW.jsonl [--paper 4]

DB holds the video of the two LVBench files, and is only read. On one copy, ASKED's questions are asked and
then NEW's, as open questions. `--paper` of NEW's are also put to the paper preset, each on an empty cache.
Models are loaded before any timing.
"""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

import emdb
from emdb.evaluate.formats import load
from emdb.query.footage import spread


def copy_of(source, folder, models=None):
    """`models` hands over loaded weights, with the copy's own store as their feature cache."""
    db = emdb.open(shutil.copytree(source, folder), profile="cpu")
    if models:
        db._models = models
        models.narrator._feature_cache = db._store.derived
        models.narrator._recent.clear()
    return db


def timed(db, item, **options):
    return db.ask(item.video_name, item.prompt.question, **options).stats


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("db", type=Path)
    parser.add_argument("asked", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--paper", type=int, default=4)
    parser.add_argument("--warm", type=Path, help="a copy of DB on which ASKED has been evaluated already")
    args = parser.parse_args()
    asked, new = load(args.asked, "lvbench"), load(args.new, "lvbench")

    with tempfile.TemporaryDirectory() as scratch:
        db = copy_of(args.warm or args.db, Path(scratch, "warm"))
        for item in asked[: 3 if args.warm else None]:
            db.ask(item.video_name, item.prompt.question, item.prompt.options)
        warm = [timed(db, item) for item in new]
        built, reused = (
            sum(getattr(stats, f"memories_{kind}") for stats in warm) for kind in ("built", "reused")
        )
        warm_s = statistics.mean(stats.seconds for stats in warm)
        print(f"{len(new)} new questions: {warm_s:.1f} s each on average")
        print(f"memories reused: {reused} of {built + reused} ({reused / (built + reused):.0%})", flush=True)

        rows = []
        for place in spread(range(len(new)), args.paper):
            cold = copy_of(args.db, Path(scratch, f"default-{place}"), db._models)
            first, again = timed(cold, new[place]), timed(cold, new[place])
            paper = timed(
                copy_of(args.db, Path(scratch, f"paper-{place}"), db._models), new[place], preset="paper"
            )
            rows.append([stats.seconds for stats in (paper, first, again, warm[place])])
        names = ("paper, empty cache", "default, empty cache", "the same again", "default, after the others")
        means_s = [statistics.mean(column) for column in zip(*rows, strict=True)]
        print(f"\n| mean of {len(rows)} questions | seconds | of the first row |\n|---|---|---|")
        for name, mean_s in zip(names, means_s, strict=True):
            print(f"| {name} | {mean_s:.1f} | {mean_s / means_s[0]:.3f} |")


if __name__ == "__main__":
    main()
