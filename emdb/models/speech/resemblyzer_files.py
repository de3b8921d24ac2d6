"""Gets the weights of Resemblyzer's speaker encoder from its makers' wheel, and writes them as ONNX.

The package is no dependency: it needs a C compiler to install, and emdb runs none of its code.
"""

from __future__ import annotations

import io
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Mapping
from functools import partial
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor

from emdb.config.media import SPEECH_RATE_HZ
from emdb.config.profiles import NO_MODEL, RESEMBLYZER
from emdb.errors import ModelError
from emdb.models.runtime import hub
from emdb.models.runtime.checkpoints import read_checkpoint
from emdb.models.runtime.converted import converted, kept, kept_folder
from emdb.models.runtime.network import GRAPH_FILE
from emdb.schemas.footage import Floats

FFT_SAMPLES = 400

_RELEASE = "resemblyzer==0.1.4"
_WHEEL_SHA256 = "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f"
_WHEEL_BYTES = 15.7e6
_CHECKPOINT = "pretrained.pt"
_FORM = "voice-1"
_LAYERS = 3


def graph_file(name: str) -> Path:
    """`name` is "resemblyzer", or a folder that holds a checkpoint of that encoder."""
    if name == RESEMBLYZER:
        return kept(name, _RELEASE, _FORM, lambda folder: _convert(_released(), folder)) / GRAPH_FILE
    if not (checkpoint := Path(name, _CHECKPOINT)).is_file():
        raise ModelError(
            f"{name} cannot be the speaker_embedder. Choose {RESEMBLYZER}, a folder with its {_CHECKPOINT}, "
            f"or {NO_MODEL}."
        )
    return converted(name, _FORM, partial(_convert, checkpoint.read_bytes())) / GRAPH_FILE


def is_downloaded() -> bool:
    return kept_folder(_RELEASE, _FORM).exists()


def _released() -> bytes:
    try:
        return Path(str(distribution(RESEMBLYZER).locate_file(f"{RESEMBLYZER}/{_CHECKPOINT}"))).read_bytes()
    except (PackageNotFoundError, FileNotFoundError):
        return _downloaded()


def _downloaded() -> bytes:
    """Through pip, which knows the user's index and proxy, and checks the hash. Nothing is installed."""
    hub.announce_download(RESEMBLYZER, _WHEEL_BYTES)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "wanted.txt").write_text(f"{_RELEASE} --hash=sha256:{_WHEEL_SHA256}\n")
        options = ["--no-deps", "--only-binary=:all:", "--no-input", "--retries=1", "-r", "wanted.txt"]
        pip = subprocess.run(
            [sys.executable, "-m", "pip", "download", *options], cwd=folder, capture_output=True
        )
        if pip.returncode:
            raise ModelError(
                f"Cannot download the model {RESEMBLYZER} with pip. Check the network, run `pip install "
                f"--no-deps {_RELEASE}`, or ingest with `--role speaker_embedder={NO_MODEL}`."
            )
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            return wheel.read(f"{RESEMBLYZER}/{_CHECKPOINT}")


def _convert(checkpoint: bytes, folder: Path) -> None:
    import onnx

    onnx.save(_graph(read_checkpoint(io.BytesIO(checkpoint))["model_state"]), folder / GRAPH_FILE)


def _graph(state: Mapping[str, Floats]) -> Any:
    """From power spectra, frames x windows x bins, to a row for each window: mel bands, LSTM, projection."""
    from onnx import TensorProto, helper, numpy_helper

    bands, width = state["lstm.weight_ih_l0"].shape[1], state["lstm.weight_hh_l0"].shape[1]
    bins = FFT_SAMPLES // 2 + 1
    mel = FeatureExtractor.get_mel_filters(SPEECH_RATE_HZ, FFT_SAMPLES, bands).T
    weights = {"mel": mel.astype(np.float32), "axis_0": np.array([0]), "axis_1": np.array([1])}
    nodes = [helper.make_node("MatMul", ["input_0", "mel"], ["x0"])]
    for layer in range(_LAYERS):
        w, r, *biases = (
            _onnx_gates(state[f"lstm.{kind}_l{layer}"])
            for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        own = {f"w{layer}": w, f"r{layer}": r, f"b{layer}": np.concatenate(biases, axis=1)}
        weights |= own
        nodes += [
            helper.make_node("LSTM", [f"x{layer}", *own], [f"y{layer}", f"h{layer}"], hidden_size=width),
            helper.make_node("Squeeze", [f"y{layer}", "axis_1"], [f"x{layer + 1}"]),
        ]
    weights |= {key: state[key] for key in ("linear.weight", "linear.bias")}
    nodes += [
        helper.make_node("Squeeze", [f"h{_LAYERS - 1}", "axis_0"], ["last"]),
        helper.make_node("Gemm", ["last", "linear.weight", "linear.bias"], ["projected"], transB=1),
        helper.make_node("Relu", ["projected"], ["rows"]),
    ]
    graph = helper.make_graph(
        nodes,
        RESEMBLYZER,
        [helper.make_tensor_value_info("input_0", TensorProto.FLOAT, ["frames", "windows", bins])],
        [helper.make_tensor_value_info("rows", TensorProto.FLOAT, ["windows", None])],
        [numpy_helper.from_array(values, key) for key, values in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)


def _onnx_gates(weights: Floats) -> Floats:
    entry, forget, cell, output = np.split(weights, 4)  # torch's order
    return np.concatenate([entry, output, forget, cell])[None]
