import pytest

from tests.footage import tone
from tests.media.faults import counting_video


@pytest.fixture(scope="session")
def counting(tmp_path_factory):
    """Six seconds of numbered frames, with a tone in the second and fifth. Its index comes first."""
    return counting_video(
        tmp_path_factory.mktemp("media") / "counting.mp4",
        samples=tone(6, [(1, 2), (4, 5)]),
        codec_options={"qp": "4", "x264-params": "b-adapt=0:scenecut=0:bframes=2"},
        container_options={"movflags": "+faststart"},
    )
