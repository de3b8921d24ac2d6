"""What only a GPU can show: that it agrees with the CPU, and that a batch survives running out of memory."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch

from emdb.errors import ModelError
from emdb.models import backends
from emdb.models.runtime import hardware, tensors
from emdb.models.runtime.batches import to_array
from emdb.models.vision.pixels import Preprocessor
from tests.models.samples import picture, plain, texture

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

FRAMES = [texture(seed, 640, 360) for seed in range(20)]


@pytest.fixture
def on_both(monkeypatch):
    """What `work` gives on the GPU, and on the CPU."""

    def run(work):
        on_gpu = work()
        with monkeypatch.context() as patch:
            patch.setattr(hardware, "device", lambda: "cpu")
            patch.setattr(tensors, "dtype", lambda *_: torch.float32)
            return on_gpu, work()

    return run


@contextmanager
def spare_memory(spare_bytes):
    torch.cuda.empty_cache()
    total_bytes = torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + spare_bytes) / total_bytes)
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize(
    ("role", "name", "method"),
    [
        ("embedder", "siglip", "embed_images"),
        ("embedder", "clip", "embed_images"),
        ("embedder", "open_clip", "embed_images"),
        ("appearance", "dinov2", "describe"),
    ],
)
def test_picture_rows_agree_with_the_cpus(on_both, model_name, role, name, method):
    folder = model_name(name)
    ours, expected = on_both(lambda: getattr(backends.BUILDERS[role](folder), method)(FRAMES))
    assert (np.linalg.norm(ours - expected, axis=1) < 0.05 * np.linalg.norm(expected, axis=1)).all()


def test_flow_agrees_with_the_cpus(on_both):
    from torchvision.models.optical_flow import raft_small

    from emdb.models.vision.raft import RaftFlow

    torch.manual_seed(0)
    model, pairs = raft_small(), [FRAMES[:2], FRAMES[2:4]]
    ours, expected = on_both(lambda: RaftFlow(model).measure(pairs))
    assert ours == pytest.approx(expected, rel=0.02)


def test_a_lively_chunk_does_not_pass_cudnns_limit():
    from torchvision.models.optical_flow import raft_small

    from emdb.models.vision.raft import RaftFlow

    assert len(RaftFlow(raft_small()).measure([FRAMES[:2]] * 120)) == 120


@pytest.mark.parametrize("name", ["smolvlm", "qwen3_vl", "qwen25_vl"])
def test_choices_agree_with_the_cpus(on_both, model_name, name):
    folder, prompts = model_name(name), [[picture(plain("red")), text] for text in ("Why?", "Is it red?")]
    ours, expected = on_both(lambda: backends.language_model(folder, None).choose(prompts, ["Yes", "No"]))
    assert ours == pytest.approx(expected, abs=0.06)


def test_a_batch_that_does_not_fit_is_halved_and_gives_the_same_rows(model_name):
    embedder, frames = backends.BUILDERS["embedder"](model_name("siglip")), FRAMES * 12
    expected = embedder.embed_images(frames)
    with spare_memory(100e6):
        assert embedder.embed_images(frames) == pytest.approx(expected, abs=0.01)
    assert 1 <= embedder._image_batches.size <= len(frames) // 4


def test_an_item_that_does_not_fit_is_explained_and_frees_its_memory(model_name):
    embedder = backends.BUILDERS["embedder"](model_name("siglip"))
    embedder.embed_images(FRAMES[:1])
    with spare_memory(50e6):
        with pytest.raises(ModelError, match="Out of CUDA memory on a single item"):
            embedder.embed_images([np.zeros((10_000, 10_000, 3), np.uint8)])
        assert len(embedder.embed_images(FRAMES[:2])) == 2


def test_a_photograph_far_larger_than_the_input_agrees_with_the_cpus(on_both):
    photograph = [texture(0, 8000, 6000)]
    ours, expected = on_both(
        lambda: to_array(Preprocessor([0.5] * 3, [0.5] * 3, "bicubic")(photograph, (224, 224)))
    )
    assert np.abs(ours - expected).max() < 0.04
