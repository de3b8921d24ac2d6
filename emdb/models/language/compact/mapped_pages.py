"""OpenVINO maps a model's weights, copies them, and keeps the mapping. That would double its memory."""

from __future__ import annotations

import ctypes
import mmap
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

_EVERY_S = 0.5


@contextmanager
def releasing_pages(file: Path) -> Iterator[None]:
    """Gives back the pages of a mapped file as they are read. One that is needed again is read again."""
    if sys.platform != "linux":  # psutil gives addresses only there
        yield
        return
    mappings = psutil.Process().memory_maps(grouped=False)
    ranges = [mapping.addr.split("-") for mapping in mappings if mapping.path == str(file.resolve())]
    done = threading.Event()

    def release() -> None:
        is_last = False
        while not is_last:
            is_last = done.wait(_EVERY_S)
            for start, stop in ((int(start, 16), int(stop, 16)) for start, stop in ranges):
                ctypes.CDLL(None).madvise(
                    ctypes.c_void_p(start), ctypes.c_size_t(stop - start), mmap.MADV_DONTNEED
                )

    releaser = threading.Thread(target=release)
    releaser.start()
    try:
        yield
    finally:
        done.set()
        releaser.join()
