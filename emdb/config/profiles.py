"""The model that each profile gives each role, and the user's choices over them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from emdb.config import models
from emdb.config.budget import LAPTOP, ROOMY, Budget, check_effort
from emdb.config.limits import MAX_SETTINGS_BYTES
from emdb.errors import InputError

SETTINGS_FILE = "emdb.toml"
RESEMBLYZER = "resemblyzer"
NO_MODEL = "none"  # switches off one of OPTIONAL_ROLES
OPTIONAL_ROLES = ("second_transcriber", "speaker_embedder")

_SMOLVLM = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
_SMOLLM = "HuggingFaceTB/SmolLM3-3B"
_QWEN3_VL = "Qwen/Qwen3-VL-4B-Instruct"
_QWEN25_VL = "Qwen/Qwen2.5-VL-7B-Instruct"
_CPU = {
    "embedder": "google/siglip2-base-patch16-224",
    "appearance": "facebook/dinov2-small",
    "flow": "dis",
    "detector": "facebook/detr-resnet-50",
    "transcriber": "openai/whisper-base",
    "second_transcriber": "openai/whisper-small",
    "speaker_embedder": RESEMBLYZER,
    "text_reader": "rapidocr",
    "text_embedder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "reranker": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "narrator": _SMOLVLM,
    "reasoner": _SMOLLM,
    "answerer": _SMOLLM,
}
_GPU = _CPU | {
    "flow": "raft_large",
    "detector": "IDEA-Research/grounding-dino-base",
    "transcriber": "openai/whisper-large-v3-turbo",
    "second_transcriber": "",
    "narrator": _QWEN3_VL,
    "reasoner": _QWEN3_VL,
    "answerer": _QWEN3_VL,
}
_PAPER = _GPU | {
    "embedder": "open_clip:ViT-bigG-14/laion2b_s39b_b160k",
    "appearance": "facebook/dinov2-base",
    "transcriber": "",
    "speaker_embedder": "",
    "text_reader": "",
    "narrator": _QWEN25_VL,  # stands in for Tarsier2-7B, which transformers cannot load
    "reasoner": "Qwen/Qwen3-8B",
    "answerer": _QWEN25_VL,
}
PROFILES = {"cpu": _CPU, "gpu": _GPU, "paper": _PAPER}
BUDGETS = {"cpu": LAPTOP, "gpu": ROOMY, "paper": ROOMY}  # a model on a server has ROOMY
ROLES = tuple(_CPU)
DEVICES = ("auto", "cpu", "cuda", "mps")
LANGUAGE_ROLES = ("narrator", "reasoner", "answerer")

# A later upload under the same name would change the answers, and give vectors unlike those stored.
REVISIONS = {
    _CPU["embedder"]: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    _CPU["appearance"]: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    _CPU["detector"]: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    _CPU["transcriber"]: "e37978b90ca9030d5170a5c07aadb050351a65bb",
    _CPU["second_transcriber"]: "973afd24965f72e36ca33b3055d56a652f456b4d",
    _CPU["text_embedder"]: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    _CPU["reranker"]: "1427fd652930e4ba29e8149678df786c240d8825",
    _SMOLLM: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    _SMOLVLM: "4cde9d208e19519c36917aa170fffc7e381aa0ad",
}

# GB on a GPU, from each model's parameter count. The models left out come under WORKING_GB.
WEIGHTS_GB = {
    _SMOLVLM: 1.0,
    _QWEN3_VL: 8.9,
    _QWEN25_VL: 16.6,
    _CPU["embedder"]: 0.8,
    _GPU["detector"]: 0.9,
    _GPU["transcriber"]: 1.6,
    _PAPER["embedder"]: 5.1,
    _PAPER["reasoner"]: 16.4,
}
WORKING_GB = {"cpu": 1.0, "gpu": 3.0, "paper": 4.0}  # small models, and activations at the least batch


class NoServerError(InputError):
    """A model was named with no server to run it: the fault of the arguments, not of the settings."""


@dataclass(frozen=True, repr=False)
class Server:
    """A model on an OpenAI-compatible server. The fields are the keys of emdb.toml."""

    server: str
    model: str
    key_variable: str = models.SERVER_KEY_VARIABLE
    concurrency: int = models.SERVER_CONCURRENCY
    max_images: int = models.SERVER_MAX_IMAGES
    timeout_s: float = models.SERVER_TIMEOUT_S

    @property
    def address(self) -> str:
        """The URL without its credentials and query: the only form that is shown or stored."""
        url = urlsplit(self.server)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/') or '/v1'}"

    def __repr__(self) -> str:
        # Memories are keyed by this, and a model that is shown fewer frames makes other memories.
        cap = "" if self.max_images == models.SERVER_MAX_IMAGES else f" (max_images {self.max_images})"
        return f"{self.model} at {self.address}{cap}"


@dataclass(frozen=True)
class Choices:
    profile: str | None = None  # None leaves it to the hardware
    roles: Mapping[str, str | Server] = field(default_factory=dict)
    effort: str = "medium"
    budget: Mapping[str, int] = field(default_factory=dict)  # the fields of Budget that the user set
    device: str = "auto"

    def model_for(self, role: str, profile: str) -> str | Server:
        return self.roles.get(role, PROFILES[profile][role])

    def gpu_memory_needed_gb(self, profile: str) -> float:
        names = {model for role in ROLES if isinstance(model := self.model_for(role, profile), str)}
        return WORKING_GB[profile] + sum(WEIGHTS_GB.get(name, 0.0) for name in names)


def read_choices(
    folder: Path,
    *,
    profile: str | None = None,
    roles: Mapping[str, str] | None = None,
    server: str | None = None,
    model: str | None = None,
    device: str | None = None,
) -> Choices:
    """The database's emdb.toml, overridden by the arguments."""
    saved = _read_settings(folder / SETTINGS_FILE)
    chosen = dict(saved.roles)
    if server is not None or model is not None:
        for role in LANGUAGE_ROLES:
            before = chosen.get(role)
            # A saved server's settings, its key among them, are not carried over to another server.
            kept = vars(before) if isinstance(before, Server) and server in (None, before.server) else {}
            given = {key: value for key, value in (("server", server), ("model", model)) if value is not None}
            if kept or server is not None:
                chosen[role] = _server(kept | given)
        if not any(isinstance(choice, Server) for choice in chosen.values()):
            raise NoServerError("--model names a model on a server: give its URL with --server.")
    chosen |= _roles(roles or {}, Path())
    return replace(
        saved,
        profile=saved.profile if profile is None else _profile(profile),
        roles=chosen,
        device=saved.device if device is None else _device(device),
    )


