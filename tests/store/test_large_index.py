"""The sketch and the GPU, which must find what a plain scan finds."""

import shutil
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import emdb
from emdb.config import index as config
from emdb.models.runtime import hardware
from emdb.schemas.footage import FINISHED
from emdb.store.index import gpu_wheel
from emdb.store.index.gpu import FileVersion
from emdb.store.store import Store
from tests.store.rows import add_video, hash_of, record_of, vector_of

FRAMES = {"ant": 500, "bee": 2500, "cat": 3000}
QUERIES = [vector_of("query", place) for place in range(5)]


def shrink_limits(patch):
    patch.setattr("emdb.config.store.EXACT_ROWS", 100)
    patch.setattr("emdb.config.store.PROBED_SHARE", 0.6)
    patch.setattr("emdb.store.search.INDEX_READ_S", 0)
    for name, value in [("SKETCHED_ROWS", 100), ("GPU_AFTER_SEARCHES", 10**6)]:
        patch.setattr(config, name, value)
    patch.setitem(config.SHORTLIST_ROWS, "keyframes", 400)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    store, random = Store(tmp_path_factory.mktemp("large") / "db"), np.random.default_rng(0)
    for name, count in FRAMES.items():
        vectors = random.normal(size=(count, len(QUERIES[0])))
        vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)
        times_s = np.arange(count, dtype=float)
        rows = {"chunk_s": 0 * times_s, "time_s": times_s, "end_s": times_s + 1, "jpeg": [b""] * count}
        rows["vector"] = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        store.ledger.commit(record_of(name, frames=FINISHED), {"keyframes": pa.table(rows)})
    with pytest.MonkeyPatch.context() as patch:
        shrink_limits(patch)
        store.search.refresh_index()
    return store.folder.path


@pytest.fixture
def large(built, tmp_path, monkeypatch):
    shrink_limits(monkeypatch)
    return Store(shutil.copytree(built, tmp_path / "db"))


@pytest.fixture
def fault(tmp_path, monkeypatch):
    """Puts the stand-in where the wheel would be. What is written to this file goes wrong."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if tmp_path not in gpu_wheel.folder().parents:
        pytest.skip("the cache cannot be moved on this system")
    monkeypatch.setattr(gpu_wheel, "can_run", lambda: True)
    gpu_wheel.folder().mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("gpu_stand_in.py"), gpu_wheel.folder() / "faiss.py")
    (path := gpu_wheel.folder() / "fault.txt").touch()
    return path


@pytest.fixture(params=["stand-in", "real"])
def gpu(request, large):
    if request.param == "stand-in":
        request.getfixturevalue("fault")
    elif not gpu_wheel.can_run() or hardware.placement("auto").device != "cuda":
        pytest.skip("needs an NVIDIA GPU and the cuda extra")
    assert load(large)
    return large.search.gpu


def file_of(store):
    return FileVersion.of(store.search.index("keyframes").path)


def load(store):
    store.search.gpu.room_bytes = lambda: 10**10
    return store.search.gpu.load(file_of(store))


def assert_plain(store, k=10, videos=None, queries=QUERIES[:1]):
    """A reader's first search uses neither the sketch nor the GPU."""
    for query in queries:
        plain = Store(store.folder.path).search.nearest_keyframes(query, k, videos)
        found = store.search.nearest_keyframes(query, k, videos)
        assert found and {hit[:3]: hit[3] for hit in found} == pytest.approx(
            {hit[:3]: hit[3] for hit in plain}, abs=1e-5
        )


def test_the_sketch_finds_the_same_frames_and_follows_changes(large):
    assert_plain(large, queries=QUERIES)
    large.ledger.forget(hash_of("bee"))
    add_video(large, "dog")
    assert_plain(large, queries=[*QUERIES, vector_of("dog", 4)])


def test_the_sketch_picks_the_rows_from_the_second_search_on_unless_videos_are_chosen(large, monkeypatch):
    monkeypatch.setitem(config.SHORTLIST_ROWS, "keyframes", 3)
    monkeypatch.setattr("emdb.store.index.library.SHORTLIST_ROWS_EACH", 0)
    assert [len(large.search.nearest_keyframes(query, 10)) for query in QUERIES[:2]] == [10, 3]
    assert_plain(large, videos=frozenset(map(hash_of, ["ant", "bee"])))


