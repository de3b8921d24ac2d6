from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pyarrow.parquet as pq
import pytest

import emdb
from tests.store.rows import hash_of, memory_of

COLUMNS = {"videos": "recorded_at", "memories": "created_at", "answers": "asked_at"}


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Kolkata", "<-03>3", "No/Such"])
def test_every_time_column_is_an_instant(store, time_zone, tmp_path, zone):
    time_zone(zone)
    now = datetime.now(UTC)
    recorded_at = (now - timedelta(hours=5)).astimezone(timezone(timedelta(hours=9)))
    store.ledger.forget(hash_of("bee"))
    store.ledger.amend(
        hash_of("ant"), lambda record: replace(record, video=replace(record.video, recorded_at=recorded_at))
    )
    store.derived.save_memories([memory_of("ant")])
    evidence = (emdb.Evidence("ant", 0, 6, "a dog runs"),)
    store.derived.save_answer(emdb.Answer("Who?", "A dog.", None, 1, True, evidence, emdb.Stats(0, 0, 0, 0)))
    db = emdb.open(store.folder.path)
    db.export(tmp_path / "views")
    for view, column in COLUMNS.items():
        age_h = 5 if view == "videos" else 0
        query = f"SELECT {column} AS instant, round(epoch(now() - {column}) / 3600) AS age_h FROM {view}"
        [row] = db.sql(query).to_pylist()
        assert row["age_h"] == age_h
        assert abs(now - timedelta(hours=age_h) - row["instant"]) < timedelta(minutes=10)
        exported = pq.read_table(tmp_path / "views" / f"{view}.parquet")[column]
        assert (exported.type.tz, exported.to_pylist()) == ("UTC", [row["instant"]])
