"""Several processes at one database."""

import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import emdb
from emdb.store.store import Store
from tests.store.writes import CHUNK_S, before_each_write

QUESTION = "When is it green?"

# Every asker is held at its first save until all have built the same memory.
ASKER = """
import sys, emdb, emdb.models.registry, emdb.store.derived_cache, tests.fakes
emdb.models.registry.Models = tests.fakes.FakeModels
DerivedCache = emdb.store.derived_cache.DerivedCache
save = DerivedCache.save_memories

def save_together(*args):
    DerivedCache.save_memories = save
    print("built", flush=True)
    sys.stdin.read()
    save(*args)

DerivedCache.save_memories = save_together
print(emdb.open(sys.argv[1]).ask("colours", "What is on the green wall?").answer)
"""

LOCK_HOLDER = """
import pathlib, sys, emdb.store.disk.folder
with emdb.store.disk.folder.Folder(pathlib.Path(sys.argv[1])).ingesting():
    print("held", flush=True)
    sys.stdin.read()
"""


def start(code, folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", code, folder], cwd=Path(__file__).parents[1], **pipes)


def test_readers_see_whole_chunks_only_while_an_ingest_runs(db, video, monkeypatch):
    monkeypatch.setattr("emdb.config.ingest.CHUNK_S", CHUNK_S)
    reader, seen, answers = emdb.open(db.path), set(), []

    def read(write):
        if write.kind in ("create_table", "create_index"):  # neither changes a row
            return
        latest_s = max((moment.time_s for moment in reader.search("blue")), default=-1)
        seen.add((len(reader.sql("FROM frames WHERE flow_diff IS NOT NULL")), latest_s >= CHUNK_S))

    def ask(progress):
        if progress.done_s > CHUNK_S and not answers:
            answers.append(reader.ask("colours", QUESTION))

    with before_each_write(read):
        db.ingest(video, on_progress=ask)
    assert seen == {(0, False), (CHUNK_S, False), (18, True)}
    assert "green" in answers[0].answer
    assert max(evidence.end_s for evidence in answers[0].evidence) <= CHUNK_S


def test_eight_askers_leave_no_duplicate(ingested):
    askers = [start(ASKER, ingested.path) for _ in range(8)]
    try:
        assert [asker.stdout.readline() for asker in askers] == ["built\n"] * 8
    finally:
        for asker in askers:
            asker.stdin.close()
        replies = [(asker.stdout.read(), asker.wait()) for asker in askers]
    assert len(set(replies)) == 1 and "green" in replies[0][0]
    tables = Store(ingested.path).tables
    for table, key in [("memories", "key"), ("sightings", "time_s")]:
        keys = tables.read(table, [key])[key].to_pylist()
        assert len(keys) == len(set(keys)) > 0
    assert tables.count("answers") == 8


def test_a_second_ingest_names_the_holder_and_waits_until_it_dies(db, video, monkeypatch):
    warned, warnings = threading.Event(), []

    def warning(message, *args):
        warnings.append(message % args)
        warned.set()

    monkeypatch.setattr(logging.getLogger("emdb.store.disk.folder"), "warning", warning)
    with ThreadPoolExecutor() as pool, start(LOCK_HOLDER, db.path) as holder:
        assert holder.stdout.readline() == "held\n"
        second = pool.submit(db.ingest, video)
        assert warned.wait(60)
        assert f"process {holder.pid} " in warnings[0]
        assert db.videos() == [] and not second.done()
        holder.kill()
        assert [result.outcome for result in second.result(60)] == ["ingested"]


def test_readers_survive_a_compaction(ingested):
    """A read runs beside each table's rewrite."""
    ingested.ask("colours", QUESTION)
    reader = emdb.open(ingested.path)

    def read():
        jpegs = [still.jpeg for still in reader.frames("colours")]
        return jpegs, reader.search("red")[0].time_s, len(reader.sql("FROM frames"))

    def read_beside(write):
        if write.kind == "optimize":
            wait(reads)
            reads.append(pool.submit(read))

    expected, reads = read(), []
    with ThreadPoolExecutor() as pool, before_each_write(read_beside):
        ingested.compact()
    assert reads and all(each.result() == expected for each in reads)
    assert read() == expected