def _read_settings(path: Path) -> Choices:
    if not os.path.exists(path):  # noqa: PTH110 - an unreadable folder is for the store to report
        return Choices()
    import tomllib

    from emdb.text.files import read_text

    text = read_text(path, MAX_SETTINGS_BYTES)
    try:
        settings = tomllib.loads(text)
        keys = ["profile", "device", "roles", "effort", *Budget.__annotations__, *Server.__annotations__]
        _refuse_unknown("key", settings, keys)
        device = _device(settings.pop("device", Choices.device))
        effort = check_effort(settings.pop("effort", Choices.effort))
        budget = {key: _amount(key, settings.pop(key)) for key in Budget.__annotations__ if key in settings}
        profile = _profile(settings.pop("profile")) if "profile" in settings else None
        roles = settings.pop("roles", {})
        if not isinstance(roles, dict):
            raise InputError("roles must be a table: write [roles] on a line of its own.")
        served = dict.fromkeys(LANGUAGE_ROLES, _server(settings)) if settings else {}
        return Choices(profile, served | _roles(roles, path.parent, settings), effort, budget, device)
    except (tomllib.TOMLDecodeError, InputError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def _amount(key: str, value: object) -> int:
    least = 0 if key in ("rounds", "checks") else 1
    if type(value) is not int or value < least:
        raise InputError(f"{key} must be a whole number, {least} or more.")
    return value


def _profile(name: object) -> str:
    _refuse_unknown("profile", [name], list(PROFILES))
    return str(name)


def _device(name: object) -> str:
    _refuse_unknown("device", [name], list(DEVICES))
    return str(name)


def _roles(
    roles: Mapping[str, Any], base: Path, shared: Mapping[str, Any] | None = None
) -> dict[str, str | Server]:
    if "reader" in roles:
        raise InputError(
            "There is no reader role any more: the answerer reads passages itself. Remove it, and to choose "
            "another language model name an answerer."
        )
    _refuse_unknown("role", roles, list(ROLES))
    chosen: dict[str, str | Server] = {}
    for role, value in roles.items():
        if isinstance(value, dict) and role in LANGUAGE_ROLES:
            chosen[role] = _server(value if "server" in value else {**(shared or {}), **value})
        elif role in OPTIONAL_ROLES and value == NO_MODEL:
            chosen[role] = ""
        elif isinstance(value, str | Path) and (name := str(value).strip()) and name.isprintable():
            folder = base / os.path.expanduser(name)  # noqa: PTH111 - Path's raises on an unknown user
            is_path = name.startswith((".", "~")) or os.path.isdir(folder)  # noqa: PTH112 - and on a long name
            chosen[role] = str(folder.resolve()) if is_path else name
        else:
            servable = ", or a table with server and model" if role in LANGUAGE_ROLES else ""
            raise InputError(f"The {role} must be a hub name or a folder{servable}.")
    return chosen


def _server(settings: Mapping[str, Any]) -> Server:
    _refuse_unknown("server setting", settings, list(Server.__annotations__))
    if "server" not in settings or "model" not in settings:
        raise InputError("A server needs both its URL (server) and the name of a model on it (model).")
    server = Server(**settings)
    # The values are never quoted back: one may be a key pasted in the wrong place.
    for key, is_valid, expected in (
        ("server", _is_url, "a URL such as http://localhost:11434/v1"),
        ("model", lambda value: isinstance(value, str) and value.strip(), "a model's name"),
        ("key_variable", lambda value: str(value).isidentifier(), "the name of an environment variable"),
        ("concurrency", lambda value: type(value) is int and value >= 1, "a whole number, 1 or more"),
        ("max_images", lambda value: type(value) is int and value >= 0, "a whole number, 0 or more"),
        ("timeout_s", lambda value: type(value) in (int, float) and 0 < value < 1e6, "seconds, above 0"),
    ):
        if not is_valid(getattr(server, key)):
            raise InputError(f"{key} must be {expected}.")
    return server


def _is_url(value: object) -> bool:
    if not isinstance(value, str) or not value.isprintable() or " " in value:
        return False
    try:
        url = urlsplit(value)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def _refuse_unknown(kind: str, names: Any, known: list[str]) -> None:
    if unknown := [repr(name) for name in names if name not in known]:
        raise InputError(f"Unknown {kind} {', '.join(unknown)}. Choose from: {', '.join(known)}.")
