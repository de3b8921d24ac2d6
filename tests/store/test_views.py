import json
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest

from emdb.config import limits
from emdb.errors import InputError
from emdb.schemas.footage import Sighting
from emdb.schemas.results import Answer, Detection, Evidence, Moment
from emdb.store.sql.queries import export, select, stream
from emdb.store.summary import summarise
from tests.store.rows import DOG, add_video, chunk_of, hash_of, leave_uncommitted, memory_of, record_of

COLUMNS = {
    "videos": "video_id path content_hash duration_s width height has_audio status warnings stages "
    "recorded_at tags language summary",
    "frames": "video_id time_s spatial_diff flow_diff change_score keyframe_s",
    "detections": "video_id time_s label score x0 y0 x1 y1 model",
    "episodes": "video_id episode_id parent_id depth start_s end_s",
    "speech": "video_id start_s end_s text origin speaker",
    "speakers": "video_id speaker seconds",
    "screen_text": "video_id start_s end_s text",
    "memories": (
        "video_id start_s end_s narrative object_counts relations model created_at speech screen_text"
    ),
    "answers": "video_id question answer confidence evidence asked_at",
    "chapters": "video_id start_s end_s title summary model",
    "tracks": "video_id track_id label start_s end_s",
}


def rows(store, query):
    return [tuple(row.values()) for row in select(store, query).to_pylist()]


def test_a_missing_database_has_every_view(empty):
    assert {name for (name,) in rows(empty, "SHOW TABLES")} == set(COLUMNS)
    for view, columns in COLUMNS.items():
        table = select(empty, f"SELECT * FROM {view};")
        assert (table.num_rows, table.column_names) == (0, columns.split())
    assert [row[0] for row in rows(empty, "DESCRIBE speech")] == COLUMNS["speech"].split()
    assert not empty.folder.path.exists()


def test_frames_has_a_row_a_second_with_either_stage(store):
    add_video(store, "cat", chunks=1, stages=["frames"])
    add_video(store, "dog", chunks=1, stages=["change"])
    assert rows(store, "SELECT video_id, count(*), max(time_s) FROM frames GROUP BY 1 ORDER BY 1") == [
        ("ant", 20, 19),
        ("bee", 20, 19),
        ("cat", 10, 9),
        ("dog", 10, 9),
    ]
    assert rows(store, "FROM frames WHERE time_s = 3 AND video_id <> 'bee'") == [
        ("ant", 3, 6, 0.5, 0.5 * 6 / 4 + 0.5 * 0.5 / 0.25, 2),
        ("cat", 3, None, None, None, 2),
        ("dog", 3, 6, 0.5, 1.75, None),
    ]


def test_views_show_committed_rows_only(store):
    add_video(store, "cat", chunks=1, finish=False)
    leave_uncommitted(store, "cat", 10)
    leave_uncommitted(store, "unrecorded", 0)
    assert [len(select(store, f"FROM {view}")) for view in ("frames", "speech", "detections")] == [50, 5, 5]


def test_a_frame_that_was_read_twice_gives_its_detections_once(empty):
    empty.ledger.put_record(record_of("ant"))
    shifted = Detection(**{**DOG, "x0": 0.001})
    asked = [
        Sighting(0.0, "detector", (), (shifted,)),
        Sighting(0.0, "detector", ("dog",), (Detection(**DOG),)),
    ]
    empty.derived.save_sightings(hash_of("ant"), asked)
    empty.ledger.commit(record_of("ant", objects=10.0), chunk_of("ant", 0, ["objects"]))
    assert rows(empty, "FROM detections") == [("ant", 0, "dog", 0.75, 0, 0.25, 0.5, 1, "detector")]


def test_memories_carry_the_words_of_their_span(store):
    store.derived.save_memories([memory_of("ant", 0.0), memory_of("bee", 7.0)])
    assert rows(store, "SELECT speech, screen_text FROM memories") == [
        ("ant says dogs bark 0", "ant shows EXIT 0"),
        ("bee says dogs bark 10", ""),
    ]
    summary = summarise(store, store.ledger.find("bee").video)
    assert summary.row_counts == dict(zip(list(COLUMNS)[1:], [20, 2, 3, 2, 0, 2, 1, 0, 0, 0], strict=True))
    assert [memory.speech for memory in summary.memories] == ["bee says dogs bark 10"]
    assert [episode.depth for episode in summary.episodes] == [0]


