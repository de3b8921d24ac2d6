"""Each network as a CPU runs it, against torch: speed, and agreement with float32.

    python benchmarks/runtimes.py VIDEO [--frames 8]

The two take turns on the same frames, in float32 whatever the processor has.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from emdb.config.profiles import Choices
from emdb.media.pictures.closeup import closeups
from emdb.media.pictures.images import decode_jpeg
from emdb.models.language.smolvlm import from_bfloat16
from emdb.models.registry import Models
from emdb.models.runtime import network, tensors
from emdb.schemas.footage import Picture

TEXTS = ["a man on a bicycle", "The forms are due in April.", "¿Cuándo empieza la reunión?", "a red kite"]


def workloads(pictures):
    images = [decode_jpeg(picture.jpeg) for picture in pictures]
    return {
        "SigLIP2, a frame": (images, lambda models, image: models.embedder.embed_images([image])),
        "SigLIP2, a query": (TEXTS, lambda models, text: models.embedder.embed_texts([text])),
        "DINOv2, a frame": (images, lambda models, image: models.appearance.describe([image])),
        "MiniLM, a line": (TEXTS, lambda models, text: models.text_embedder.embed([text])),
        "SmolVLM2, a frame": (
            pictures,
            lambda models, picture: from_bfloat16(models.narrator._see(picture)),
        ),
    }


def in_torch(work, models, item):
    with (
        patch.object(network, "load", tensors.TorchNetwork),
        patch.object(tensors, "dtype", lambda *_: torch.float32),
    ):
        return work(models, item)


def timed(work, *arguments):
    started_s = time.process_time()
    return np.ravel(work(*arguments)).astype(np.float32), time.process_time() - started_s


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=8)
    args = parser.parse_args()
    pictures = [Picture("", *closeup) for closeup in closeups(args.video, range(10, 60 * args.frames, 60))]
    ours, exact = Models(Choices("cpu", device="cpu")), Models(Choices("cpu", device="cpu"))
    print("| | torch, CPU-ms | emdb | of torch | least cosine |\n|---|---|---|---|---|")
    for name, (items, work) in workloads(pictures).items():
        rows = []
        for item in [items[0], *items]:  # the first loads the models
            (row, ours_s), (truth, exact_s) = timed(work, ours, item), timed(in_torch, work, exact, item)
            rows.append((exact_s, ours_s, row @ truth / np.linalg.norm(row) / np.linalg.norm(truth)))
        exact_s, ours_s, _ = np.median(rows[1:], axis=0)
        least = min(cosine for *_, cosine in rows)
        print(
            f"| {name} | {1000 * exact_s:.0f} | {1000 * ours_s:.0f} | {ours_s / exact_s:.2f} | {least:.4f} |"
        )


if __name__ == "__main__":
    main()
