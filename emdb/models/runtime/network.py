"""Runs part of a transformers model: through ONNX Runtime on a CPU, which needs no torch, else in torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from emdb.errors import ModelError
from emdb.models.runtime import hardware, hub
from emdb.models.runtime.converted import converted
from emdb.models.runtime.part import Part

GRAPH_FILE = "graph.onnx"
_GRAPH_VERSION = 2  # raise it whenever a Part or the export changes, so that models are converted again

# Arrays in, and arrays out. On a GPU both may be tensors, which `batches.to_rows` fetches.
Network = Callable[..., Sequence[Any]]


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
            return session(folder / GRAPH_FILE)
        except Exception as error:  # ONNX Runtime's errors share no class
            raise ModelError(
                f"Cannot load {name} as it was converted: {str(error)[:200]}. Remove {folder} and try again."
            ) from error


def session(graph: Path) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = hardware.threads()
    options.log_severity_level = 4  # a failure is raised too
    # Several sessions take turns, and one that waits must not hold the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    loaded = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    used = {int(node.name.removeprefix("input_")): node.name for node in loaded.get_inputs()}
    return lambda *inputs: loaded.run(None, {key: inputs[place] for place, key in used.items()})