def test_an_answer_has_a_row_for_each_video_with_its_own_evidence(store):
    evidence = (Evidence("bee", 0, 1, "buzz"), Evidence("ant", 2, 3, "crawl"), Evidence("bee", 4, 5, "sting"))
    store.derived.save_answer(Answer("who's \udcff there?", "both", None, 0.5, True, evidence, None))
    found = rows(store, "SELECT video_id, evidence FROM answers ORDER BY 1")
    narratives = [
        (video_id, [moment["narrative"] for moment in json.loads(cited)]) for video_id, cited in found
    ]
    assert narratives == [("ant", ["crawl"]), ("bee", ["buzz", "sting"])]


def test_only_the_tables_that_a_query_needs_are_read(store, monkeypatch):
    store.ledger.records()
    read, asked = store.tables.read, {}
    monkeypatch.setattr(store.tables, "read", lambda *args: asked.update([args[:2]]) or read(*args))
    query = "SELECT count(*), 'memories' FROM Frames JOIN speech USING (video_id) WHERE time_s = start_s"
    assert rows(store, query) == [(4, "memories")]
    assert set(asked) == {"keyframes", "changes", "speech", "turns", "speakers"}
    assert not {"jpeg", "vector"} & {column for columns in asked.values() for column in columns}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "one SELECT statement, not 0"),
        ("SELECT 1; SELECT 2", "one SELECT statement, not 2"),
        ("DELETE FROM videos", "read-only"),
        ("SET enable_external_access = true", "read-only"),
        ("COPY videos TO '{folder}/out.csv'", "read-only"),
        ("ATTACH '{folder}/out.db'", "read-only"),
        ("FROM read_text('{folder}/in.csv')", "cannot open files"),
        ("FROM glob('{folder}/*')", "cannot open files"),
        ("FROM '{folder}/in.csv'", "cannot open files"),
        ("SELEC 1", "syntax error"),
        ("FROM nothing_here", "the views are videos, frames"),
        ("SELECT\nvideo_i FROM videos", "video_id"),
        ("SELECT 'x'::INT", "convert"),
        ("SELECT 1" + " " * limits.MAX_SQL_CHARS, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_sql_gets_one_line(empty, tmp_path, query, cause):
    (tmp_path / "in.csv").write_text("a\n1\n")
    with pytest.raises(InputError, match=cause) as raised:
        select(empty, query.replace("{folder}", str(tmp_path)))
    assert "\n" not in str(raised.value)
    assert list(tmp_path.iterdir()) == [tmp_path / "in.csv"]


@pytest.mark.parametrize(
    ("limit", "value", "query", "cause"),
    [
        ("MAX_SQL_S", 0.2, "SELECT max(hash(i)) FROM range(1000000000000) t(i)", "more than 0.2 s"),
        ("MAX_SQL_MEMORY_BYTES", 2**26, "SELECT len(range(50000000))", "memory"),
        ("MAX_SQL_MEMORY_BYTES", 2**26, "FROM range(100000000)", "memory"),
    ],
)
def test_a_query_is_stopped_at_a_limit(empty, monkeypatch, limit, value, query, cause):
    with monkeypatch.context() as patched, pytest.raises(InputError, match=cause):
        patched.setattr(limits, limit, value)
        select(empty, query)
    assert rows(empty, "SELECT 1") == [(1,)]


def test_a_stream_outgrows_the_limits_of_a_whole_result(empty, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SQL_MEMORY_BYTES", 2**27)
    batches = stream(empty, "SELECT repeat('x', 1000) FROM range(200000)")
    assert sum(batch.nbytes for batch in batches) > 200_000_000

    monkeypatch.setattr(limits, "MAX_SQL_S", 1.0)
    endless = stream(empty, "FROM range(1000000000000)")
    first = next(endless)
    time.sleep(1.2)  # the reader's time is not the query's
    assert next(endless)[0][0].as_py() == len(first)
    endless.close()
    assert rows(empty, "SELECT 1") == [(1,)]


def test_an_error_late_in_a_stream_gets_one_line(empty):
    batches = stream(empty, "SELECT if(range < 3000000, '1', 'x')::INT FROM range(4000000)")
    assert len(next(batches))
    with pytest.raises(InputError, match=r"^Conversion Error[^\n]*$"):
        list(batches)


def test_export_writes_each_view(store, tmp_path):
    paths = export(store, tmp_path / "it's new" / "out")
    assert [path.name for path in paths] == [f"{view}.parquet" for view in COLUMNS]
    for path in paths:
        assert pq.read_table(path).to_pylist() == select(store, f"FROM {path.stem}").to_pylist()
    with pytest.raises(InputError, match="it is a file"):
        export(store, paths[0])


def test_listing_and_sql_import_neither_torch_nor_faiss(store):
    code = (
        "import sys, emdb; db = emdb.open(sys.argv[1]);"
        "print(len(db.videos()), len(db.sql('FROM frames')), {'torch', 'faiss'} & set(sys.modules));"
        "import pydantic; assert not pydantic.BaseModel.model_config"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, store.folder.path], text=True) == "2 40 set()\n"
    )


