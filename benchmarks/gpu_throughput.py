"""Throughput of the picture stages and of batched narration, as a share of the bare model's.

    python -m benchmarks.gpu_throughput [ROW...] [--frames N] [--repeats N]

The models are the `gpu` profile's architectures with random weights, and DETR. "Bare" replays the model
calls that a whole chunk needs, on inputs that are already on the device. "Adapter" starts from decoded
frames and ends with values on the host. "Stage" adds the stage's own work, such as encoding JPEGs.
Decoding and the gate run on another thread during ingest, and are not counted.
"""

import argparse
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
import transformers
from PIL import Image
from torchvision.models.optical_flow import raft_large

from benchmarks import random_models
from emdb.config.budget import ROOMY
from emdb.config.ingest import CHUNK_S
from emdb.config.memory import NARRATIVE_TOKENS
from emdb.config.models import CHAT_BATCH, USUAL_LABELS
from emdb.ingest.stages.change import ChangeStage
from emdb.ingest.stages.frames import FramesStage
from emdb.ingest.stages.gate import gate
from emdb.ingest.stages.objects import ObjectsStage
from emdb.media.pictures.images import encode_jpeg
from emdb.models import backends
from emdb.models.runtime import hardware
from emdb.models.runtime.batches import for_device
from emdb.models.vision import grounding
from emdb.models.vision.detr import Detr
from emdb.models.vision.raft import RaftFlow
from emdb.schemas.footage import Frame, Picture

TARGET_SHARE = 0.8
FRAME_PX = (640, 360)
FRAMES_A_MEMORY = ROOMY.frames_at_once


def synthetic_samples(count):
    """Smooth, grainy frames that all differ, so that none is skipped as a repeat."""
    random = np.random.default_rng(0)
    frames = []
    for second in range(count):
        layout = Image.fromarray(random.integers(8, 248, (9, 16, 3), np.uint8)).resize(FRAME_PX)
        grain = random.integers(-4, 5, (*FRAME_PX[::-1], 1))
        frames.append(Frame(float(second), (np.asarray(layout) + grain).clip(0, 255).astype(np.uint8)))
    return list(gate(frames))


def record_calls(owner, method, work):
    """Record the calls that `work` makes to a model's method, and return a function that repeats them."""
    original, calls = getattr(owner, method), []

    def record(*args, **kwargs):
        calls.append((args, kwargs, torch.is_autocast_enabled("cuda")))
        return original(*args, **kwargs)

    setattr(owner, method, record)
    work()
    setattr(owner, method, original)

    def replay():
        for args, kwargs, mixed in calls:
            with torch.inference_mode(), torch.autocast("cuda", torch.float16, enabled=mixed):
                original(*args, **kwargs)

    return replay


def stage_runner(stage_class, samples, **roles):
    def run():
        stage = stage_class(SimpleNamespace(name=str, **roles), None)
        for sample in samples:
            stage.feed(sample)
        return stage.flush(len(samples))

    return run


def frames(folder, samples):
    embedder = backends.BUILDERS["embedder"](random_models.siglip(folder))

    def adapter():
        embedder.embed_images([sample.pixels for sample in samples])

    stage = stage_runner(FramesStage, samples, embedder=embedder)
    return len(samples), record_calls(embedder._image_tower.model, "forward", adapter), adapter, stage


def change(folder, samples):
    appearance, flow = backends.BUILDERS["appearance"](random_models.dinov2(folder)), RaftFlow(raft_large())
    images = [sample.pixels for sample in samples]

    def adapter():
        appearance.describe(images)
        flow.measure(list(pairwise(images)))

    parts = [record_calls(model, "forward", adapter) for model in (appearance._network.model, flow._model)]
    stage = stage_runner(ChangeStage, samples, appearance=appearance, flow=flow)
    return len(samples), lambda: [part() for part in parts], adapter, stage


def objects(name, samples):
    detector = backends.BUILDERS["detector"](name)
    stage = stage_runner(ObjectsStage, samples, detector=detector)
    images = [samples[int(row["time_s"])].pixels for row in stage()]

    def adapter():
        detector.detect(images)

    model = detector._network.model if isinstance(detector, Detr) else detector._model
    return len(images), record_calls(model, "forward", adapter), adapter, stage


def objects_grounding_dino(folder, samples):
    # With random weights all 900 queries reach the threshold; with real ones only a few do.
    grounding.GROUNDING_MIN_SCORE = 1.1
    return objects(random_models.grounding_dino(folder, USUAL_LABELS), samples)


def objects_detr(folder, samples):
    return objects(random_models.detr(folder), samples)


def narration(folder, samples):
    narrator = backends.language_model(random_models.qwen3_vl_4b(folder), None)
    pictures = [Picture("", sample.time_s, encode_jpeg(sample.pixels)) for sample in samples]
    starts = range(0, len(pictures), FRAMES_A_MEMORY)[: for_device(CHAT_BATCH)]
    prompts = [[*pictures[start : start + FRAMES_A_MEMORY], "Describe what happens."] for start in starts]

    def adapter():
        narrator.generate(prompts, NARRATIVE_TOKENS)

    return len(prompts), record_calls(narrator._model, "generate", adapter), adapter, adapter


ROWS = {row.__name__: row for row in (frames, change, objects_grounding_dino, objects_detr, narration)}


def median_seconds(workloads, repeats):
    """The workloads alternate, so that a drift in the machine's speed affects all alike."""
    times_s = {work: [] for work in workloads}
    for _ in range(1 + repeats):
        for work, own in times_s.items():
            started = time.perf_counter()
            work()
            torch.accelerator.synchronize()
            own.append(time.perf_counter() - started)
    return [statistics.median(times_s[work][1:]) for work in workloads]  # the first run warms up


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--frames", type=int, default=CHUNK_S)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--device", choices=["cuda", "mps"], default="cuda")
    options = parser.parse_args()
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    card = hardware.placement(options.device)
    hardware.use(options.device)
    print(f"{card.description}, torch {torch.__version__}, transformers {transformers.__version__}\n")
    print(
        f"| row | bare, items/s | adapter | stage | stage, items/s | {TARGET_SHARE:.0%} met |\n{'|---' * 6}|"
    )
    samples = synthetic_samples(options.frames)
    for name in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            items, *workloads = ROWS[name](Path(folder), samples)
            bare_s, adapter_s, stage_s = median_seconds(workloads, options.repeats)
        met = "yes" if bare_s / stage_s >= TARGET_SHARE else "no"
        shares = f"{bare_s / adapter_s:.0%} | {bare_s / stage_s:.0%}"
        print(f"| {name} | {items / bare_s:.1f} | {shares} | {items / stage_s:.1f} | {met} |", flush=True)


if __name__ == "__main__":
    main()
