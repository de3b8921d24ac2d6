import pytest

from tests.ingest.helpers import make_long_video


@pytest.fixture(scope="session")
def long_video(tmp_path_factory):
    return make_long_video(tmp_path_factory.mktemp("long") / "long.mp4")
