"""Tokens in and tokens out. Requests from any threads share each pass through the weights."""

from __future__ import annotations

import itertools
import json
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import openvino_genai as genai

from emdb.config import models as config
from emdb.models.language.compact.mapped_pages import releasing_pages
from emdb.models.runtime import hardware

_BLOCK_TOKENS = {"CPU": 32, "GPU": 16}  # the runtime's unit of cache


@dataclass(frozen=True)
class Request:
    tokens: Sequence[int]
    max_tokens: int
    schema: Mapping[str, Any] | None = None  # the reply is JSON that fits this
    pattern: str | None = None  # or text that fits this


@dataclass
class Reply:
    tokens: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)  # the model's own, whatever the reply was held to


class Engine:
    def __init__(self, folder: Path, stops: Collection[int]) -> None:
        device = _device()
        scheduler = genai.SchedulerConfig()
        scheduler.enable_prefix_caching = True
        scheduler.num_kv_blocks = config.COMPACT_WINDOW_TOKENS // _BLOCK_TOKENS[device]
        scheduler.max_num_batched_tokens = config.COMPACT_STEP_TOKENS
        on_cpu = {
            "INFERENCE_NUM_THREADS": hardware.threads(),
            "ENABLE_CPU_PINNING": False,  # two processes would be pinned to the same cores
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
        }
        self._stops = set(stops)
        self._ids = itertools.count()
        self._lock = threading.Lock()
        self._pipeline = genai.ContinuousBatchingPipeline(
            folder, scheduler, device, on_cpu if device == "CPU" else {}
        )
        with releasing_pages(folder / "openvino_model.bin"):
            self.run([Request([0], 1)])  # the first pass copies the weights into the processor's layout

    def run(
        self, requests: Sequence[Request], on_tokens: Callable[[Reply], None] | None = None
    ) -> list[Reply]:
        """Greedy replies. `on_tokens` gets a reply whenever it has grown."""
        replies = [Reply() for _ in requests]
        with self._lock:
            handles = [
                self._pipeline.add_request(
                    next(self._ids), ov.Tensor(np.array([request.tokens], np.int64)), self._settings(request)
                )
                for request in requests
            ]
        try:
            running = True
            while running:
                with self._lock:
                    if not any(handle.can_read() for handle in handles):
                        self._pipeline.step()
                    grown = [
                        reply for handle, reply in zip(handles, replies, strict=True) if _read(handle, reply)
                    ]
                    running = any(handle.get_status() == genai.GenerationStatus.RUNNING for handle in handles)
                for reply in grown if on_tokens else ():
                    on_tokens(reply)  # type: ignore[misc]
        finally:
            for handle in handles:
                if handle.get_status() == genai.GenerationStatus.RUNNING:
                    handle.cancel()
        return replies

    def _settings(self, request: Request) -> genai.GenerationConfig:
        settings = genai.GenerationConfig()
        settings.max_new_tokens, settings.logprobs = request.max_tokens, 1
        settings.eos_token_id, settings.stop_token_ids = min(self._stops), self._stops
        if request.schema:
            settings.structured_output_config = genai.StructuredOutputConfig(
                json_schema=json.dumps(request.schema)
            )
        elif request.pattern:
            settings.structured_output_config = genai.StructuredOutputConfig(regex=request.pattern)
        return settings


def _read(handle: Any, reply: Reply) -> bool:
    """Adds the new tokens to the reply, and tells whether there were any."""
    known = len(reply.tokens)
    while handle.can_read():
        for output in handle.read().values():
            reply.tokens += output.generated_ids
            reply.log_probs += output.generated_log_probs
    return len(reply.tokens) > known


def _device() -> str:
    """OpenVINO also lists other makers' cards, on which it is slower than on the CPU."""
    if hardware.choice() == "cpu":
        return "CPU"
    core = ov.Core()
    has_gpu = any(name.startswith("GPU") for name in core.available_devices)
    return "GPU" if has_gpu and "Intel" in core.get_property("GPU", "FULL_DEVICE_NAME") else "CPU"
