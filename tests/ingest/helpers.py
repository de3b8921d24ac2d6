import numpy as np

from emdb.ingest.stages.gate import gate
from emdb.schemas.footage import Frame
from emdb.schemas.tables import SCHEMAS, STAGE_TABLES
from emdb.store.store import Store
from tests.footage import make_video

# Three chunks; the writing on the yellow scene crosses from the first into the second.
LONG_SCENES = (("red", 100), ("yellow", 40), ("blue", 90), ("green", 20))


def make_long_video(path, scenes=LONG_SCENES):
    return make_video(path, scenes, fps=1, sound=True)


def write_subtitles(video, *lines, suffix=".srt"):
    """Beside the video: a line every two seconds."""
    cues = (
        f"{n + 1}\n00:00:{2 * n:02},000 --> 00:00:{2 * n + 2:02},000\n{line}\n"
        for n, line in enumerate(lines)
    )
    video.with_suffix(suffix).write_text("\n".join(cues), "utf-8")


def stored(db):
    """Every committed row that ingest makes, in a form that compares across databases."""
    store = Store(db.path)
    rows = {
        table: sorted(map(repr, store.ledger.committed(table, SCHEMAS[table].names).to_pylist()))
        for table in (*STAGE_TABLES.values(), "episodes", "tracks")
    }
    return {**rows, "videos": store.ledger.records()}


def column(db, query):
    return db.sql(query).column(0).to_pylist()


def samples(pictures, start_s=0):
    return list(gate(Frame(float(start_s + n), np.asarray(pixels)) for n, pixels in enumerate(pictures)))
