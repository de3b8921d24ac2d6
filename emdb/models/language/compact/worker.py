"""The process that runs a language model. Requests that are open at once share each pass through the weights.

It reads pickled `(id, Request)` from its input, where None cancels a request, and writes `(id, Reply)` with
the new tokens. An error is written as `(None, text)`.
"""

from __future__ import annotations

import json
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import openvino as ov
import openvino_genai as genai

from emdb.config import models as config
from emdb.models.language.compact.engine import PICTURED, Reply, Request, Setup
from emdb.models.language.compact.mapped_pages import releasing_pages

_BLOCK_TOKENS = {"CPU": 32, "GPU": 16}  # the runtime's unit of cache
# A group of a token's channels share one scale, as they are rounded to 8 bits.
_QUICK = {"DYNAMIC_QUANTIZATION_GROUP_SIZE": 128}
_PRECISE = {"DYNAMIC_QUANTIZATION_GROUP_SIZE": 32, "INFERENCE_PRECISION_HINT": "f32"}
_FIRST_KEY = 2**62  # no request of the parent's has it


def serve(setup: Setup, inbox: queue.SimpleQueue, output: BinaryIO) -> None:
    prompt = _prompter(setup.folder)
    pipeline, handles = _pipeline(setup, prompt), dict[int, Any]()
    while True:
        while not (handles and inbox.empty()):
            key, request = inbox.get()
            if request:
                handles[key] = pipeline.add_request(key, prompt(request), _settings(request, setup))
            elif key in handles:
                handles.pop(key).cancel()
        pipeline.step()
        for key, handle in list(handles.items()):
            reply = Reply(is_done=handle.get_status() != genai.GenerationStatus.RUNNING)
            while handle.can_read():
                for piece in handle.read().values():
                    reply.tokens += piece.generated_ids
                    reply.log_probs += piece.generated_log_probs
            if reply.is_done:
                del handles[key]
            if reply.tokens or reply.is_done:
                pickle.dump((key, reply), output)
        output.flush()


def _pipeline(setup: Setup, prompt: Callable[[Request], ov.Tensor]) -> genai.ContinuousBatchingPipeline:
    device = "GPU" if setup.may_use_gpu and _has_intel_gpu() else "CPU"
    scheduler = genai.SchedulerConfig()
    scheduler.enable_prefix_caching = True
    scheduler.num_kv_blocks = setup.cache_tokens // _BLOCK_TOKENS[device]
    scheduler.max_num_batched_tokens = config.COMPACT_STEP_TOKENS
    on_cpu: dict[str, object] = {
        "INFERENCE_NUM_THREADS": setup.threads,
        "ENABLE_CPU_PINNING": False,  # two processes would be pinned to the same cores
        **(_PRECISE if setup.is_precise else _QUICK),
    }
    pipeline = genai.ContinuousBatchingPipeline(
        setup.folder, scheduler, device, on_cpu if device == "CPU" else {}
    )
    with releasing_pages(max(setup.folder.glob("*.bin"), key=lambda file: file.stat().st_size)):
        first = Request([0], 1)  # the first pass copies the weights into the processor's layout
        handle = pipeline.add_request(_FIRST_KEY, prompt(first), _settings(first, setup))
        pipeline.step()
        handle.cancel()
    return pipeline


def _has_intel_gpu() -> bool:
    """OpenVINO also lists other makers' cards, which it is not written for."""
    core = ov.Core()
    has_gpu = any(name.startswith("GPU") for name in core.available_devices)
    return has_gpu and "Intel" in core.get_property("GPU", "FULL_DEVICE_NAME")


def _prompter(folder: Path) -> Callable[[Request], ov.Tensor]:
    """A model that sees pictures is given embeddings, and any other its tokens."""
    file = folder / "openvino_text_embeddings_model.xml"
    if not file.exists():
        return lambda request: ov.Tensor(np.array([request.tokens], np.int64))
    embed = ov.compile_model(file, "CPU", {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False})

    def embeddings(request: Request) -> ov.Tensor:
        tokens = np.array([request.tokens], np.int64)
        rows = embed(tokens.clip(min=0))[0]
        if request.pictured is not None:
            rows[tokens == PICTURED] = request.pictured
        return ov.Tensor(rows)

    return embeddings


def _settings(request: Request, setup: Setup) -> genai.GenerationConfig:
    settings = genai.GenerationConfig()
    settings.max_new_tokens, settings.logprobs = request.max_tokens, 1
    settings.eos_token_id, settings.stop_token_ids = min(setup.stops), set(setup.stops)
    if request.schema:
        settings.structured_output_config = genai.StructuredOutputConfig(
            json_schema=json.dumps(request.schema)
        )
    elif request.pattern:
        settings.structured_output_config = genai.StructuredOutputConfig(regex=request.pattern)
    return settings


def _listen(inbox: queue.SimpleQueue) -> None:
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)  # the parent has gone


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C drops one answer, and the model stays loaded
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the runtime prints must not land among the replies
    inbox: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    try:
        serve(inbox.get(), inbox, output)
    except Exception as error:
        pickle.dump((None, " ".join(str(error).split())[-200:]), output)
        output.flush()
    os._exit(1)  # a normal exit would wait for the input's lock


if __name__ == "__main__":
    main()
