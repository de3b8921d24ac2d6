"""Stands in for the package in the faiss-gpu wheel: the CPU build, with the limits and faults of a GPU.

A test copies this file to where the wheel is unpacked, and names a fault in `fault.txt` beside it.
"""

import importlib
import os
import sys
from pathlib import Path
from unittest.mock import Mock

HERE = Path(__file__).parent
sys.path.remove(str(HERE))
del sys.modules["faiss"]
faiss = importlib.import_module("faiss")


def meet_fault(step):
    fault = (HERE / "fault.txt").read_text()
    if fault == f"full at {step}":
        raise RuntimeError("StandardGpuResources: alloc fail (cudaMalloc error out of memory [2])")
    if fault == f"abort at {step}":
        os._exit(134)


class GpuIndex:
    def __init__(self, resources, device, index):
        meet_fault("load")
        self.index, self.nlist = index, index.nlist

    def search(self, queries, k, params):
        meet_fault("search")
        if max(k, params.nprobe) > 2048:
            raise RuntimeError("GPU index only supports min/max-K selection up to 2048")
        return self.index.search(queries, k, params=faiss.SearchParametersIVF(nprobe=params.nprobe))


faiss.get_num_gpus = lambda: 1
faiss.StandardGpuResources = Mock
faiss.index_cpu_to_gpu = GpuIndex
