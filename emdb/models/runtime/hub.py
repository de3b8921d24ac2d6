"""Finds a model's files, in a folder or on the Hugging Face hub."""

from __future__ import annotations

import hashlib
import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from emdb.config.profiles import REVISIONS
from emdb.errors import EmdbError, ModelError
from emdb.models.runtime import hardware
from emdb.models.runtime.model_files import index_files, module_files, settings_files, weights_files

_DIGEST_SAMPLES = 256
_DIGEST_SAMPLE_BYTES = 4096


def fetch(name: str) -> Path:
    """The local folder of a hub name or folder. The network is used only for what is not yet here."""
    if folder := downloaded(name):
        return folder
    if Path(name).is_absolute():
        raise ModelError(f"There is no model folder at {name}.")
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    repository, revision = _pinned(name)
    with _explained("download", name):
        with disable_progress_bars():
            files = snapshot_download(repository, revision=revision, dry_run=True)
            listed = {file.filename: file for file in files}
            folder = Path()
            if indexes := index_files(list(listed)):
                folder = Path(snapshot_download(repository, revision=revision, allow_patterns=indexes))
        if not (wanted := _needed_files(list(listed), folder)):
            raise ModelError(f"{name} holds no PyTorch weights. Choose a model that transformers can load.")
        announce_download(name, sum(listed[file].file_size or 0 for file in wanted))
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            return Path(snapshot_download(repository, revision=revision, allow_patterns=wanted))


def downloaded(name: str) -> Path | None:
    """The model's folder, if all of it is on this machine."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import get_cached_repo_tree, snapshot_download

    repository, revision = _pinned(name)
    try:
        folder = Path(
            snapshot_download(repository, revision=revision, local_files_only=True, allow_patterns=[])
        )
    except (OSError, ValueError):
        return None
    try:
        listed = [file.path for file in get_cached_repo_tree(repository, revision=revision)]
    except Exception:  # another program fetched it file by file, and kept no list of the repository
        listed = _files_in(folder)
    if not all((folder / index).exists() for index in index_files(listed)):
        return None
    with _explained("read", name):
        wanted = _needed_files(listed, folder)
    return folder if wanted and all((folder / file).exists() for file in wanted) else None


def announce_download(name: str, size_bytes: float) -> None:
    print(f"Downloading {name} ({size_bytes / 1e6:,.0f} MB), once.", file=sys.stderr)


def settings(name: str, file: str = "config.json") -> dict[str, Any]:
    """One of a model's JSON files; empty if it has none of that name."""
    path = fetch(name) / file
    with _explained("read", name):
        return json.loads(path.read_bytes()) if path.exists() else {}


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Load one thing at a time, without library chatter, and turn a failure into a ModelError."""
    with hardware.LOADING, _explained("load", name), warnings.catch_warnings(action="ignore"):
        yield


def quieten_transformers() -> None:
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")  # one says that torch is absent
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))


def identity(name: str) -> str:
    """A hub name as it is; for a folder, a digest of its contents."""
    folder = Path(name)
    if not folder.is_absolute():
        return name
    digest = hashlib.sha256()
    listed = _files_in(fetch(name))
    with _explained("read", name):
        files = _needed_files(listed, folder) or listed  # all of them, where the weights are not recognised
    for file in files:
        if file.startswith("1_Pooling/"):  # no weights, and stored digests were made without it
            continue
        size_bytes = (folder / file).stat().st_size
        with (folder / file).open("rb") as content:
            for offset in range(0, size_bytes, max(_DIGEST_SAMPLE_BYTES, size_bytes // _DIGEST_SAMPLES)):
                content.seek(offset)
                digest.update(content.read(_DIGEST_SAMPLE_BYTES))
    return f"folder@{digest.hexdigest()[:12]}"


def _pinned(name: str) -> tuple[str, str | None]:
    """A hub name may end in @REVISION."""
    repository, _, revision = name.partition("@")
    return repository, revision or REVISIONS.get(repository)


def _needed_files(listed: list[str], folder: Path) -> list[str]:
    """Empty where there are no weights."""
    weights = weights_files(listed, folder)
    return settings_files(listed) + weights + module_files(listed) if weights else []


def _files_in(folder: Path) -> list[str]:
    paths = [*folder.glob("*"), *folder.glob("[0-9]*_*/*")]
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file())


@contextmanager
def _explained(action: str, name: str) -> Iterator[None]:
    try:
        yield
    except EmdbError:
        raise
    except Exception as error:  # the libraries raise every kind for a wrong name or a damaged file
        if isinstance(error, ModuleNotFoundError) and error.name in hardware.TORCH_PACKAGES:
            raise ModelError(
                f"{name} runs in torch. Install emdb[torch], or choose another model."
            ) from error
        cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        advice = "the name and the network" if action == "download" else "that it is whole and suits its role"
        raise ModelError(f"Cannot {action} the model {name}: {cause}. Check {advice}.") from error
