"""Time and recall of a search over a synthetic library, made from the vectors of a real database.

    python benchmarks/library_search.py DB QUERIES.jsonl [--hours 100] [--keep DIR]
        [--against CHECKOUT LIBRARY]

DB is only read. Each line of QUERIES has a "query". Every synthetic shot is a run of real keyframes,
blended with a random direction drawn from the real frames' covariance: so shots differ as real ones do,
and frames within a shot stay alike. Speech and screen text repeat the real lines at their real rate.

The time is the CPU time of Database.search, with reranking.
The query's vectors are remembered from a first pass.
Recall is that of the ten nearest keyframes, against an exact scan.

With --against, another checkout takes turns at each query, on a library that its own copy of this script
built from the same DB. With the cuda extra and a GPU, the frames are then searched there too.
"""

import argparse
import hashlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from against_release import environment

import emdb
from emdb.schemas.footage import FINISHED, VideoRecord
from emdb.schemas.results import Video
from emdb.store.index.gpu import FileVersion
from emdb.store.reads import CUE_TABLES, vectors_of
from emdb.store.store import Store
from emdb.text.files import read_text

HOUR_S = 3600
KEYFRAMES_AN_HOUR = 2000
SHOT_FRAMES = 8
TOP = 10
FETCHED = 200  # frames, by a search for ten moments

# It times a search for each line of its input, as `measure` does.
_OTHER = """
import json, sys, time, emdb
from functools import cache

db = emdb.open(sys.argv[1], device="cpu")
for model, method in ((db._models.embedder, "embed_texts"), (db._models.text_embedder, "embed")):
    once = cache(lambda texts, work=getattr(model, method): work(list(texts)))
    setattr(model, method, lambda texts, once=once: once(tuple(texts)))
for line in sys.stdin:
    started = time.process_time()
    db.search(json.loads(line))
    print(time.process_time() - started, flush=True)
"""


def similar_vectors(real, picks, run, random):
    """Vectors near real[picks]. Each `run` of them moves the same way, keeping the real spread."""
    mean = real.mean(axis=0)
    centred, runs = real - mean, -(-len(picks) // run)
    directions = random.standard_normal((runs, len(real)), np.float32) @ centred / np.sqrt(len(real))
    shares = random.uniform(0.2, 0.8, (runs, 1))
    directions, shares = (np.repeat(values, run, axis=0)[: len(picks)] for values in (directions, shares))
    noise = 0.1 * centred.std() * random.standard_normal(directions.shape, np.float32)
    vectors = mean + np.sqrt(1 - shares) * centred[picks] + np.sqrt(shares) * directions + noise
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)
    return pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])


