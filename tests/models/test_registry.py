"""Choosing, finding and loading models, and what doctor says of them."""

import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import transformers

from emdb.config.profiles import LANGUAGE_ROLES, REVISIONS, ROLES, Choices, Server
from emdb.errors import ModelError
from emdb.models.doctor import check_models
from emdb.models.registry import Models
from emdb.models.runtime import hardware, hub, tensors
from emdb.models.runtime.batches import Batcher
from tests.models.stand_in import StandIn


@pytest.fixture
def card(monkeypatch):
    def install(size_gb):
        found = hardware.Placement("cuda", "Card", size_gb) if size_gb else hardware.Placement("cpu", "none")
        monkeypatch.setattr(hardware, "placement", lambda _: found)

    return install


@pytest.mark.parametrize(("size_gb", "profile"), [(None, "cpu"), (12, "cpu"), (17, "gpu"), (80, "gpu")])
def test_the_automatic_profile_fits_the_hardware(card, size_gb, profile):
    card(size_gb)
    models = Models(Choices())
    assert (models.profile, models.shortfall(), models.open_vocabulary) == (profile, None, profile == "gpu")


def test_a_profile_too_large_is_reported_before_any_download(card, monkeypatch):
    card(24)
    monkeypatch.setattr(hub, "fetch", pytest.fail)
    with pytest.raises(ModelError, match=r"needs about 43 GB.*has 24 GB"):
        _ = Models(Choices("paper")).narrator
    assert [check.name for check in check_models(Choices("paper")) if not check.ok] == ["profile"]
    served = dict.fromkeys(LANGUAGE_ROLES, Server("http://localhost/v1", "m"))
    assert Models(Choices("paper", served)).shortfall() is None


def test_a_role_that_the_profile_lacks_has_no_name(card):
    models = Models(Choices("paper"))
    assert models.name("transcriber") == ""
    with pytest.raises(ModelError, match="has no transcriber"):
        _ = models.transcriber


def test_naming_the_embedder_imports_no_heavy_library():
    code = (
        "import sys; from emdb.models.registry import Choices, Models; Models(Choices()).name('embedder');"
        "assert not {'torch', 'transformers', 'huggingface_hub'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_roles_and_threads_share_one_quiet_load_which_pickling_drops(model_name, capfd):
    models = Models(Choices(None, dict.fromkeys(["reasoner", "answerer"], model_name("qwen3"))), lambda: None)
    capfd.readouterr()
    with ThreadPoolExecutor(4) as pool:
        assert (
            len({id(model) for model in pool.map(partial(getattr, models), ["reasoner", "answerer"] * 2)})
            == 1
        )
    assert capfd.readouterr() == ("", "")
    copy = pickle.loads(pickle.dumps(models))
    assert [copy.name(role) for role in ROLES] == [models.name(role) for role in ROLES]
    assert len(pickle.dumps(models)) < 1000


def test_a_folder_is_known_by_its_contents(model_name, tmp_path):
    original = Path(model_name("bert"))
    moved = shutil.copytree(original, tmp_path / "renamed")
    assert hub.identity(str(moved)) == hub.identity(str(original))
    weights = moved / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[::-1])
    assert hub.identity(str(moved)) != hub.identity(str(original))


@pytest.mark.parametrize(
    ("role", "name", "said"),
    [
        ("embedder", "bert", "cannot be the embedder"),
        ("embedder", "open_clip:ViT-bigG-14", "laion2b_s39b_b160k"),
        ("detector", "bert", "cannot be the detector"),
        ("reranker", "bert", "gives one score"),
        ("answerer", "bert", "no chat template"),
        ("appearance", "bert", "Cannot load"),
        ("flow", "farneback", "raft_large"),
        ("narrator", "omni-research/Tarsier2-Recap-7b", "Serve it"),
        ("appearance", "/no/such/folder", "no model folder"),
    ],
)
def test_a_model_that_does_not_suit_its_role_is_refused(load, role, name, said):
    with pytest.raises(ModelError, match=said):
        load(role, name)


