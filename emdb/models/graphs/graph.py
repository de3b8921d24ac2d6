"""Writes an ONNX graph, a node at a time."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import helper
from onnx.external_data_helper import set_external_data

_OPSETS = {"": 20, "com.microsoft": 1}  # the second is ONNX Runtime's own
_IR_VERSION = 10
_ALIGNMENT_BYTES = 2**16  # Windows maps files only at multiples of this


class Graph:
    """A value is known by its name. Large constants go straight to `store`, if there is one."""

    def __init__(self, store: BinaryIO | None = None) -> None:
        self._store = store
        self._graph = helper.make_graph([], "emdb", [], [])

    def input(self, kind: type, *shape: int | None) -> str:
        name = f"input_{len(self._graph.input)}"
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node. An input that is no name becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        domain = "" if onnx.defs.has(operator) else "com.microsoft"
        name = f"{operator}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(operator, names, [name], name, domain=domain, **attributes))
        return name

    def include(self, other: onnx.GraphProto, source: str) -> str:
        """Adds a graph of one input and one output."""
        other = onnx.compose.add_prefix_graph(other, f"part_{len(self._graph.node)}_")
        self._graph.node.extend([helper.make_node("Identity", [source], [other.input[0].name]), *other.node])
        self._graph.initializer.extend(other.initializer)
        return other.output[0].name

    def model(self, outputs: Sequence[str]) -> onnx.ModelProto:
        self._graph.output.extend(
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs
        )
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        tensor = onnx.numpy_helper.from_array(array, f"constant_{len(self._graph.initializer)}")
        if self._store and array.nbytes >= _ALIGNMENT_BYTES:
            offset = self._store.seek(-self._store.tell() % _ALIGNMENT_BYTES, io.SEEK_CUR)
            set_external_data(tensor, Path(self._store.name).name, offset, self._store.write(tensor.raw_data))
            tensor.ClearField("raw_data")
        self._graph.initializer.append(tensor)
        return tensor.name
