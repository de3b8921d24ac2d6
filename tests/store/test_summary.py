from dataclasses import replace

from emdb.schemas.footage import Sighting
from emdb.schemas.results import Answer, Chapter, Detection, Evidence, Outline, Track
from emdb.store.sql.queries import select_within
from emdb.store.summary import summarise
from tests.store.rows import DOG, chunk_of, hash_of, memory_of, record_of


def test_a_summary_agrees_with_the_views(store):
    cat, dog = hash_of("cat"), Detection(**DOG)
    rows = chunk_of("cat", 0)
    frames = rows["keyframes"].to_pylist()
    frames = [*frames[:3], {**frames[3], "time_s": 6.5, "end_s": 6.75}, {**frames[4], "end_s": 12.5}]
    rows["keyframes"] = rows["keyframes"].from_pylist(
        [{**row, "time_s": float(row["time_s"])} for row in frames]
    )
    [line] = rows["speech"].to_pylist()
    rows["speech"] = rows["speech"].from_pylist(
        [
            {**line, "start_s": n, "end_s": n + 1, "speaker": who}
            for n, who in enumerate(["A", "B", None, None])
        ]
    )
    store.ledger.commit(record_of("cat", frames=10, change=10, objects=10, speech=10, text=10), rows)
    store.reads.speakers.save_labels(cat, {(2.0, 3.0): "Speaker 1"}, ["A", "B", "Speaker 1"])
    store.reads.speakers.rename(cat, ["A", "B"], "Ada")
    boxes = (dog, dog, replace(dog, score=0.75001), replace(dog, label="cat"))
    store.derived.save_sightings(
        cat, [Sighting(0.0, "detector", ("dog",), boxes), Sighting(2.0, "other", (), boxes)]
    )
    store.derived.save_memories([memory_of("cat", 2.0), memory_of("cat", 0.0), memory_of("ant")])
    store.derived.save_tracks(cat, [Track(0, "dog", 0.0, 2.0)])
    store.derived.save_outline(
        cat, "key", Outline("cat", 20.0, "cats", (Chapter(0.0, 20.0, "all", ""),), "m")
    )
    store.derived.save_answer(Answer("who?", "a cat", None, 0.5, True, (Evidence("cat", 0, 1, "it"),), None))

    video = store.ledger.find("cat").video
    summary = summarise(store, video)
    views = select_within(store, video, {view: f"FROM {view}" for view in summary.row_counts})
    assert summary.row_counts == {view: len(rows) for view, rows in views.items()}
    assert [view for view, count in summary.row_counts.items() if not count] == ["episodes"]
    memories = views["memories"].drop_columns(["model", "created_at"]).to_pylist()
    assert summary.memories == tuple(Evidence(**row) for row in memories)
