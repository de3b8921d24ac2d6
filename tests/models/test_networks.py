"""The two ways of running a network agree, and a model is converted once."""

import errno
import shutil
import subprocess
import sys
from dataclasses import astuple

import numpy as np
import pytest
import torch
from onnx.numpy_helper import to_array
from PIL import Image, ImageDraw
from safetensors.torch import load_file, save_file

from emdb.config.profiles import Choices
from emdb.errors import ModelError
from emdb.models.graphs import builder
from emdb.models.graphs.graph import Graph
from emdb.models.graphs.layers import Layers
from emdb.models.language.smolvlm import from_bfloat16
from emdb.models.registry import Models
from emdb.models.runtime import converted, network, tensors
from tests.models.samples import picture, real, texture

TEXTS = ["it barks", "taxes are due soon"]
WORKS = {
    ("embedder", "siglip"): lambda model: model.embed_images([texture(0), texture(1)]),
    ("embedder", "clip"): lambda model: model.embed_texts(TEXTS),
    ("appearance", "dinov2"): lambda model: model.describe([texture(0, 90, 160)]),
    ("text_embedder", "bert"): lambda model: model.embed(TEXTS),
    ("reranker", "cross_encoder"): lambda model: model.rerank("a dog", TEXTS),
    ("reranker", "roberta_cross_encoder"): lambda model: model.rerank("a dog", TEXTS),
    ("narrator", "smolvlm"): lambda model: from_bfloat16(model._see(picture(texture(0)))),
}


def on_cpu(role, name):
    return getattr(Models(Choices("cpu", {role: str(name)}, device="cpu")), role)


@pytest.fixture
def use_torch(monkeypatch):
    def switch():
        monkeypatch.setattr(network, "load", tensors.TorchNetwork)
        monkeypatch.setattr(tensors, "dtype", lambda *_: torch.float32)

    return switch


def without_torch(code):
    blocked = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'torchvision', 'open_clip', 'accelerate']))"
    )
    start = "from emdb.models.registry import Choices, Models; from tests.models.samples import *"
    return subprocess.run(
        [sys.executable, "-c", f"{blocked}\n{start}\n{code}"], capture_output=True, text=True
    )


@pytest.mark.parametrize(("role", "kind"), WORKS)
def test_a_graph_agrees_with_the_library_which_a_gpu_runs(model_name, use_torch, role, kind):
    ours = WORKS[role, kind](on_cpu(role, model_name(kind)))
    use_torch()
    exact = WORKS[role, kind](on_cpu(role, model_name(kind)))
    assert 0 < np.linalg.norm(ours - exact) < 0.07 * np.linalg.norm(exact)  # weights have 64 steps each way


@pytest.mark.parametrize("name", [real("detector")])
def test_detrs_graph_finds_what_the_library_finds(use_torch, name):
    clock = Image.new("RGB", (480, 320), "tan")
    draw = ImageDraw.Draw(clock)
    draw.circle((170, 150), 100, "white", "black", 8)
    for hour in range(1, 13):
        place = 170 + 78 * np.sin(hour * np.pi / 6), 150 - 78 * np.cos(hour * np.pi / 6)
        draw.text(place, str(hour), "black", anchor="mm", font_size=20)
    draw.line([(170, 90), (170, 150), (210, 165)], "black", 5)
    [[ours, *_]] = on_cpu("detector", name).detect([np.array(clock)])
    use_torch()
    [[exact, *_]] = on_cpu("detector", name).detect([np.array(clock)])
    assert ours.label == exact.label == "clock"
    assert astuple(ours)[1:] == pytest.approx(astuple(exact)[1:], abs=0.02)


def linear_layer(weight):
    graph = Graph()
    layers = Layers(graph, None, 1, "relu", 0.0)
    return graph.model(layers.linears(graph.input(np.float32, None, None), (weight, weight[:, 0] * 0)))


def test_a_huge_value_costs_the_other_tokens_little():
    weight, tokens = np.split(np.random.default_rng(0).normal(size=(35, 64)).astype(np.float32), [32])
    tokens[0] *= 1000
    [ours], exact = network.session(linear_layer(weight).SerializeToString())(tokens), tokens @ weight.T
    errors = np.linalg.norm(ours - exact, axis=-1) / np.linalg.norm(exact, axis=-1)
    assert 0 < errors.min() <= errors.max() < 0.02


def test_no_pair_of_products_can_saturate_a_16_bit_sum():
    """Without VNNI, x86 multiplies unsigned bytes by the weights and adds pairs of products in 16 bits."""
    model = linear_layer(np.random.default_rng(0).standard_cauchy((50, 96)).astype(np.float32))
    [steps] = [array for array in map(to_array, model.graph.initializer) if array.dtype == np.int8]
    assert 0 < 2 * 255 * np.abs(steps.astype(int)).max() <= np.iinfo(np.int16).max


def test_weights_in_torchs_older_format_give_the_same_graph(model_name, tmp_path):
    folder = shutil.copytree(model_name("bert"), tmp_path / "pickled")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    ours, usual = (on_cpu("text_embedder", name).embed(TEXTS) for name in (folder, model_name("bert")))
    assert ours.tolist() == usual.tolist()


def test_a_checkpoint_with_a_head_and_early_names_gives_the_same_graph(model_name, tmp_path):
    folder = shutil.copytree(model_name("bert"), tmp_path / "early")
    weights = load_file(folder / "model.safetensors")
    renamed = {f"bert.{key}".replace("Norm.weight", "Norm.gamma"): value for key, value in weights.items()}
    save_file(renamed, folder / "model.safetensors")
    ours, usual = (on_cpu("text_embedder", name).embed(TEXTS) for name in (folder, model_name("bert")))
    assert ours.tolist() == usual.tolist()


def test_a_variant_that_a_graph_would_get_wrong_has_none():
    usual = {"model_type": "bert"}
    variants = [{}, {"hidden_act": "silu"}, {"position_embedding_type": "relative_key"}]
    assert [bool(builder("text-embedder", usual | variant)) for variant in variants] == [True, False, False]


def test_a_model_with_no_graph_runs_in_torch_and_says_so_where_that_is_absent(model_name):
    name = model_name("distilbert")
    assert np.linalg.norm(on_cpu("text_embedder", name).embed(TEXTS), axis=1) == pytest.approx(1)
    ended = without_torch(f"Models(Choices('cpu', {{'text_embedder': {name!r}}})).text_embedder")
    assert f"ModelError: {name} runs in torch. Install emdb[torch]" in ended.stderr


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


def test_models_convert_and_run_without_torch(model_name, monkeypatch, tmp_path):
    roles = {"embedder": "siglip", "appearance": "dinov2", "text_embedder": "bert", "narrator": "smolvlm"}
    choices = Choices("cpu", {role: model_name(kind) for role, kind in roles.items()})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    code = (
        f"models = Models({choices!r}); models.embedder.embed_texts(['a']), models.embedder.logit_scale;"
        "models.text_embedder.embed(['a']), models.appearance.describe([plain('red')]);"
        "models.narrator.generate([[picture(plain('red')), 'Why?']], 2);"
    )
    first, second = without_torch(code), without_torch(code + "assert 'transformers' not in sys.modules")
    assert first.returncode == 0, first.stderr
    assert [line for line in first.stderr.splitlines() if line and not line.startswith("Converting")] == []
    assert (second.returncode, second.stderr) == (0, "")
