"""Grounding DINO, a detector that looks for whatever it is told to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

import torch
from tokenizers import Tokenizer
from transformers import AutoModelForZeroShotObjectDetection

from emdb.config.models import DETECT_BATCH, GROUNDING_MIN_SCORE, USUAL_LABELS
from emdb.models.runtime import hub, tensors
from emdb.models.runtime.batches import Batcher, for_device
from emdb.models.vision.boxes import candidates, detections, detector_size, distinct_objects
from emdb.models.vision.pixels import Preprocessor, shape_of
from emdb.schemas.footage import Pixels
from emdb.schemas.results import Detection

Phrases = dict[str, list[int]]  # each label's tokens


class GroundingDino:
    labels = USUAL_LABELS

    def __init__(self, name: str) -> None:
        self._model = tensors.load_model(AutoModelForZeroShotObjectDetection, name, dtype=torch.float32)
        self._tokenizer = Tokenizer.from_file(str(hub.fetch(name) / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._preprocess = Preprocessor.of(name)
        self._batches = Batcher(for_device(DETECT_BATCH))

    def detect(self, images: Sequence[Pixels], labels: Sequence[str] = ()) -> list[list[Detection]]:
        found: list[list[Detection]] = [[] for _ in images]
        for phrases in self._captions(labels or USUAL_LABELS):
            rows = candidates(self._batches.map(partial(self._detect, phrases), images, shape_of))
            for own, queries in zip(found, rows, strict=True):
                own += detections(queries, list(phrases), GROUNDING_MIN_SCORE)
        return list(map(distinct_objects, found))

    def _captions(self, labels: Sequence[str]) -> Iterator[Phrases]:
        """The labels, in as few groups as fit the model's text length."""
        room = self._model.config.max_text_len - 2  # less [CLS] and [SEP]
        phrases: Phrases = {}
        for label in dict.fromkeys(labels):
            words = re.sub(r"[.?]", " ", label.lower())  # the model ends a phrase at either mark
            if not (tokens := self._tokenizer.encode(words, add_special_tokens=False).ids[: room - 1]):
                continue
            if sum(len(phrase) + 1 for phrase in (*phrases.values(), tokens)) > room:
                yield phrases
                phrases = {}
            phrases[label] = tokens
        if phrases:
            yield phrases

    def _detect(self, phrases: Phrases, images: Sequence[Pixels]) -> Sequence[torch.Tensor]:
        first, stop, last = (self._tokenizer.token_to_id(mark) for mark in ("[CLS]", ".", "[SEP]"))
        caption, spans = [first], []
        for tokens in phrases.values():
            spans.append(slice(len(caption), len(caption) + len(tokens)))
            caption += [*tokens, stop]
        input_ids = torch.tensor([[*caption, last]] * len(images), device=tensors.device())
        pixels = torch.as_tensor(self._preprocess(images, detector_size(images[0])), device=tensors.device())
        with tensors.mixed_precision():
            output = self._model(pixel_values=pixels, input_ids=input_ids)
        # Scoring by span names a box with exactly one label; the library's decoding can run two together.
        scores = torch.stack([output.logits[..., span].amax(-1) for span in spans], dim=-1)
        return scores.float().sigmoid(), output.pred_boxes
