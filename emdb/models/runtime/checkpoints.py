"""Reads both formats of `torch.save` into NumPy, without torch."""

from __future__ import annotations

import io
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import IO, Any

import ml_dtypes
import numpy as np

_STORAGES = {
    "FloatStorage": np.float32,
    "HalfStorage": np.float16,
    "BFloat16Storage": ml_dtypes.bfloat16,
    "DoubleStorage": np.float64,
    "LongStorage": np.int64,
}
_OLD_HEADERS = 3  # pickles before the content: a magic number, a version, and the sizes of C's types


def read_checkpoint(content: IO[bytes]) -> Any:
    """What was saved, with arrays for tensors. A file that would call anything else is refused."""
    is_zip = content.read(2) == b"PK"
    content.seek(0)
    if is_zip:
        with zipfile.ZipFile(content) as archive:
            index = next(name for name in archive.namelist() if name.endswith("/data.pkl"))
            folder = index.removesuffix("data.pkl")
            saved = _Unpickler(io.BytesIO(archive.read(index))).load()
            return _filled(saved, lambda key: archive.read(f"{folder}data/{key}"))
    for _ in range(_OLD_HEADERS):
        _Unpickler(content).load()
    reader = _Unpickler(content)
    saved, storages = reader.load(), {}
    for key in _Unpickler(content).load():
        count = int.from_bytes(content.read(8), "little")
        storages[key] = content.read(count * reader.kinds[key].itemsize)
    return _filled(saved, storages.__getitem__)


@dataclass(frozen=True)
class _Tensor:
    """A view of a storage, whose bytes lie outside the pickle. Offset and strides count elements."""

    key: str
    kind: np.dtype
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: IO[bytes]) -> None:
        super().__init__(content)
        self.kinds: dict[str, np.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda key, offset, shape, strides, *_: _Tensor(
                key, self.kinds[key], offset, shape, strides
            )
        if module == "torch" and name in _STORAGES:
            return name
        raise pickle.UnpicklingError(f"it holds more than weights: {module}.{name}")

    def persistent_load(self, storage: Any) -> str:
        _, kind, key, *_ = storage
        self.kinds[key] = np.dtype(_STORAGES[kind])
        return key


def _filled(saved: Any, read: Callable[[str], bytes]) -> Any:
    if isinstance(saved, Mapping):
        return {key: _filled(value, read) for key, value in saved.items()}
    if not isinstance(saved, _Tensor):
        return saved
    size = saved.kind.itemsize
    strides = [stride * size for stride in saved.strides]
    # Unlike `as_strided`, this checks that the view lies within the bytes.
    return np.ndarray(saved.shape, saved.kind, read(saved.key), saved.offset * size, strides)
