"""Which device is used. The cards here are mocks of what torch reports."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from emdb.config.profiles import Choices
from emdb.errors import ModelError
from emdb.models.doctor import check_models
from emdb.models.registry import Models
from emdb.models.runtime import hardware
from emdb.models.runtime.batches import Batcher


@pytest.fixture
def nvidia(monkeypatch):
    def install(free_gb=20.0, failure=None):
        def ones(*_, **__):
            if failure:
                raise RuntimeError(failure)
            return torch.zeros(1)

        monkeypatch.setattr(hardware, "placement", hardware.placement.__wrapped__)  # uncached
        monkeypatch.setattr(hardware, "_is_apple_silicon", lambda: False)
        monkeypatch.setattr(hardware, "_has_nvidia_driver", lambda: True)
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card")
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free_gb * 1e9, 80e9))

    return install


@pytest.mark.parametrize(
    ("free_gb", "device", "profile"), [(2.1, "cpu", "cpu"), (4.2, "cuda", "cpu"), (20, "cuda", "gpu")]
)
def test_free_memory_decides_the_device_and_the_profile(nvidia, free_gb, device, profile):
    nvidia(free_gb)
    models = Models(Choices())
    assert (models.device, models.profile, models.shortfall()) == (device, profile, None)


@pytest.mark.parametrize(
    ("card", "reason"),
    [
        ({"failure": "CUDA error: no kernel image is available for execution"}, "no code for the card"),
        ({"failure": "The NVIDIA driver on your system is too old (found version 11040)."}, "update it"),
        ({"failure": "No CUDA GPUs are available\nmore"}, "(No CUDA GPUs are available)"),
        ({"free_gb": 1}, "has 1.0 GB free"),
    ],
)
def test_doctor_says_why_a_card_is_not_used(nvidia, card, reason):
    nvidia(**card)
    by_itself, insisted = (check_models(Choices(device=device))[0] for device in ("auto", "cuda"))
    assert (by_itself.ok, insisted.ok) == (True, False)
    assert reason in by_itself.detail
    assert reason in insisted.detail


def test_choosing_the_cpu_passes_over_a_good_card(nvidia):
    nvidia()
    assert Models(Choices(device="cpu")).profile == "cpu"


def test_apples_gpu_is_used_when_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(hardware, "placement", hardware.placement.__wrapped__)
    monkeypatch.setattr(hardware, "_is_apple_silicon", lambda: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(ModelError, match="needs a Mac"):
        hardware.placement("mps")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: 11e9)
    assert [hardware.placement(choice).device for choice in ("auto", "mps")] == ["cpu", "mps"]


@pytest.mark.parametrize(("choice", "is_free"), [("cpu", True), ("mps", False)])
def test_on_apples_gpu_one_thread_works_at_a_time(monkeypatch, choice, is_free):
    def try_from_another_thread(_):
        with ThreadPoolExecutor(1) as other:
            return other.submit(
                lambda: hardware.LOADING.acquire(False) and not hardware.LOADING.release()
            ).result()

    monkeypatch.setattr(hardware, "_choice", choice)
    assert Batcher(1).map(try_from_another_thread, [0]) == [is_free]


def test_without_torch_a_card_is_unused_and_the_extra_is_named(nvidia, monkeypatch):
    nvidia()
    monkeypatch.setattr(hardware, "has_torch", lambda: False)
    assert Models(Choices()).profile == "cpu"
    assert "emdb[cuda] is not installed" in check_models(Choices())[0].detail
    with pytest.raises(ModelError, match=r"gpu profile runs in torch. Install emdb\[cuda\]"):
        _ = Models(Choices("gpu")).answerer
