import shutil

import pytest

from emdb.store.store import Store
from tests.store.rows import add_video


@pytest.fixture
def empty(tmp_path):
    return Store(tmp_path / "db")


@pytest.fixture(scope="session")
def _two_videos(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("store") / "db")
    add_video(store, "ant")
    add_video(store, "bee")
    return store.folder.path


@pytest.fixture
def store(_two_videos, tmp_path):
    """Holds ant and bee, of twenty seconds each."""
    return Store(shutil.copytree(_two_videos, tmp_path / "db"))