@pytest.fixture
def searching(store):
    """Runs a query in which a search finds ant at 1 s, then bee at 11 s; `asked` lists the searches."""

    def search(text, k):
        searching.asked.append((text, k))
        time.sleep(searching.delay_s)
        return [Moment("ant", 1, 3, 2, 0.9, "speech", text), Moment("bee", 11, 13, 12, 0.5, "visual")][:k]

    def searching(query):
        return [tuple(row.values()) for row in select(store, query, search).to_pylist()]

    searching.asked, searching.delay_s = [], 0.0
    return searching


def test_search_is_a_table_that_joins_with_the_views(searching):
    assert searching("FROM search('it''s red', 1)") == [("ant", 1, 3, 2, 0.9, "speech", "it's red")]
    assert searching(
        "WITH hits AS (FROM search('kite')) SELECT s.text FROM hits JOIN speech s USING (video_id, start_s) "
        "SEMI JOIN search('kite', k := 10) USING (video_id) ANTI JOIN search('dog', 1) USING (video_id)"
    ) == [("bee says dogs bark 10",)]
    assert sorted(searching.asked) == [("dog", 1), ("it's red", 1), ("kite", 10)]
    assert searching("SELECT text FROM videos v, search(v.video_id, 1) ORDER BY 1") == [("ant",), ("bee",)]


def test_a_query_that_needs_no_moments_makes_no_search(searching):
    described = [row[0] for row in searching("DESCRIBE FROM search('kite')")]
    assert described == ["video_id", "start_s", "end_s", "time_s", "score", "source", "text"]
    assert searching("SELECT 'search(''kite'')' FROM videos LIMIT 1") == [("search('kite')",)]
    assert searching.asked == []


def test_searching_is_outside_the_time_limit_and_the_rest_is_not(searching, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SQL_S", 1.0)
    searching.delay_s = 1.5
    assert searching("SELECT count(*) FROM search('kite')") == [(2,)]
    searching.delay_s = 0.0
    with pytest.raises(InputError, match="more than 1 s"):
        searching("SELECT max(hash(i, score)) FROM search('kite'), range(1000000000000) t(i)")


def test_searches_are_bounded_and_open_no_file(searching, tmp_path):
    with pytest.raises(InputError, match="up to 20 different searches"):
        searching("FROM range(1000) t(i), search(i::VARCHAR)")
    assert len(searching.asked) == limits.MAX_SQL_SEARCHES
    (tmp_path / "in.txt").write_text("kite")
    with pytest.raises(InputError, match="cannot open files"):
        searching(f"FROM read_text('{tmp_path}/in.txt'), search(content)")