def test_damaged_weights_are_named(model_name, load, tmp_path):
    folder = shutil.copytree(model_name("bert"), tmp_path / "cut")
    (folder / "model.safetensors").write_bytes(b"half")
    with pytest.raises(ModelError, match=f"Cannot load the model {folder}"):
        load("text_embedder", str(folder))


def test_weights_that_are_missing_are_not_made_up(model_name):
    with pytest.raises(ModelError, match="lacks weights"):
        tensors.load_model(transformers.AutoModelForSequenceClassification, model_name("bert"))


def test_a_download_is_announced_takes_one_format_and_resumes(monkeypatch, tmp_path, capsys):
    files = ["config.json", "model.safetensors", "model.fp32.safetensors", "pytorch_model.bin", "onnx/a.json"]
    fetched = []

    def snapshot(name, *, revision, dry_run=False, local_files_only=False, allow_patterns=()):
        if dry_run:
            return [SimpleNamespace(filename=file, file_size=5e6) for file in files]
        if not local_files_only:
            fetched.append(allow_patterns)
            for file in allow_patterns:
                (tmp_path / file).touch()
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot)
    monkeypatch.setattr(
        "huggingface_hub.get_cached_repo_tree", lambda _, revision: [SimpleNamespace(path=f) for f in files]
    )
    (tmp_path / "config.json").touch()  # all that an interrupted download left
    assert hub.fetch("org/name") == hub.fetch("org/name") == tmp_path
    assert fetched == [["config.json", "model.safetensors"]]
    assert capsys.readouterr().err == "Downloading org/name (10 MB), once.\n"


@pytest.mark.parametrize(
    ("name", "asked"),
    [("org/name@v2", ("org/name", "v2")), *((name, (name, commit)) for name, commit in REVISIONS.items())],
)
def test_a_pinned_model_is_fetched_at_its_revision(monkeypatch, name, asked):
    requests = []

    def snapshot(repository, *, revision, **_):
        requests.append((repository, revision))
        raise OSError

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot)
    with pytest.raises(ModelError):
        hub.fetch(name)
    assert requests == [asked] * 2


def test_a_download_that_fails_says_what_to_check(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"Cannot download the model org/absent.*name and the network"):
        hub.fetch("org/absent")


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("CUDA error: out of memory"),
        RuntimeError("MPS backend out of memory"),
        Exception("[ONNXRuntimeError] : 1 : FAIL : Failed to allocate memory for requested buffer"),
        MemoryError(),
    ],
)
def test_batches_shrink_until_they_fit_and_stay_small(error):
    tried = []

    def run(batch):
        tried.append(len(batch))
        if len(batch) > 2:
            raise error
        return list(batch)

    assert Batcher(8).map(run, range(7), lambda item: item < 6) == [[item] for item in range(7)]
    assert tried[:3] == [6, 3, 1]


def test_an_item_that_fits_in_no_memory_is_explained():
    with pytest.raises(ModelError, match="memory on a single item"):
        Batcher(8).map(lambda _: torch.empty(2**60, dtype=torch.uint8), [1, 2])


def test_doctor_reports_each_role_and_asks_each_server(card, tmp_path):
    card(None)
    with StandIn() as server:
        roles = {"narrator": Server(server.url, "m"), "answerer": Server(server.url, "other")}
        roles |= {"embedder": "org/absent", "appearance": str(tmp_path / "gone")}
        checks = {check.name: check for check in check_models(Choices(None, roles))}
    assert list(checks) == ["hardware", "profile", *ROLES]
    assert [name for name, check in checks.items() if not check.ok] == ["appearance", "answerer"]
    assert "not downloaded" in checks["embedder"].detail and "m:latest" in checks["answerer"].detail


@pytest.mark.parametrize(
    ("roles", "second"),
    [
        ({}, "openai/whisper-small"),
        ({"transcriber": "openai/whisper-large-v3"}, ""),
        ({"transcriber": "openai/whisper-tiny", "second_transcriber": "a/b"}, "a/b"),
    ],
)
def test_the_profiles_second_transcriber_goes_only_with_its_first(roles, second):
    assert Models(Choices("cpu", roles)).chosen("second_transcriber") == second
