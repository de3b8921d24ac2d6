"""A library index that has a file, while a stream drops footage at one end and gains it at the other."""

from emdb.store.index.state import IndexState
from emdb.store.streams import StreamStore
from tests.ingest.live.playlists import record


def test_a_large_index_follows_a_stream_and_sheds_what_it_dropped(db, tmp_path, monkeypatch):
    monkeypatch.setattr("emdb.config.store.EXACT_ROWS", 2)
    monkeypatch.setattr("emdb.config.store.INDEX_READ_S", 10.0)
    record(db, tmp_path, [("red", 16), ("green", 16)], only="frames")
    index = db._store.search.index("keyframes")
    assert index.path.exists() and db.search("red")[0].start_s == 0

    db._store.ledger.rewind(db.video("door").content_hash, "frames", 32.0)  # as a running recorder has it
    index.refresh(thorough=True)
    stream = StreamStore(db._store.ledger, db.video("door").content_hash)
    stream.drop_before(24.0, lambda record: record)
    assert [(moment.start_s, moment.end_s, moment.weak) for moment in db.search("green")] == [(24, 32, False)]
    assert db.search("red")[0].weak
    assert index.refresh(thorough=True) == "stale"
    assert len(IndexState.read(index.path).rows) == db._store.tables.count("keyframes")
