"""Joins or starts a Ray cluster, and sizes the workers that each hold a set of models."""

from __future__ import annotations

import logging
import os
import socket
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch
from urllib.request import getproxies

from emdb.config import ingest as config
from emdb.errors import InputError

LOCAL = "local"


def worker_class(ray: Any, worker: type, worker_bytes: int = config.RAY_WORKER_BYTES) -> tuple[Any, int]:
    """`worker` as an actor that Ray restarts when it dies, and how many of them the cluster holds."""
    options, most_workers = worker_shape(
        [node["Resources"] for node in ray.nodes() if node["Alive"]], worker_bytes
    )
    return ray.remote(max_restarts=-1, max_task_retries=config.RAY_RETRIES, **options)(worker), most_workers


def first_line(error: Exception) -> str:
    """The cause of one of Ray's errors, whose own text is a traceback."""
    cause = getattr(error, "cause", None) or error
    return (str(cause).strip() or type(cause).__name__).splitlines()[0]


def worker_shape(
    nodes: list[dict[str, float]], worker_bytes: int = config.RAY_WORKER_BYTES
) -> tuple[dict[str, float], int]:
    """What one worker asks of Ray, and how many fit: one to a GPU, else as cores and memory allow."""
    if gpu_nodes := [node for node in nodes if node.get("GPU", 0) >= 1]:
        cpus = min(int(node.get("CPU", 0) // node["GPU"]) for node in gpu_nodes)
        return {"num_gpus": 1, "num_cpus": cpus}, sum(int(node["GPU"]) for node in gpu_nodes)
    sizes = [(int(node["CPU"]), node.get("memory", 0)) for node in nodes if node.get("CPU", 0) >= 1]
    if not sizes:
        raise InputError("the Ray cluster has no node with a CPU; start its worker nodes first")
    # Separate videos scale better than threads, so a worker takes more cores only when memory is short.
    cpus = max(-(-cores // max(1, int(memory // worker_bytes))) for cores, memory in sizes)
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
        raise InputError("work on Ray needs an extra; run: pip install 'emdb[ray]'") from None
    if ray.is_initialized():
        yield ray
        return
    if "://" in address:
        raise InputError(f"{address!r} is a Ray Client address, which cannot stream results; give HOST:PORT")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "lancedb fork support")  # Ray forks only to start programs
            if address == LOCAL:
                start_local(ray)
            else:
                ray.init(address, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"cannot reach Ray at {address!r} ({cause}); start it, or use --ray local"
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()


def start_local(ray: Any, **options: Any) -> None:
    """Starts a cluster whose own processes reach no other machine. Its workers can still download models."""
    proxies = getproxies()
    for_workers = {f"{scheme}_proxy": proxies.get(scheme, "") for scheme in ("http", "https", "no")}
    with no_web_requests():
        ray.init(
            LOCAL,
            include_dashboard=False,
            logging_level=logging.ERROR,
            runtime_env={"env_vars": for_workers},
            **options,
        )


@contextmanager
def no_web_requests() -> Iterator[None]:
    """Processes started inside get a proxy that refuses every connection.

    Even with usage reports off, Ray asks cloud metadata servers where it runs, and has no setting for that.
    """
    proxy = f"http://127.0.0.1:{_closed_port().getsockname()[1]}"
    settings = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "localhost"}
    with patch.dict(os.environ, settings, RAY_USAGE_STATS_ENABLED="0"):
        yield


@cache
def _closed_port() -> socket.socket:
    """Bound and never listening, so that no other program can take the port."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder
