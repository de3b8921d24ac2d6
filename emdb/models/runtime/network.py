"""Runs part of a transformers model: through ONNX Runtime on a CPU, which needs no torch, else in torch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from emdb.errors import ModelError
from emdb.models.runtime import hardware, hub
from emdb.models.runtime.converted import converted

GRAPH_FILE = "graph.onnx"
_GRAPH_VERSION = 2  # raise it whenever a Part or the export changes, so that models are converted again

# Arrays in, and arrays out. On a GPU both may be tensors, which `batches.to_rows` fetches.
Network = Callable[..., Sequence[Any]]


@dataclass(frozen=True)
class Part:
    """A function of a model's weights. Only its callables touch torch, and only once it is loaded."""

    label: str
    model_class: str  # in transformers
    forward: Callable[..., Sequence[Any]]  # (model, *inputs) -> outputs
    # An example of each input, by the model's config, and which of its axes may have any length.
    inputs: Callable[[Any], Sequence[tuple[np.ndarray, Sequence[int]]]]
    eight_bits: bool = True
    attention: Callable[..., Any] | None = None  # in place of the model's own
    overrides: Mapping[str, Any] = field(default_factory=dict)  # of its config


def load(name: str, part: Part, device: str) -> Network:
    with hub.loading(name):
        if device != "cpu":
            from emdb.models.runtime.tensors import TorchNetwork

            return TorchNetwork(name, part)

        def convert(folder: Path) -> None:
            from emdb.models.runtime.export import export

            export(name, part, folder / GRAPH_FILE)

        folder = converted(name, f"{part.label}-{_GRAPH_VERSION}", convert)
        try:
            return _session(folder / GRAPH_FILE)
        except Exception as error:  # ONNX Runtime's errors share no class
            raise ModelError(
                f"Cannot load {name} as it was converted: {str(error)[:200]}. Remove {folder} and try again."
            ) from error


def _session(graph: Path) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = hardware.threads()
    options.log_severity_level = 4  # a failure is raised too
    # Several sessions take turns, and one that waits must not hold the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    used = {int(one.name.removeprefix("input_")): one.name for one in session.get_inputs()}
    return lambda *inputs: session.run(None, {key: inputs[place] for place, key in used.items()})
