"""Reads videos on Ray actors. They only return chunks; the driver commits them."""

from __future__ import annotations

import os
import socket
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emdb.config import ingest as config
from emdb.errors import ModelError
from emdb.ingest.reader import Chunk, End, Job, Report, read_video
from emdb.models.runtime.ray_cluster import connected, first_line, worker_class
from emdb.schemas.results import Progress
from emdb.text.files import printable_name

if TYPE_CHECKING:
    from emdb.models.registry import Models


class Worker:
    """Keeps its models loaded from one video to the next."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def read(self, job: Job) -> Iterator[Report]:
        """After a worker dies Ray replays this, skipping what was delivered, so it must be deterministic."""
        path = Path(job.video.path)
        if not os.access(path, os.R_OK):
            import ray

            node = f"{socket.gethostname()} ({ray.util.get_node_ip_address()})"
            yield End(f"the Ray node {node} cannot see {printable_name(path)}; mount it there at that path")
            return
        yield from (event for event in read_video(job, self._models) if not isinstance(event, Progress))


def read_on_ray(
    address: str, jobs: Iterator[Job], models: Models
) -> Generator[tuple[Job, Report], None, None]:
    """One video to a worker at a time. Ray holds each worker to a few chunks ahead of the driver."""
    with connected(address) as ray:
        actor, most_workers = worker_class(ray, Worker)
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


def _receive(ray: Any, stream: Any, job: Job) -> Report:
    try:
        event = ray.get(next(stream))
        if isinstance(event, End):
            ray.wait([stream.completed()])  # or Ray reports the worker's release as a failure
        return event
    except ModelError as error:  # Ray's wrapper, whose text is a traceback
        raise ModelError(f"on a Ray worker: {error.cause}") from None  # type: ignore[attr-defined]
    except ray.exceptions.RayError as error:
        cause = first_line(error)
        name = printable_name(Path(job.video.path))
        return End(f"Ray workers kept failing on {name} ({cause}); run ingest again to resume it")
