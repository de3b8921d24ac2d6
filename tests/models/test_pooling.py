"""A custom text embedder is pooled as its files say, or refused."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from emdb.errors import ModelError
from emdb.models.text.pooling import Pooling

STATES = np.float32([[[1, 6], [2, 0], [3, 3], [0, 3], [99, 99]]])
MASK = np.array([[1, 1, 1, 1, 0]])
DENSE = {"linear.weight": np.float32([[0.1, 0], [0, 0.1], [0.1, 0.1]]), "linear.bias": np.float32([0, 0, 1])}


def with_modules(folder, **modules):
    listed = [{"path": "", "type": "sentence_transformers.models.Transformer"}]
    for place, (kind, settings) in enumerate(modules.items(), 1):
        module = folder / f"{place}_{kind}"
        module.mkdir()
        (module / "config.json").write_text(json.dumps(settings))
        if kind == "Dense":
            save_file(DENSE, module / "model.safetensors")
        listed.append({"path": module.name, "type": f"sentence_transformers.models.{kind}"})
    (folder / "modules.json").write_text(json.dumps(listed))
    return str(folder)


@pytest.mark.parametrize(
    ("settings", "pooled"),
    [
        ({}, [1.5, 3]),
        ({"pooling_mode": "cls"}, [1, 6]),
        ({"pooling_mode": "max"}, [3, 6]),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, [3, 6]),
        ({"pooling_mode": "weightedmean"}, [1.4, 2.7]),
        ({"pooling_mode": "lasttoken"}, [0, 3]),
        ({"pooling_mode": ["lasttoken", "mean"]}, [0, 3, 1.5, 3]),
        ({"pooling_mode_lasttoken": True, "pooling_mode_mean_tokens": False}, [0, 3]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}, [1, 6, 1.5, 3]),
    ],
)
def test_each_mode_pools_the_tokens_and_not_the_padding(tmp_path, settings, pooled):
    (row,) = Pooling(with_modules(tmp_path, Pooling=settings))(STATES, MASK)
    assert row == pytest.approx(pooled) and row.dtype == np.float32


@pytest.mark.parametrize(("activation", "apply"), [("Tanh", np.tanh), ("Identity", np.array)])
def test_a_dense_layer_follows_the_pooling(tmp_path, activation, apply):
    dense = {"activation_function": f"torch.nn.modules.{activation}"}
    name = with_modules(tmp_path, Pooling={"pooling_mode": "cls"}, Dense=dense)
    assert Pooling(name)(STATES, MASK)[0] == pytest.approx(apply([0.1, 0.6, 1.7]))


@pytest.mark.parametrize(
    ("modules", "said"),
    [
        ({"Pooling": {"pooling_mode": "attention"}}, "attention pooling"),
        ({"Pooling": {}, "LSTM": {}}, "LSTM module"),
        ({"Pooling": {}, "Dense": {"activation_function": "torch.nn.GELU"}}, "GELU"),
        ({"Pooling": {}, "Dense": {"use_residual": True}}, "residual"),
        ({"Dense": {"module_input_name": "token_embeddings"}}, "over tokens"),
    ],
)
def test_a_step_that_is_not_known_is_refused(tmp_path, modules, said):
    with pytest.raises(ModelError, match=f"cannot be the text_embedder.*{said}"):
        Pooling(with_modules(tmp_path, **modules))


def test_the_embedder_uses_its_folders_pooling(load, model_name, tmp_path):
    folder = shutil.copytree(model_name("bert"), tmp_path / "bert")
    name = with_modules(folder, Pooling={"pooling_mode": ["cls", "mean"]}, Normalize={})
    (mean,), (joined,) = (load("text_embedder", model).embed(["a dog barks"]) for model in ("bert", name))
    first, second = np.split(joined, 2)
    assert second / np.linalg.norm(second) == pytest.approx(mean, abs=1e-5)
    assert first != pytest.approx(second, abs=1e-2)
