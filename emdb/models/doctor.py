"""Reports on the hardware and the models, without downloading or loading any."""

from __future__ import annotations

import os
import platform
from pathlib import Path

from emdb.config.profiles import RESEMBLYZER, ROLES, Choices, Server
from emdb.errors import ModelError
from emdb.models import backends
from emdb.models.registry import Models
from emdb.models.runtime import hardware, hub
from emdb.models.speech.cublas import load_cublas
from emdb.schemas.results import Check


def check_models(choices: Choices) -> list[Check]:
    try:
        placement = hardware.placement(choices.device)
    except ModelError as error:
        return [Check("hardware", False, str(error))]
    models = Models(choices)
    chosen = {role: models.chosen(role) for role in ROLES}
    states = {model: _state(model) for model in set(chosen.values())}
    roles = [Check(role, *states[model]) for role, model in chosen.items()]
    return [_hardware(placement), _profile(models, choices), *roles]


def _hardware(placement: hardware.Placement) -> Check:
    gpu = f"{placement.description} with {placement.free_gb:.0f} GB free"
    if placement.device == "cpu":
        gpu = f"no GPU in use: {placement.description}"
    elif placement.device == "cuda" and not load_cublas():
        gpu += "; Whisper runs on the CPU until you install emdb[cuda]"
    return Check("hardware", True, f"{os.cpu_count()} {platform.machine()} cores; {gpu}")


def _profile(models: Models, choices: Choices) -> Check:
    if problem := models.shortfall():
        return Check("profile", False, problem)
    how = "as chosen" if choices.profile else "picked for this hardware"
    is_slow = models.profile != "cpu" and models.device == "cpu"
    slow = "; it will be very slow without a GPU" if is_slow else ""
    return Check("profile", True, f"{models.profile}, {how}{slow}")


def _state(model: str | Server) -> tuple[bool, str]:
    try:
        return _served(model) if isinstance(model, Server) else _local(model)
    except ModelError as error:
        return False, str(error)


def _local(name: str) -> tuple[bool, str]:
    if not name:
        return True, "none in this profile"
    if name in backends.BUILT_IN:
        return True, f"{name}, built in"
    if Path(name).is_absolute():
        return True, f"{hub.fetch(name)}, a folder"
    with hub.loading(name):
        is_here = _is_downloaded(name)
    return True, f"{name}, {'downloaded' if is_here else 'not downloaded; fetched on first use'}"


def _is_downloaded(name: str) -> bool:
    if name == RESEMBLYZER:
        from emdb.models.speech import resemblyzer_files

        return resemblyzer_files.is_downloaded()
    if name in backends.RAFT_NAMES:
        from emdb.models.vision.raft import is_downloaded

        return is_downloaded(name)
    if name.startswith(backends.OPEN_CLIP_PREFIX):
        from emdb.models.vision.openclip import repository

        name = repository(name)
    return hub.downloaded(name) is not None


def _served(server: Server) -> tuple[bool, str]:
    from emdb.models.language.server.client import Client
    from emdb.models.language.server.endpoint import Endpoint

    endpoint = Endpoint(server)
    names = Client(endpoint).model_names()
    # Ollama lists a name with its tag, and Gemini with a prefix.
    if {server.model, f"{server.model}:latest", f"models/{server.model}"} & set(names):
        return True, f"{server}, which answers"
    offered = endpoint.quote(", ".join(names)) or "none"
    return (
        False,
        f"The server at {server.address} answers but does not list {server.model}. It has: {offered}.",
    )
