"""Writes part of a transformers model as an ONNX graph."""

from __future__ import annotations

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx.external_data_helper import set_external_data

from emdb.models.runtime.eight_bits import quantise
from emdb.models.runtime.part import Part
from emdb.models.runtime.tensors import load_part

_OPSET = 20
_ALIGNMENT_BYTES = 2**16  # Windows maps files only at multiples of this


class _Traced(torch.nn.Module):
    def __init__(self, model: Any, part: Part) -> None:
        super().__init__()
        self.model, self._part = model, part

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(self._part.forward(self.model, *inputs))


def export(name: str, part: Part, file: Path) -> None:
    model = load_part(name, part, dtype=torch.float32, device_map="cpu", attn_implementation="eager")
    traced, graph_bytes = _Traced(model, part).eval(), io.BytesIO()
    inputs = {f"input_{place}": example for place, example in enumerate(part.inputs(model.config))}
    # The weights join the graph afterwards: the exporter would hold several copies of them.
    torch.onnx.export(
        traced,
        tuple(torch.from_numpy(example) for example, _ in inputs.values()),
        graph_bytes,
        input_names=list(inputs),
        dynamic_axes={key: {axis: f"{key}_{axis}" for axis in axes} for key, (_, axes) in inputs.items()},
        opset_version=_OPSET,
        export_params=False,
        do_constant_folding=False,
        dynamo=False,
    )
    graph = onnx.load_from_string(graph_bytes.getvalue())
    weights = {key: tensor.numpy() for key, tensor in traced.state_dict().items()}
    for node in [node for node in graph.graph.node if node.output[0] in weights]:
        graph.graph.node.remove(node)  # the exporter aliases weights that have equal values
    if part.eight_bits:
        quantise(graph, weights)
    _attach_weights(graph.graph, weights, file.with_name("weights"))
    onnx.save(graph, file)


def _attach_weights(graph: onnx.GraphProto, weights: Mapping[str, np.ndarray], file: Path) -> None:
    """Stores the weights in a separate file. It is memory-mapped, so unused embedding rows are never read."""
    for value in [value for value in graph.input if value.name in weights]:
        graph.input.remove(value)
    with file.open("wb") as stored:
        for key in dict.fromkeys(key for node in graph.node for key in node.input if key in weights):
            tensor = onnx.numpy_helper.from_array(weights[key], key)
            if weights[key].nbytes >= _ALIGNMENT_BYTES:
                offset = stored.seek(-stored.tell() % _ALIGNMENT_BYTES, io.SEEK_CUR)
                set_external_data(tensor, file.name, offset, stored.write(tensor.raw_data))
                tensor.ClearField("raw_data")
            graph.initializer.append(tensor)