def test_a_file_without_a_sketch_is_searched_and_gets_one_from_the_doctor(large, monkeypatch):
    index = large.search.index("keyframes")
    index.path.unlink()
    with monkeypatch.context() as patch:
        patch.setattr(config, "SKETCHED_ROWS", 10**6)
        index.refresh()
    assert_plain(large, queries=QUERIES[:2])
    assert [index.refresh(thorough=True), index.refresh(thorough=True)] == ["stale", None]


def test_the_gpu_finds_the_same_frames_and_follows_changes(large, gpu):
    assert_plain(large, queries=QUERIES)
    assert_plain(large, videos=frozenset(map(hash_of, ["ant", "bee"])))
    large.ledger.forget(hash_of("bee"))
    add_video(large, "dog")
    assert_plain(large, queries=[QUERIES[0], vector_of("dog", 4)])
    assert gpu.answered == len(QUERIES) + 3


def test_what_is_past_the_gpus_limits_is_left_to_the_cpu(large, gpu, caplog):
    assert_plain(large, k=3000)
    large.ledger.forget(hash_of("bee"))
    assert_plain(large, k=1500)  # fewer than that are left of the most that the GPU returns
    assert gpu.answered == 0 and not caplog.text


def test_the_copy_of_a_file_that_was_replaced_is_not_used(large, gpu):
    large.ledger.forget(hash_of("ant"))
    large.search.index("keyframes").refresh(thorough=True)
    assert_plain(large)
    assert gpu.answered == 0 and load(large)
    assert_plain(large)
    assert gpu.answered == 1


@pytest.mark.parametrize("failure", ["full at load", "full at search", "abort at load", "abort at search"])
def test_the_cpu_takes_over_when_the_gpu_fails(large, fault, caplog, failure):
    fault.write_text(failure)
    assert load(large) == failure.endswith("search")
    assert_plain(large, queries=QUERIES[:2])
    [warning] = caplog.messages
    assert ("the card is full" if "full" in failure else "exit code 134") in warning
    assert large.search.gpu.answered == 0


def test_an_index_that_is_searched_often_moves_to_the_gpu_but_not_soon_after_a_failure(
    large, fault, monkeypatch
):
    def answered_of(count):
        before = large.search.gpu.answered
        for _ in range(count):
            large.search.nearest_keyframes(QUERIES[0], 5)
            for thread in threading.enumerate():
                if thread.name == "emdb-gpu-index":
                    thread.join()
        return large.search.gpu.answered - before

    monkeypatch.setattr(config, "GPU_AFTER_SEARCHES", 3)
    large.search.gpu.room_bytes = lambda: 10**10
    assert answered_of(5) == 2
    for retry_s, expected in [(0, 2), (600, 0)]:
        monkeypatch.setattr(config, "GPU_RETRY_S", retry_s)
        fault.write_text("full at search")
        assert answered_of(1) == 0
        fault.write_text("")
        assert answered_of(5) == expected


@pytest.mark.parametrize(
    ("device", "free_gb", "is_used"), [("auto", 24, True), ("auto", 15.5, False), ("cpu", 24, False)]
)
def test_the_gpu_is_used_only_if_allowed_and_the_models_leave_room(
    large, fault, monkeypatch, device, free_gb, is_used
):
    monkeypatch.setattr(hardware, "placement", hardware.placement.__wrapped__)
    monkeypatch.setattr(hardware, "_nvidia_gpu", lambda: hardware.Placement("cuda", "card", free_gb))
    store = emdb.open(large.folder.path, profile="gpu", device=device)._library.store
    assert store.search.gpu.load(file_of(store)) == is_used


def test_a_wheel_that_cannot_be_downloaded_leaves_the_search_to_the_cpu(large, fault, monkeypatch, caplog):
    shutil.rmtree(gpu_wheel.folder())
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(large.folder.path))
    assert not load(large)
    assert "pip cannot download faiss-gpu" in caplog.text and not gpu_wheel.folder().exists()
    assert_plain(large)
