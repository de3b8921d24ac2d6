"""The model of each role, loaded on first use."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from emdb.config.budget import ROOMY, Budget
from emdb.config.profiles import BUDGETS, LANGUAGE_ROLES, PROFILES, SETTINGS_FILE, Choices, Server
from emdb.errors import ModelError
from emdb.models import backends, roles
from emdb.models.runtime import hardware, hub

# The others are spared asking the hardware, which takes seconds where there is a GPU.
_GPU_ROLES = (*LANGUAGE_ROLES, "appearance", "flow", "detector", "transcriber")


class Models:
    """Threads may share one. Pickling keeps the choices, and drops loaded models and the feature cache."""

    def __init__(self, choices: Choices, feature_cache: roles.FeatureCache | None = None) -> None:
        self._choices = choices
        self._feature_cache = feature_cache
        self._loaded: dict[tuple[str, str | Server], Any] = {}
        self._names: dict[str, str] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[..., Models], tuple[Choices]]:
        # Workers keep this machine's profile, whatever their own hardware.
        return type(self), (replace(self._choices, profile=self.profile),)

    @property
    def choices(self) -> Choices:
        return self._choices

    @cached_property
    def profile(self) -> str:
        """The chosen profile, else `gpu` where the GPU has room for it, else `cpu`."""
        if self._choices.profile:
            return self._choices.profile
        free_gb = hardware.placement(self._choices.device).free_gb
        # Judged without the user's roles, so that naming a server does not change the other models.
        return "gpu" if free_gb >= Choices().gpu_memory_needed_gb("gpu") else "cpu"

    @property
    def device(self) -> str:
        return hardware.placement(self._choices.device).device

    def chosen(self, role: str) -> str | Server:
        """A hub name, folder or server; "" where the profile has none."""
        # Asking the hardware may import torch, so it is not asked when either answer gives the same model.
        either = self._choices.profile is None and PROFILES["cpu"][role] == PROFILES["gpu"][role]
        named = self._choices.roles.get(role)
        is_blind = role == "narrator" and isinstance(named, Server) and not named.max_images
        if named is not None and not is_blind:  # a text-only server sees through the profile's narrator
            return named
        if role == "second_transcriber" and "transcriber" in self._choices.roles:
            return ""  # the profile's may be worse than the user's first
        return PROFILES["cpu" if either else self.profile][role]

    def name(self, role: str) -> str:
        """The identity that is stored with what the role's model makes."""
        if role not in self._names:
            model = self.chosen(role)
            self._names[role] = hub.identity(model) if isinstance(model, str) else repr(model)
        return self._names[role]

    def shortfall(self) -> str | None:
        """Why the models cannot run on this machine, if they cannot."""
        if self.profile != "cpu" and not hardware.has_torch():
            return f"The {self.profile} profile runs in torch. Install emdb[cuda], or use the cpu profile."
        card = hardware.placement(self._choices.device)
        needed_gb = self._choices.gpu_memory_needed_gb(self.profile)
        if card.device == "cpu" or card.free_gb >= needed_gb:
            return None
        return (
            f"The {self.profile} profile needs about {needed_gb:.0f} GB of GPU memory, and the "
            f"{card.description} has {card.free_gb:.0f} GB free. Choose a smaller profile, put the language "
            "models on a server, or use --device cpu."
        )

    @cached_property
    def open_vocabulary(self) -> bool:
        return backends.is_open_vocabulary(str(self.chosen("detector")))

    @property
    def embedder(self) -> roles.Embedder:
        return self._model("embedder")

    @property
    def appearance(self) -> roles.Appearance:
        return self._model("appearance")

    @property
    def flow(self) -> roles.Flow:
        return self._model("flow")

    @property
    def detector(self) -> roles.Detector:
        return self._model("detector")

    @property
    def transcriber(self) -> roles.Transcriber:
        return self._model("transcriber")

    @property
    def speaker_embedder(self) -> roles.SpeakerEmbedder:
        return self._model("speaker_embedder")

    @property
    def text_reader(self) -> roles.TextReader:
        return self._model("text_reader")

    @property
    def text_embedder(self) -> roles.TextEmbedder:
        return self._model("text_embedder")

    @property
    def reranker(self) -> roles.Reranker:
        return self._model("reranker")

    @property
    def narrator(self) -> roles.LanguageModel:
        narrator = self._model("narrator")
        if not narrator.sees_pictures:
            raise ModelError(f"{self.chosen('narrator')} is shown no pictures, so it cannot be the narrator.")
        return narrator

    @property
    def reasoner(self) -> roles.LanguageModel:
        return self._model("reasoner")

    @property
    def answerer(self) -> roles.LanguageModel:
        return self._model("answerer")

    def budget(self, role: str, effort: str | None = None) -> Budget:
        """What the role's model may spend on a question."""
        usual = ROOMY if isinstance(self.chosen(role), Server) else BUDGETS[self.profile]
        return usual.scaled(effort or self._choices.effort, self._choices.budget)

    def _model(self, role: str) -> Any:
        model = self.chosen(role)
        if not model:
            raise ModelError(f"The {self.profile} profile has no {role}. Name one in {SETTINGS_FILE}.")
        key = ("language" if role in LANGUAGE_ROLES else role, model)
        if key not in self._loaded:
            with self._lock:
                if key not in self._loaded:
                    self._loaded[key] = self._build(role, model)
        return self._loaded[key]

    def _build(self, role: str, model: str | Server) -> Any:
        if isinstance(model, Server):
            from emdb.models.language.server.served import ServedModel

            return ServedModel(model)
        hardware.use(self._choices.device)
        if role in _GPU_ROLES and (problem := self.shortfall()):
            raise ModelError(problem)
        with hub.loading(model):
            if role in LANGUAGE_ROLES:
                return backends.language_model(model, self._feature_cache)
            if role == "transcriber":
                return backends.transcriber(model, str(self.chosen("second_transcriber")))
            return backends.BUILDERS[role](model)