def synthetic_hour(frames, cues, real_hours, random):
    firsts = random.integers(len(frames), size=KEYFRAMES_AN_HOUR // SHOT_FRAMES)
    picks = (firsts[:, None] + np.arange(SHOT_FRAMES)).ravel() % len(frames)
    edges_s = np.linspace(0, HOUR_S, len(picks) + 1).round()
    tables = {
        "keyframes": {
            "time_s": edges_s[:-1],
            "end_s": edges_s[1:],
            "jpeg": [b""] * len(picks),
            "vector": similar_vectors(frames, picks, SHOT_FRAMES, random),
        }
    }
    for table, rows in cues.items():
        picks = random.integers(len(rows), size=max(1, round(len(rows) / real_hours)))
        starts_s = np.sort(random.uniform(0, HOUR_S - 3, len(picks)))
        tables[table] = {
            "start_s": starts_s,
            "end_s": starts_s + 3,
            "text": rows["text"].take(picks),
            "origin": ["synthetic"] * len(picks),
            **dict.fromkeys(("speaker", "voiceprint"), pa.nulls(len(picks))),
            "vector": similar_vectors(vectors_of(rows), picks, 1, random),
        }
    return {
        table: pa.table({**columns, "chunk_s": np.zeros(len(columns["vector"]))})
        for table, columns in tables.items()
    }


def build(source, library, hours):
    frames = vectors_of(source.ledger.committed("keyframes", ["vector"]))
    if not len(frames):
        raise SystemExit(f"{source.folder.path} holds no frames")
    cues = {
        table: rows for table in CUE_TABLES if len(rows := source.ledger.committed(table, ["text", "vector"]))
    }
    real_hours = sum(record.video.duration_s for record in source.ledger.records()) / HOUR_S
    marks_s = dict.fromkeys(["frames", "speech", "text"], FINISHED)
    for role, name in source.folder.models().items():
        library.ledger.claim_model(role, name)
    for hour in range(len(library.ledger.records()), hours):
        name = f"hour-{hour}"
        video = Video(name, name, hashlib.sha256(name.encode()).hexdigest(), HOUR_S, 640, 360, True, "ready")
        rows = synthetic_hour(frames, cues, real_hours, np.random.default_rng(hour))
        library.ledger.commit(VideoRecord(video, 0, 0, marks_s), rows)
    return len(frames)


def recalls(library, vectors):
    """Hits are compared by score, so that a tie for tenth place counts either way."""
    best = np.empty((0, len(vectors)), np.float32)
    for record in library.ledger.records():
        scores = library.reads.timeline(record.video.content_hash).vectors @ vectors.T
        best = np.sort(np.concatenate([best, scores]), axis=0)[-TOP:]
    return [
        sum(hit[-1] >= tenth - 1e-6 for hit in library.search.nearest_keyframes(vector, TOP)) / TOP
        for vector, tenth in zip(vectors, best[0], strict=True)
    ]


def memoize(model, method):
    """Caches the results of a model's method."""
    work = getattr(model, method)
    once = cache(lambda texts: work(list(texts)))
    setattr(model, method, lambda texts: once(tuple(texts)))


def timed(work, *arguments):
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def taking_turns(db, queries, checkout, library):
    """The seconds of each query here, and in the other checkout."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", _OTHER, library], env=environment(checkout.resolve()), **pipes
    ) as other:

        def ask(query):
            print(json.dumps(query), file=other.stdin, flush=True)
            return float(other.stdout.readline())

        # The last pass counts. Loading one side can push the other's files out of the system's cache.
        for _ in range(3):
            times_s = [(timed(db.search, query)[1], ask(query)) for query in queries]
    return zip(*times_s, strict=True)


def nearest_frames(library, vectors):
    """Each vector's frames, and the median time on the clock, which counts a wait for the GPU."""
    found, times_s = [], []
    for vector in vectors:
        started = time.perf_counter()
        found.append({hit[:2] for hit in library.search.nearest_keyframes(vector, FETCHED)})
        times_s.append(time.perf_counter() - started)
    return found, statistics.median(times_s)


def compare_scans(library, vectors):
    """The frames that the sketch and the GPU find, against a scan of the same lists without either."""

    def report(name, found, time_s):
        same = statistics.mean(len(own & all_) / len(all_) for own, all_ in zip(found, plain, strict=True))
        print(f"{name:15} {1000 * time_s:.1f} ms for {FETCHED} frames, {same:.2%} of them the plain scan's")

    with patch.dict("emdb.config.index.SHORTLIST_ROWS", keyframes=10**12):
        plain, plain_s = nearest_frames(library, vectors)
    report("plain scan", plain, plain_s)
    report("with the sketch", *nearest_frames(library, vectors))
    store = emdb.open(library.folder.path)._library.store
    file = FileVersion.of(store.search.index("keyframes").path)
    if file and store.search.gpu.load(file):
        report("on the GPU", *nearest_frames(store, vectors))
        print(f"{'':15} it answered {store.search.gpu.answered} of {len(vectors)} searches")
    else:
        print("on the GPU      not run")


def measure(source, folder, queries, hours, against):
    db = emdb.open(folder, roles=source.folder.models(), device="cpu")
    library, models = db._store, db._models
    real_frames, writing_s = timed(build, source, library, hours)
    _, indexing_s = timed(library.search.refresh_index)
    memoize(models.embedder, "embed_texts")
    memoize(models.text_embedder, "embed")
    vectors = np.concatenate([models.embedder.embed_texts([query]) for query in queries])
    _, loading_s = timed(library.search.nearest_keyframes, vectors[0], TOP)
    for query in queries:
        db.search(query)
    if against:
        times_s, others_s = taking_turns(db, queries, *against)
    else:
        times_s = [timed(db.search, query)[1] for query in queries]
    found = recalls(library, vectors)
    texts = sum(library.tables.count(table) for table in CUE_TABLES)
    keyframes = library.tables.count("keyframes")
    median_ms = 1000 * statistics.median(times_s)
    print(f"SYNTHETIC library of {len(library.ledger.records()):,} h, and {len(queries)} real queries")
    print(f"rows            {keyframes:,} keyframes made from {real_frames:,} real ones; {texts:,} lines")
    print(f"search          median {median_ms:.1f} ms, slowest {1000 * max(times_s):.1f} ms")
    if against:
        other_ms = 1000 * statistics.median(others_s)
        print(f"other checkout  median {other_ms:.1f} ms, slowest {1000 * max(others_s):.1f} ms")
        print(f"ratio           {median_ms / other_ms:.2f}")
    print(f"recall@{TOP}       mean {statistics.mean(found):.3f}, lowest {min(found):.1f}")
    print("not counted     encoding the query")
    print(f"once a process  loading the frame index {loading_s:.1f} s")
    print(f"once a library  writing {writing_s:.1f} s, indexing {indexing_s:.1f} s")
    compare_scans(library, vectors)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("db", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--hours", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="build the library here, or add to the one that is here")
    parser.add_argument("--against", type=Path, nargs=2, metavar=("CHECKOUT", "LIBRARY"))
    args = parser.parse_args()
    lines = read_text(args.queries, args.queries.stat().st_size).splitlines()
    queries = [json.loads(line)["query"] for line in lines if line.strip()]
    with tempfile.TemporaryDirectory() as scratch:
        measure(Store(args.db), args.keep or Path(scratch), queries, args.hours, args.against)


if __name__ == "__main__":
    main()
