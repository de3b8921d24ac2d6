"""Gets Meta's GPU build of FAISS, and keeps it apart from the CPU build.

`faiss-gpu` and `faiss-cpu` install the same files, and an extra cannot take a dependency away. With both in
one environment either may win, or a mixture that does not import. So the `cuda` extra brings only the CUDA
libraries, and the wheel is unpacked in the cache, where only the process that uses the GPU looks.
"""

import platform
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

_VERSION = "1.15.1"
_SHA256 = "c9833c9b1c46d925edf6ee457a36869bbc444275984cf83a7d736e7f4a2f3439"
_CUDA_PACKAGES = ("nvidia-cuda-runtime-cu12", "nvidia-cublas-cu12", "nvidia-curand-cu12")


def can_run() -> bool:
    """Whether the `cuda` extra is installed, on the one system that the wheel is made for."""
    return (sys.platform, platform.machine()) == ("linux", "x86_64") and all(map(_has, _CUDA_PACKAGES))


def folder() -> Path:
    return user_cache_path("emdb") / f"faiss-gpu-{_VERSION}"


def unpacked() -> Path:
    """The folder to import `faiss` from. The first call downloads it."""
    kept = folder()
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{kept}.lock"):
            if not kept.exists():
                _download(kept)
    return kept


def _download(kept: Path) -> None:
    """Through pip, which knows the user's index and proxy, and checks the hash."""
    draft = Path(f"{kept}.draft")
    shutil.rmtree(draft, ignore_errors=True)  # left by a process that was killed
    draft.mkdir()
    try:
        (draft / "wanted.txt").write_text(f"faiss-gpu=={_VERSION} --hash=sha256:{_SHA256}\n")
        options = ["--no-deps", "--only-binary=:all:", "--no-input", "--retries=1", "-r", "wanted.txt"]
        pip = subprocess.run(
            [sys.executable, "-m", "pip", "download", *options], cwd=draft, capture_output=True
        )
        if pip.returncode:
            raise OSError(f"pip cannot download faiss-gpu {_VERSION}; unzip its wheel into {kept}")
        with zipfile.ZipFile(next(draft.glob("*.whl"))) as wheel:
            wheel.extractall(draft / "files")
        (draft / "files").rename(kept)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _has(package: str) -> bool:
    try:
        return bool(version(package))
    except PackageNotFoundError:
        return False
