"""Videos made of rows alone, for tests of the store that need no footage."""

import hashlib
from dataclasses import replace

import numpy as np
import pyarrow as pa

from emdb.schemas.footage import FINISHED, Memory, VideoRecord
from emdb.schemas.results import Episode, Video
from emdb.schemas.tables import STAGE_TABLES
from emdb.store.ledger import _labelled

CHUNK_S = 10
DOG = {"label": "dog", "score": 0.75, "x0": 0.0, "y0": 0.25, "x1": 0.5, "y1": 1.0}


def hash_of(name):
    return hashlib.sha256(name.encode()).hexdigest()


def vector_of(name, time_s):
    vector = np.random.default_rng([int(hash_of(name)[:8], 16), int(time_s)]).normal(size=16)
    return (vector / np.linalg.norm(vector)).astype(np.float16).astype(np.float32)


def jpeg_of(name, time_s):
    return hashlib.shake_128(f"{name} {int(time_s)}".encode()).digest(200)


def record_of(name, duration_s=20.0, **marks_s):
    video = Video(name, f"/videos/{name}.mp4", hash_of(name), duration_s, 64, 48, True, "partial")
    return VideoRecord(video, 1000, 1, marks_s)


def chunk_of(name, chunk_s, stages=tuple(STAGE_TABLES)):
    """Ten seconds: a keyframe every other second, one sighting, one spoken and one written line."""

    def cue(text, offset_s):
        start_s = chunk_s + offset_s
        return {"start_s": start_s, "end_s": start_s + 2, "text": text, "vector": vector_of(name, start_s)}

    rows = {
        "frames": [
            {"time_s": t, "end_s": t + 2, "jpeg": jpeg_of(name, t), "vector": vector_of(name, t)}
            for t in range(chunk_s, chunk_s + CHUNK_S, 2)
        ],
        "change": [
            {"time_s": t, "spatial_diff": 2.0 * t, "flow_diff": 0.5}
            for t in range(chunk_s, chunk_s + CHUNK_S)
        ],
        "objects": [{"time_s": chunk_s, "model": "detector", "labels": [], "detections": [DOG]}],
        "speech": [
            {
                **cue(f"{name} says dogs bark {chunk_s}", 1),
                "origin": "sidecar",
                "speaker": None,
                "voiceprint": None,
            }
        ],
        "text": [cue(f"{name} shows EXIT {chunk_s}", 5)],
    }
    return {
        STAGE_TABLES[stage]: pa.Table.from_pylist([{"chunk_s": chunk_s, **row} for row in rows[stage]])
        for stage in stages
    }


def add_video(store, name, chunks=2, stages=tuple(STAGE_TABLES), *, first_chunk=0, finish=True):
    duration_s = float(chunks * CHUNK_S)
    for chunk_s in range(first_chunk * CHUNK_S, chunks * CHUNK_S, CHUNK_S):
        record = record_of(name, duration_s, **dict.fromkeys(stages, chunk_s + CHUNK_S))
        store.ledger.commit(record, chunk_of(name, chunk_s, stages))
    if finish:
        halves = [Episode(1, 0, 1, 0.0, duration_s / 2), Episode(2, 0, 1, duration_s / 2, duration_s)]
        store.ledger.put_episodes(hash_of(name), [Episode(0, None, 0, 0.0, duration_s), *halves])
        record = record_of(name, duration_s, **dict.fromkeys(stages, FINISHED))
        store.ledger.put_record(replace(record, spatial_scale=4.0, flow_scale=0.25))
    return hash_of(name)


def leave_uncommitted(store, name, chunk_s):
    """As a run does that dies between a chunk's rows and its record."""
    with store.folder.writing():
        for table, rows in chunk_of(name, chunk_s).items():
            store.tables.append(table, _labelled(table, hash_of(name), rows))


def memory_of(name, start_s=0.0, narrative="a dog runs"):
    return Memory(
        f"{name} {start_s}", hash_of(name), start_s, start_s + 6, narrative, "dog: 1", "", "narrator"
    )
