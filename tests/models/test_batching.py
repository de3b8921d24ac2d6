"""The picture stages batch their frames to suit the model."""

from types import SimpleNamespace

import numpy as np
import pytest

from emdb.config.ingest import BATCH_FRAMES
from emdb.ingest.stages.frames import FramesStage
from emdb.ingest.stages.gate import Sample
from emdb.media.pictures.images import encode_jpeg
from emdb.models.runtime.threads import share_out
from tests.models.samples import odd_shapes, texture


def run_frames(images, **traits):
    """The stage's rows, and the size of each batch that it embedded."""
    sizes = []

    def embed_images(batch):
        sizes.append(len(batch))
        return np.zeros((len(batch), 2), np.float32)

    stage = FramesStage(SimpleNamespace(embedder=SimpleNamespace(embed_images=embed_images, **traits)), None)
    for second, image in enumerate(images):
        stage.feed(Sample(float(second), image, None, still=False, keyframe=True, changed=True))
    return stage.flush(len(images)), sizes


def test_each_frame_gets_its_own_jpeg_whatever_its_shape():
    over_budget = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    images = [*odd_shapes(), texture(4, 1280, 720), np.rot90(texture(5, 333, 111)), over_budget]
    rows, _ = run_frames(images)
    assert [row["jpeg"] for row in rows] == [encode_jpeg(image) for image in images]


@pytest.mark.parametrize(("asked", "given"), [(8, BATCH_FRAMES), (50, 50), (256, 60)])
def test_a_model_that_asks_for_larger_batches_gets_them(asked, given):
    rows, sizes = run_frames([texture(0)] * 60, batch_size=asked)
    assert (sizes[0], sum(sizes), len(rows)) == (given, 60, 60)


@pytest.mark.parametrize("count", [0, 1, 7, 121])
def test_spread_work_comes_back_whole_and_in_order(count):
    assert list(share_out(str, range(count))) == list(map(str, range(count)))
