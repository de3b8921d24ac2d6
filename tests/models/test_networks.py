"""The two ways of running a network agree, and a model is converted once."""

import errno
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from emdb.config.profiles import Choices
from emdb.errors import ModelError
from emdb.models.language.contexts import Replies
from emdb.models.registry import Models
from emdb.models.runtime import converted, eight_bits, export, network, tensors
from emdb.models.runtime.part import Part
from tests.models.samples import picture, plain, texture


def next_logits(model):
    contexts, _ = model._read([[picture(plain("red")), text] for text in ("Red?", "Why so?")], "", room=0)
    return Replies(model._decoder, contexts, 2).add({0: 7, 1: 8})


WORKS = {
    ("embedder", "siglip"): lambda model: model.embed_images([texture(0), texture(1)]),
    ("appearance", "dinov2"): lambda model: model.describe([texture(0, 90, 160)]),
    ("reranker", "cross_encoder"): lambda model: model.rerank("a dog", ["it barks", "taxes are due soon"]),
    ("narrator", "smolvlm"): next_logits,
}


@pytest.mark.parametrize(("role", "kind"), WORKS)
def test_the_code_that_a_gpu_runs_agrees_with_the_converted_graph(model_name, monkeypatch, role, kind):
    def work():
        return WORKS[role, kind](
            getattr(Models(Choices("cpu", {role: model_name(kind)}, device="cpu")), role)
        )

    ours = work()
    monkeypatch.setattr(network, "load", lambda name, part, _: tensors.TorchNetwork(name, part))
    monkeypatch.setattr(tensors, "dtype", lambda: torch.float32)
    exact = work()
    assert np.linalg.norm(ours - exact) < 0.07 * np.linalg.norm(exact)  # weights have 64 steps each way


def test_a_huge_value_costs_the_other_tokens_little(monkeypatch, tmp_path):
    torch.manual_seed(0)
    layer = torch.nn.Linear(64, 32).requires_grad_(False)
    layer.config = None
    tokens = torch.randn(1, 3, 64)
    tokens[0, 0] *= 1000
    monkeypatch.setattr(export, "load_part", lambda *_, **__: layer)
    export.export("", Part("", "", lambda m, x: [m(x)], lambda _: [(tokens.numpy(), ())]), tmp_path / "g")
    [ours] = onnxruntime.InferenceSession(tmp_path / "g").run(None, {"input_0": tokens.numpy()})
    exact = layer(tokens).numpy()
    errors = np.linalg.norm(ours - exact, axis=-1) / np.linalg.norm(exact, axis=-1)
    assert 0 < errors.min() <= errors.max() < 0.02


def test_no_pair_of_products_can_saturate_a_16_bit_sum():
    """Without VNNI, x86 multiplies unsigned bytes by the weights and adds pairs of products in 16 bits."""
    weights = {"layer": np.random.default_rng(0).standard_cauchy((96, 50)).astype(np.float32)}
    linear = onnx.helper.make_node("MatMul", ["tokens", "layer"], ["product"])
    model = onnx.helper.make_model(onnx.helper.make_graph([linear], "layer", [], []))
    eight_bits.quantise(model, weights)
    [product] = [node for node in model.graph.node if node.op_type == "MatMulIntegerToFloat"]
    largest = np.abs(weights[product.input[1]].astype(int)).max()
    assert largest > 0 and 2 * 255 * largest <= np.iinfo(np.int16).max


def test_a_conversion_is_announced_once_and_an_interrupted_one_starts_over(
    model_name, monkeypatch, tmp_path, capsys
):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    name = model_name("bert")
    monkeypatch.setattr(converted, "user_cache_path", lambda _: tmp_path / "cache")
    with pytest.raises(KeyboardInterrupt):
        converted.converted(name, "form", interrupted)
    capsys.readouterr()
    folder = converted.converted(name, "form", lambda folder: (folder / "whole").touch())
    assert converted.converted(name, "form", pytest.fail) == folder
    assert [file.name for file in folder.iterdir()] == ["whole"]
    assert capsys.readouterr().err == f"Converting {name} (form), once.\n"


def test_a_full_disk_is_named_and_left_no_fuller(model_name, monkeypatch, tmp_path):
    def fill(folder):
        (folder / "half").touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(converted, "user_cache_path", lambda _: tmp_path)
    with pytest.raises(ModelError, match=f"{tmp_path.name}: No space left"):
        converted.converted(model_name("bert"), "form", fill)
    assert not list(tmp_path.glob("*/half"))


def test_a_damaged_conversion_names_the_folder_to_remove(model_name, monkeypatch, tmp_path):
    def load():
        return Models(Choices("cpu", {"text_embedder": model_name("bert")})).text_embedder

    monkeypatch.setattr(converted, "user_cache_path", lambda _: tmp_path)
    load()
    [graph] = tmp_path.glob(f"*/{network.GRAPH_FILE}")
    graph.write_bytes(b"")
    with pytest.raises(ModelError, match=graph.parent.name):
        load()


def test_once_converted_models_run_without_torch(model_name):
    roles = {"embedder": "siglip", "text_embedder": "bert", "narrator": "smolvlm"}
    choices = Choices("cpu", {role: model_name(kind) for role, kind in roles.items()}, device="cpu")
    code = (
        f"import sys; from emdb.models.registry import Choices, Models; models = Models({choices!r});"
        "models.embedder.embed_texts(['a']), models.embedder.logit_scale, models.text_embedder.embed(['a']);"
        "models.narrator.generate([['Why?']], 2);"
    )
    exec(code)
    check = "assert not {'torch', 'transformers'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code + check]).returncode == 0
