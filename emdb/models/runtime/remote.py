"""Splits the batches of the memory-building models among Ray actors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from emdb.config.ingest import RAY_REMEMBER_BYTES
from emdb.config.profiles import Server
from emdb.errors import EmdbError, ModelError
from emdb.models.language.conversation import Prompt
from emdb.models.registry import Models
from emdb.models.runtime import usage
from emdb.models.runtime.ray_cluster import connected, first_line, worker_class
from emdb.schemas.footage import Pixels
from emdb.schemas.results import Detection

if TYPE_CHECKING:
    _LikeModels = Models
else:
    _LikeModels = object  # inherited methods would hide the driver's


@contextmanager
def models_on_ray(address: str, models: Models) -> Iterator[RayModels]:
    with connected(address) as ray:
        pool = _WorkerPool(ray, models)
        try:
            yield RayModels(models, pool)
        finally:
            pool.shut_down()


class RayModels(_LikeModels):
    """Forwards to the driver's Models, except for the batch calls, which go to the workers."""

    def __init__(self, models: Models, pool: _WorkerPool) -> None:
        self._driver_models = models
        self._pool = pool
        self.workers = pool.size

    def __getattr__(self, name: str) -> Any:
        shared = _SHARED_ROLES.get(name)
        # A server is the bottleneck whoever calls it, and its key and its cap on requests are the driver's.
        if shared is None or isinstance(self._driver_models.chosen(name), Server):
            return getattr(self._driver_models, name)
        return shared(name, self._driver_models, self._pool)


class Worker:
    """Keeps its models loaded from one batch to the next."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def run(
        self, role: str, method: str, items: list[Any], arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> tuple[list[Any], usage.Usage]:
        with usage.metered() as used:
            return getattr(getattr(self._models, role), method)(items, *arguments, **options), used


class _WorkerPool:
    def __init__(self, ray: Any, models: Models) -> None:
        self._ray = ray
        self._models = models
        self._actor, self.size = worker_class(ray, Worker, RAY_REMEMBER_BYTES)
        self._workers: list[Any] = []

    def map(self, role: str, method: str, items: Sequence[Any], *arguments: Any, **options: Any) -> list[Any]:
        """One result for each item, in order. Neighbours go together, as they often share a prefix."""
        if not len(items):
            return []
        count = min(self.size, len(items))
        while len(self._workers) < count:
            self._workers.append(self._actor.remote(self._models))
        bounds = pairwise(len(items) * place // count for place in range(count + 1))
        shares = [
            worker.run.remote(role, method, list(items[start:end]), arguments, options)
            for worker, (start, end) in zip(self._workers, bounds, strict=False)
        ]
        results = []
        for outcome, used in self._gather(role, shares):
            results += outcome
            usage.record(requests=used.requests, tokens=used.tokens)
        return results

    def shut_down(self) -> None:
        for worker in self._workers:
            self._ray.kill(worker)

    def _gather(self, role: str, shares: list[Any]) -> list[Any]:
        try:
            return self._ray.get(shares)
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None)
            if isinstance(cause, EmdbError):
                raise type(cause)(f"on a Ray worker: {cause}") from None
            raise ModelError(
                f"Ray workers kept failing as the {role} ({first_line(error)}); run it again to resume"
            ) from None


class _SharedRole:
    """The driver builds its own model only when asked for something that is not shared."""

    def __init__(self, role: str, models: Models, pool: _WorkerPool) -> None:
        self._role = role
        self._driver_models = models
        self._pool = pool

    def __getattr__(self, name: str) -> Any:
        return getattr(getattr(self._driver_models, self._role), name)


class _SharedWriter(_SharedRole):
    def generate(
        self,
        prompts: Sequence[Prompt],
        max_tokens: int,
        on_text: Callable[[str], None] | None = None,
        **options: Any,
    ) -> list[str]:
        replies = self._pool.map(self._role, "generate", prompts, max_tokens, **options)
        if on_text and len(replies) == 1:
            on_text(replies[0])
        return replies


class _SharedDetector(_SharedRole):
    def detect(self, images: Sequence[Pixels], labels: Sequence[str] = ()) -> list[list[Detection]]:
        return self._pool.map(self._role, "detect", images, labels)


_SHARED_ROLES: dict[str, type[_SharedRole]] = {
    "narrator": _SharedWriter,
    "answerer": _SharedWriter,
    "detector": _SharedDetector,
}
