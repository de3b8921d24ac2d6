"""Which device the models run on, and why. A machine with no GPU driver is never made to import torch."""

from __future__ import annotations

import ctypes
import os
import platform
import sys
import threading
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import psutil

from emdb.config.profiles import Choices
from emdb.errors import ModelError

TORCH_PACKAGES = ("torch", "torchvision", "open_clip", "accelerate")  # of the `torch` extra
_SMALLEST_GB = Choices().gpu_memory_needed_gb("cpu")


@dataclass(frozen=True)
class Placement:
    device: str  # "cpu", "cuda" or "mps"
    description: str  # the GPU's name, or why none is used
    free_gb: float = 0.0  # of the GPU, before emdb loaded anything


_choice = "auto"
# transformers changes torch's global state while it builds a model, so two loads may not overlap.
LOADING = threading.RLock()


def use(choice: str) -> None:
    """Sets the device of the models that are loaded from now on. It holds for the whole process."""
    global _choice
    _choice = choice


def choice() -> str:
    return _choice


def device() -> str:
    return placement(_choice).device


@cache
def placement(choice: str) -> Placement:
    """Resolves `--device CHOICE`. A GPU that is asked for by name and cannot be used is an error."""
    if choice == "cpu":
        return Placement("cpu", "the CPU was chosen")
    found = _apple_gpu() if choice == "mps" else _nvidia_gpu()
    if choice != "auto" and found.device != choice:
        raise ModelError(f"Cannot run on {choice}: {found.description}. Use --device cpu.")
    return found


def has_torch() -> bool:
    return find_spec("torch") is not None


def exclusive() -> AbstractContextManager[object]:
    """Held around work in torch. On Apple's GPUs, two threads at once abort the process."""
    return LOADING if _choice == "mps" else nullcontext()


def release_gpu_cache() -> None:
    """Frees the GPU memory that torch has cached, so that another library can use it."""
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


def threads() -> int:
    """For one model's arithmetic: the physical cores that this process may use. Ray sets the variable."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


def _nvidia_gpu() -> Placement:
    if _is_apple_silicon():
        return Placement("cpu", "Apple's GPU is used only with --device mps")
    if not _has_nvidia_driver():
        return Placement("cpu", "no NVIDIA driver is installed")
    if not has_torch():
        return Placement("cpu", "there is an NVIDIA driver, but emdb[cuda] is not installed")
    import torch

    if not torch.backends.cuda.is_built():
        return Placement("cpu", "this torch was built without CUDA")
    try:
        with warnings.catch_warnings(action="ignore"):
            # Only running a kernel reveals a card or driver that is too old for this torch.
            torch.ones(1, device="cuda").add(1).item()
            name, free_gb = torch.cuda.get_device_name(), torch.cuda.mem_get_info()[0] / 1e9
    except RuntimeError as error:
        return Placement("cpu", _cuda_failure(str(error)))
    if free_gb < _SMALLEST_GB:
        return Placement("cpu", f"the {name} has {free_gb:.1f} GB free, and {_SMALLEST_GB:.1f} GB are needed")
    return Placement("cuda", name, free_gb)


def _cuda_failure(message: str) -> str:
    if "no kernel image" in message:
        return "this torch has no code for the card; install a build of torch that supports it"
    if "too old" in message or "driver version is insufficient" in message:
        return "the NVIDIA driver is too old for this torch; update it, or install torch for an older CUDA"
    return f"CUDA does not start ({message.strip().splitlines()[0][:120]})"


def _apple_gpu() -> Placement:
    if not has_torch():
        return Placement("cpu", "it needs emdb[torch]")
    import torch

    if not torch.backends.mps.is_available():
        return Placement("cpu", "it needs a Mac with Apple silicon and macOS 14 or later")
    return Placement("mps", "Apple GPU", torch.mps.recommended_max_memory() / 1e9)


def _is_apple_silicon() -> bool:
    return sys.platform == "darwin" and platform.machine() == "arm64"


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
