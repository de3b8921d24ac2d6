"""Converts a model and starts its engine when it is first asked, and again if the engine has died."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from emdb.config import models as config
from emdb.models.language.compact.engine import Engine, Reply, Request, Setup
from emdb.models.runtime import hardware, hub, usage
from emdb.models.runtime.converted import converted
from emdb.schemas.footage import Floats

_GRAPH_VERSION = 1  # raise it whenever the conversion changes, so that models are converted again


class Runner:
    def __init__(self, name: str, stops: Callable[[], frozenset[int]], sees_pictures: bool = False) -> None:
        self._name, self._stops, self._sees_pictures = name, stops, sees_pictures
        self._engine: Engine | None = None
        self._loading = threading.Lock()

    def run(
        self, requests: Sequence[Request], on_tokens: Callable[[Reply], None] | None = None
    ) -> list[Reply]:
        """Like the engine's, and counted in the question's usage."""
        replies = self.engine().run(requests, on_tokens) if requests else []
        tokens = sum(len(each.tokens) for side in (requests, replies) for each in side)
        usage.record(requests=len(requests), tokens=tokens)
        return replies

    def engine(self) -> Engine:
        with self._loading:
            if self._engine is None or not self._engine.is_alive:
                with hub.loading(self._name):
                    folder = converted(self._name, f"language-{_GRAPH_VERSION}", self._convert)
                setup = Setup(
                    folder,
                    self._stops(),
                    hardware.threads(),
                    config.COMPACT_WINDOW_TOKENS,
                    may_use_gpu=hardware.choice() != "cpu",
                    is_precise=self._sees_pictures,
                )
                self._engine = Engine(setup)
            return self._engine

    def _convert(self, folder: Path) -> None:
        from emdb.models.language.compact.convert import convert, convert_sighted

        (convert_sighted if self._sees_pictures else convert)(self._name, folder)


def label_pattern(label: str) -> str:
    """A word may be written in lower case too."""
    return f"{re.escape(label)}|{re.escape(label.lower() if label[1:] else label)}"


def as_shares(chances: Sequence[Sequence[float]], labels: Sequence[str]) -> Floats:
    weights = np.array(chances, np.float32).reshape(-1, len(labels)) + 1e-9
    return weights / weights.sum(axis=1, keepdims=True)
