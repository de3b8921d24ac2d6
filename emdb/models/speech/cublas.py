"""CTranslate2's wheels need CUDA 12's cuBLAS on a GPU. They do not bring it, and torch may bring another."""

import ctypes
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution

_LIBRARIES = (
    ("cublasLt64_12.dll", "cublas64_12.dll")
    if sys.platform == "win32"
    else ("libcublasLt.so.12", "libcublas.so.12")
)


def load_cublas() -> bool:
    """Loads it from its Python package, which the linker does not search, or else from the system."""
    packaged = {}
    with suppress(PackageNotFoundError):
        packaged = {file.name: str(file.locate()) for file in distribution("nvidia-cublas-cu12").files or ()}
    try:
        for library in _LIBRARIES:
            ctypes.CDLL(packaged.get(library, library))
    except OSError:
        return False
    return True
