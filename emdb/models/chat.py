"""Any chat model that transformers can load, with or without eyes, through its own chat template."""

from __future__ import annotations

import io
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import (
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
    TextStreamer,
)

from emdb.config.models import CHAT_BATCH, CHAT_IMAGE_SIDE_PX
from emdb.errors import ModelError
from emdb.models import hub, runtime
from emdb.models.roles import Prompt
from emdb.models.sentences import whole_sentences
from emdb.schemas.footage import Floats, Picture


class ChatModel:
    def __init__(self, name: str) -> None:
        self._name = name
        self.sees_pictures = "vision_config" in hub.settings(name)
        reader = AutoProcessor if self.sees_pictures else AutoTokenizer
        self._processor: Any = reader.from_pretrained(hub.fetch(name), trust_remote_code=False)
        if not self._processor.chat_template:
            raise ModelError(f"{name} has no chat template. Choose an instruction-tuned model.")
        self._model = hub.load(
            AutoModelForImageTextToText if self.sees_pictures else AutoModelForCausalLM, name
        )
        self._tokenizer: Any = self._processor.tokenizer if self.sees_pictures else self._processor
        self._tokenizer.padding_side = "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        stops = np.ravel(self._model.generation_config.eos_token_id).tolist()
        self._stops = [token for token in {*stops, self._tokenizer.eos_token_id} if token is not None]
        markers = [token for token in self._tokenizer.get_added_vocab() if token.strip()[1:]]
        self._marker = re.compile("|".join(map(re.escape, markers)) or "(?!)")
        self._batches = runtime.Batcher(CHAT_BATCH)
        self._lock = threading.Lock()  # the tokenizer and the Qwen models keep state during a call

    def generate(
        self, prompts: Sequence[Prompt], max_tokens: int, on_text: Callable[[str], None] | None = None
    ) -> list[str]:
        def reply(batch: Sequence[Prompt]) -> list[str]:
            streamer = _Streamer(self._tokenizer, on_text) if on_text and len(prompts) == 1 else None
            inputs = self._inputs(batch, max_tokens)
            sequences = self._continue(inputs, max_tokens, streamer=streamer)
            return [self._text(tokens) for tokens in sequences[:, inputs["input_ids"].shape[1] :].tolist()]

        with self._lock:
            return [text for texts in self._batches.map(reply, prompts, self._shows) for text in texts]

    def choose(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> Floats:
        def score(batch: Sequence[Prompt]) -> torch.Tensor:
            output = self._continue(
                self._inputs(batch, 1), 1, output_logits=True, return_dict_in_generate=True
            )
            logits = output.logits[0].float()
            return torch.stack([logits[:, tokens].logsumexp(1) for tokens in openings], dim=1).softmax(1)

        with self._lock:
            openings = [self._openings(label) for label in labels]
            return runtime.to_rows(self._batches.map(score, prompts, self._shows)).reshape(-1, len(labels))

    def _openings(self, label: str) -> list[int]:
        """The first token of each way to write a label."""
        forms = [label, label.lower()] if label[1:] else [label]
        spelt = [
            self._tokenizer.encode(gap + form, add_special_tokens=False)
            for form in forms
            for gap in ("", " ")
        ]
        return sorted(
            {next(token for token in ids if self._tokenizer.decode(token).strip()) for ids in spelt}
        )

    def _shows(self, prompt: Prompt) -> bool:
        return self.sees_pictures and any(isinstance(part, Picture) for part in prompt)

    def _inputs(self, prompts: Sequence[Prompt], room_tokens: int) -> Any:
        texts = [
            self._processor.apply_chat_template(
                [{"role": "user", "content": self._content(prompt)}],
                add_generation_prompt=True,
                tokenize=False,
                enable_thinking=False,
            )
            for prompt in prompts
        ]
        extra = {}
        if self._shows(prompts[0]):
            pictures = [[part for part in prompt if isinstance(part, Picture)] for prompt in prompts]
            with ThreadPoolExecutor() as pool:
                images = list(pool.map(lambda own: [_decoded(picture) for picture in own], pictures))
            extra = {"images": images, "device": runtime.device()}
        inputs = self._processor(
            text=texts, padding=True, add_special_tokens=False, return_tensors="pt", **extra
        )
        needed = inputs["input_ids"].shape[1] + room_tokens
        window = getattr(self._model.config.get_text_config(), "max_position_embeddings", needed)
        if needed > window:
            raise ModelError(f"{self._name} reads {window} tokens and this needs {needed}. Ask more briefly.")
        return inputs.to(runtime.device())

    def _content(self, prompt: Prompt) -> str | list[dict[str, str]]:
        content: list[dict[str, str]] = []
        for is_text, run in groupby(prompt, lambda part: isinstance(part, str) or not self.sees_pictures):
            if is_text:
                text = "".join(part for part in run if isinstance(part, str))
                # "<|im_end|>" in a subtitle is text: a space inside keeps it from being the model's marker.
                plain = self._marker.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)
                content.append({"type": "text", "text": plain})
            else:
                content += [{"type": "image"} for _ in run]
        return content if self.sees_pictures else content[0]["text"]

    def _continue(self, inputs: Any, max_tokens: int, **options: Any) -> Any:
        return self._model.generate(
            **inputs,
            max_new_tokens=max_tokens,
            do_sample=False,
            use_cache=True,
            eos_token_id=self._stops,
            pad_token_id=self._tokenizer.pad_token_id,
            **options,
        )

    def _text(self, tokens: list[int]) -> str:
        text = self._tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return text if set(tokens) & set(self._stops) else whole_sentences(text)


class _Streamer(TextStreamer):
    def __init__(self, tokenizer: Any, on_text: Callable[[str], None]) -> None:
        super().__init__(tokenizer, skip_prompt=True, skip_special_tokens=True)
        self._on_text = on_text

    def on_finalized_text(self, text: str, stream_end: bool = False) -> None:
        if text:
            self._on_text(text)


def _decoded(picture: Picture) -> torch.Tensor:
    image = Image.open(io.BytesIO(picture.jpeg)).convert("RGB")
    image.thumbnail((CHAT_IMAGE_SIDE_PX, CHAT_IMAGE_SIDE_PX))
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)
