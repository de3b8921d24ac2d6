"""Models that run in torch: on which device, and in what precision."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from emdb.errors import ModelError
from emdb.models.runtime import hardware, hub
from emdb.models.runtime.part import Part


def device() -> torch.device:
    return torch.device(hardware.device())


def dtype(kind: str = "") -> torch.dtype:
    """Half precision wherever the hardware has instructions for it; emulated, it is slower than float32."""
    kind = kind or hardware.device()
    if kind == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if kind == "mps":
        return torch.bfloat16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def mixed_precision() -> torch.autocast:
    """For float32 models that sample at computed coordinates, which half precision would blur."""
    return torch.autocast("cuda", torch.float16, enabled=device().type == "cuda")


def load_model(auto_class: Any, name: str, **kwargs: Any) -> Any:
    """A transformers model on the device, in the hardware's precision, ready to run."""
    folder = hub.fetch(name)
    kwargs = {"dtype": dtype(), "device_map": device(), **kwargs}
    with hub.loading(name):
        hub.quieten_transformers()
        model, report = auto_class.from_pretrained(
            folder, output_loading_info=True, trust_remote_code=False, **kwargs
        )
    # transformers fills in missing weights at random, and its warning is silenced here.
    if missing := sorted(report["missing_keys"]):
        raise ModelError(f"{name} lacks weights that this role needs, such as {missing[0]}. Choose another.")
    return model.eval().requires_grad_(False)


class TorchNetwork:
    def __init__(self, name: str, part: Part, kind: str) -> None:
        options = {"dtype": dtype(kind), "device_map": kind, **part.overrides}
        self.model, self._part = load_model(getattr(transformers, part.model_class), name, **options), part
        if kind == "cuda":
            self.model.to(memory_format=torch.channels_last)

    def __call__(self, *inputs: Any) -> Sequence[torch.Tensor]:
        tensors = (torch.as_tensor(value, device=self.model.device) for value in inputs)
        return self._part.forward(
            self.model,
            *(value.to(self.model.dtype) if value.is_floating_point() else value for value in tensors),
        )
