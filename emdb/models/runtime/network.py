"""Runs part of a transformers model: on a CPU as an ONNX graph, if emdb has one for it, else in torch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from emdb.errors import ModelError
from emdb.models import graphs
from emdb.models.runtime import hardware, hub
from emdb.models.runtime.converted import converted
from emdb.models.runtime.part import Part

GRAPH_FILE = "graph.onnx"

# Arrays in, and arrays out. In torch both may be tensors, which `batches.to_rows` fetches.
Network = Callable[..., Sequence[Any]]


def load(name: str, part: Part, device: str) -> Network:
    with hub.loading(name):
        if device == "cpu" and (graph := load_graph(name, part.label)):
            return graph
        from emdb.models.runtime.tensors import TorchNetwork

        return TorchNetwork(name, part, device)


def load_graph(name: str, label: str) -> Network | None:
    if not (builder := graphs.builder(label, hub.settings(name))):
        return None
    folder = converted(name, f"{label}-{graphs.VERSION}", partial(_convert, name, builder))
    try:
        return session(folder / GRAPH_FILE)
    except Exception as error:  # ONNX Runtime's errors share no class
        raise ModelError(
            f"Cannot load {name} as it was converted: {str(error)[:200]}. Remove {folder} and try again."
        ) from error


def _convert(name: str, builder: str, folder: Path) -> None:
    from emdb.models.graphs.graph import Graph
    from emdb.models.runtime.weights import Weights

    # The weights' own file is memory-mapped, so the unused rows of a table are never read.
    with (folder / "weights").open("wb") as store:
        graph = Graph(store)
        model = graph.model(resolve_name(builder)(graph, Weights(name)))
    (folder / GRAPH_FILE).write_bytes(model.SerializeToString())


def session(graph: Path | bytes) -> Network:
    loaded = open_session(graph)
    used = {int(node.name.removeprefix("input_")): node.name for node in loaded.get_inputs()}
    return lambda *inputs: loaded.run(None, {key: inputs[place] for place, key in used.items()})


def open_session(graph: Path | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = hardware.threads()
    options.log_severity_level = 4  # a failure is raised too
    # Several sessions take turns, and one that waits must not hold the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
