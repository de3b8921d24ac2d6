"""Reads videos on Ray actors. They only return chunks; the driver commits them."""

from __future__ import annotations

import logging
import os
import socket
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

from emdb.config import ingest as config
from emdb.errors import InputError, ModelError
from emdb.ingest.reader import Chunk, End, Event, Job, read_video
from emdb.schemas.results import Progress
from emdb.textfiles import printable_name

if TYPE_CHECKING:
    from emdb.models.registry import Models

LOCAL = "local"


class Worker:
    """Keeps its models loaded from one video to the next."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def read(self, job: Job) -> Iterator[Event]:
        """After a worker dies Ray replays this, skipping what was delivered, so it must repeat itself."""
        path = Path(job.video.path)
        if not os.access(path, os.R_OK):
            import ray

            node = f"{socket.gethostname()} ({ray.util.get_node_ip_address()})"
            yield End(f"the Ray node {node} cannot see {printable_name(path)}; mount it there at that path")
            return
        yield from (event for event in read_video(job, self._models) if not isinstance(event, Progress))


def read_on_ray(
    address: str, jobs: Iterator[Job], models: Models
) -> Generator[tuple[Job, Event], None, None]:
    """One video to a worker at a time. Ray holds each worker to a few chunks ahead of the driver."""
    with connected(address) as ray:
        options, most_workers = worker_shape([node["Resources"] for node in ray.nodes() if node["Alive"]])
        actor = ray.remote(max_restarts=-1, max_task_retries=config.RAY_RETRIES, **options)(Worker)
        workers: list[Any] = []
        streams: dict[Any, tuple[Job, Any]] = {}

        def start(worker: Any = None) -> bool:
            if job := next(jobs, None):
                if worker is None:
                    workers.append(worker := actor.remote(models))
                read = worker.read.options(_generator_backpressure_num_objects=config.RAY_CHUNKS_AHEAD)
                streams[read.remote(job)] = job, worker
            return job is not None

        try:
            while len(workers) < most_workers and start():
                pass
            while streams:
                [stream], _ = ray.wait(list(streams))
                job, worker = streams[stream] = streams.pop(stream)  # to the back, so that none starves
                event = _receive(ray, stream, job)
                yield job, event
                if isinstance(event, Chunk):
                    duration_s = job.video.duration_s
                    yield job, Progress(job.video.path, min(event.mark_s, duration_s), duration_s)
                else:
                    del streams[stream]
                    start(worker)
        finally:
            for stream in streams:
                ray.cancel(stream)
            for worker in workers:
                ray.kill(worker)


def worker_shape(nodes: list[dict[str, float]]) -> tuple[dict[str, float], int]:
    """What one worker asks of Ray, and how many fit: one to a GPU, else as cores and memory allow."""
    if gpu_nodes := [node for node in nodes if node.get("GPU", 0) >= 1]:
        cpus = min(int(node.get("CPU", 0) // node["GPU"]) for node in gpu_nodes)
        return {"num_gpus": 1, "num_cpus": cpus}, sum(int(node["GPU"]) for node in gpu_nodes)
    sizes = [(int(node["CPU"]), node.get("memory", 0)) for node in nodes if node.get("CPU", 0) >= 1]
    if not sizes:
        raise InputError("the Ray cluster has no node with a CPU; start its worker nodes first")
    # Separate videos scale better than threads, so a worker takes more cores only when memory is short.
    cpus = max(-(-cores // max(1, int(memory // config.RAY_WORKER_BYTES))) for cores, memory in sizes)
    return {"num_cpus": cpus}, sum(cores // cpus for cores, _ in sizes)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """The ray module, connected. A program that has already called `ray.init` keeps its connection."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address  # as Ray would; it may be `local`
    if address == LOCAL:
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system: stay on loopback
    try:
        import ray
    except ImportError:
        raise InputError("ingest on Ray needs an extra; run: pip install 'emdb[ray]'") from None
    if ray.is_initialized():
        yield ray
        return
    if "://" in address:
        raise InputError(f"{address!r} is a Ray Client address, which cannot stream results; give HOST:PORT")
    try:
        with no_dashboard() if address == LOCAL else _no_usage_stats(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "lancedb fork support")  # Ray forks only to start programs
            local: dict[str, Any] = {"include_dashboard": False} if address == LOCAL else {}
            ray.init(address, logging_level=logging.ERROR, **local)
    except (OSError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"cannot reach Ray at {address!r} ({cause}); start it, or use --ray local"
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()


@contextmanager
def no_dashboard() -> Iterator[None]:
    """With its dashboard and usage stats off, a Ray head still starts a process that asks cloud metadata
    servers where it runs. No setting stops that, so the process is not started."""
    with _no_usage_stats(), patch("ray._private.node.Node.start_api_server"):
        yield


@contextmanager
def _no_usage_stats() -> Iterator[None]:
    with patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"):
        yield


def _receive(ray: Any, stream: Any, job: Job) -> Event:
    try:
        event = ray.get(next(stream))
        if isinstance(event, End):
            ray.wait([stream.completed()])  # or Ray reports the worker's release as a failure
        return event
    except ModelError as error:  # Ray's wrapper, whose text is a traceback
        raise ModelError(f"on a Ray worker: {error.cause}") from None  # type: ignore[attr-defined]
    except ray.exceptions.RayError as error:
        cause = str(getattr(error, "cause", None) or error).strip().splitlines()[0]
        name = printable_name(Path(job.video.path))
        return End(f"Ray workers kept failing on {name} ({cause}); run ingest again to resume it")
