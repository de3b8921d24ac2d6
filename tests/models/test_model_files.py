"""Which files of a repository or folder make up a model."""

import json
from types import SimpleNamespace

import pytest

from emdb.errors import ModelError
from emdb.models.runtime import hub

SHARD = "model.safetensors-00001-of-00001.safetensors"  # as Qwen3.5 names it
INDEX = {"model.safetensors.index.json": json.dumps({"weight_map": {"a": SHARD, "b": SHARD}})}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return str(folder)


@pytest.fixture
def download(monkeypatch, tmp_path):
    """Fetches a repository that holds the given files, and names those that arrived."""

    def fetch(files):
        def snapshot(name, *, revision, dry_run=False, local_files_only=False, allow_patterns=()):
            if dry_run:
                return [SimpleNamespace(filename=file, file_size=1e6) for file in files]
            return write(tmp_path, {file: files[file] for file in allow_patterns})

        monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot)
        tree = [SimpleNamespace(path=file) for file in files]
        monkeypatch.setattr("huggingface_hub.get_cached_repo_tree", lambda _, revision: tree)
        assert hub.downloaded("org/name") is None
        assert hub.fetch("org/name") == hub.downloaded("org/name") == tmp_path
        return {file for file in files if (tmp_path / file).exists()}

    return fetch


def test_shards_are_named_by_their_index(download):
    assert download({**INDEX, SHARD: "", "consolidated.safetensors": ""}) == {*INDEX, SHARD}


def test_an_index_of_shards_that_are_gone_is_passed_over(download):
    assert download({**INDEX, "model.safetensors": ""}) == {*INDEX, "model.safetensors"}


def test_an_embedders_own_layers_come_with_it(download):
    wanted = {
        "model.safetensors",
        "1_Pooling/config.json",
        "2_Dense/config.json",
        "2_Dense/model.safetensors",
    }
    assert download(dict.fromkeys([*wanted, "2_Dense/pytorch_model.bin", "onnx/config.json"], "")) == wanted


def test_a_repository_with_no_weights_is_refused(download):
    with pytest.raises(ModelError, match="holds no PyTorch weights"):
        download({"config.json": "{}", "model.gguf": ""})


@pytest.mark.parametrize(
    ("same", "weights"),
    [(INDEX, SHARD), ({"model.safetensors": "a"}, "2_Dense/model.safetensors"), ({}, "unusual.weights")],
)
def test_folders_that_differ_only_in_their_weights_have_different_digests(tmp_path, same, weights):
    first, second, copy = (
        hub.identity(write(tmp_path / str(place), {"config.json": "{}", **same, weights: content}))
        for place, content in enumerate("aba")
    )
    assert first == copy != second


def test_a_damaged_index_is_a_clear_error(tmp_path):
    with pytest.raises(ModelError, match="Cannot read the model"):
        hub.identity(write(tmp_path, {"model.safetensors.index.json": "{"}))
