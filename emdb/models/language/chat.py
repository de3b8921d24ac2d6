"""Any chat model that transformers can load, with or without eyes, through its own chat template."""

from __future__ import annotations

import io
import re
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
    TextStreamer,
)

from emdb.config.models import CHAT_BATCH, CHAT_IMAGE_SIDE_PX, CHAT_THINKING_TOKENS
from emdb.models.language.calls import read_turn
from emdb.models.language.chat_format import in_words
from emdb.models.language.chat_template import ChatTemplate
from emdb.models.language.conversation import NO_PRIMER, Message, Primer, Tool, Turn
from emdb.models.language.fitting import ContextError, Fitter, Messages, pictures_in, thinned
from emdb.models.language.sentences import whole_sentences
from emdb.models.language.thoughts import without_thought
from emdb.models.roles import Prompt
from emdb.models.runtime import hub, tensors, usage
from emdb.models.runtime.batches import Batcher, for_device, to_rows
from emdb.schemas.footage import Floats, Picture

_STRUCTURE = re.compile(
    r"think|tool_call|\[ARGS\]|channel", re.I
)  # special tokens that mark a thought or call


class ChatModel:
    """Its weights load on first use, so that a Ray driver can ask what it is without holding them."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.sees_pictures = "vision_config" in hub.settings(name)
        self._auto_class: Any = AutoModelForImageTextToText if self.sees_pictures else AutoModelForCausalLM
        self._config = AutoConfig.from_pretrained(hub.fetch(name), trust_remote_code=False)
        self._window_tokens = getattr(self._config.get_text_config(), "max_position_embeddings", sys.maxsize)
        reader = AutoProcessor if self.sees_pictures else AutoTokenizer
        self._processor: Any = reader.from_pretrained(hub.fetch(name), trust_remote_code=False)
        self._template = ChatTemplate(name, self._processor, self.sees_pictures)
        self._tokenizer: Any = self._processor.tokenizer if self.sees_pictures else self._processor
        self._tokenizer.padding_side = "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._silent_tokens = {
            token
            for token, added in self._tokenizer.added_tokens_decoder.items()
            if added.special and not _STRUCTURE.search(added.content)
        }
        self._batches = Batcher(for_device(CHAT_BATCH))
        self._lock = threading.Lock()  # the tokenizer and the Qwen models keep state during a call

    @property
    def can_think(self) -> bool:
        return self._template.can_think

    @cached_property
    def _model(self) -> Any:
        with torch.inference_mode(False):
            return tensors.load_model(self._auto_class, self._name)

    @cached_property
    def _stops(self) -> list[int]:
        stops = np.ravel(self._model.generation_config.eos_token_id).tolist()
        return [token for token in {*stops, self._tokenizer.eos_token_id} if token is not None]

    def generate(
        self,
        prompts: Sequence[Prompt],
        max_tokens: int,
        on_text: Callable[[str], None] | None = None,
        *,
        think: bool = False,
        schema: Mapping[str, Any] | None = None,
        primer: Primer = NO_PRIMER,
    ) -> list[str]:
        on_text = on_text if len(prompts) == 1 else None

        def reply(batch: Sequence[Prompt]) -> list[str]:
            streamer = _Streamer(self._tokenizer, on_text) if on_text else None
            return self._write(self._inputs(batch, max_tokens, primer), max_tokens, streamer=streamer)

        def reply_after_thought(batch: Sequence[Prompt]) -> list[str]:
            inputs = self._inputs(batch, max_tokens, primer, think=True)
            room_tokens = self._window_tokens - inputs["input_ids"].shape[1]
            allowed_tokens = min(max_tokens + CHAT_THINKING_TOKENS, room_tokens)
            texts = self._write(inputs, allowed_tokens, self._template.thought_opening)
            if on_text and texts[0]:
                on_text(texts[0])
            # A thought that never ends leaves no reply.
            return [text or reply([prompt])[0] for prompt, text in zip(batch, texts, strict=True)]

        with self._lock:
            run = reply_after_thought if think and self.can_think else reply
            return [text for texts in self._batches.map(run, prompts, self._shows) for text in texts]

    def converse(
        self,
        system: str,
        messages: Sequence[Message],
        tools: Sequence[Tool],
        max_tokens: int,
        *,
        may_call: bool = True,
    ) -> Turn:
        offered = tools if may_call else ()

        def take_turn(conversations: Sequence[Messages]) -> Turn:
            inputs = self._fitted(conversations, max_tokens, system=system, tools=offered)
            [(text, has_ended)] = self._continuations(inputs, max_tokens)
            turn = read_turn(Turn(without_thought(text)), tools, messages)
            return Turn(turn.text if has_ended else whole_sentences(turn.text), turn.calls if offered else ())

        with self._lock:
            self._template.require_tools()
            return self._batches.map(take_turn, [messages])[0]

    def choose(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> Floats:
        def score(batch: Sequence[Prompt]) -> torch.Tensor:
            inputs = self._inputs(batch, 1)
            output = self._continue(inputs, 1, output_logits=True, return_dict_in_generate=True)
            usage.record(requests=len(batch), tokens=int(inputs["attention_mask"].sum()) + len(batch))
            logits = output.logits[0].float()
            return torch.stack([logits[:, tokens].logsumexp(1) for tokens in openings], dim=1).softmax(1)

        with self._lock:
            openings = [self._openings(label) for label in labels]
            return to_rows(self._batches.map(score, prompts, self._shows)).reshape(-1, len(labels))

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

    def _inputs(
        self, prompts: Sequence[Prompt], room_tokens: int, primer: Primer = NO_PRIMER, think: bool = False
    ) -> Any:
        return self._fitted(list(map(primer.before, prompts)), room_tokens, system=primer.system, think=think)

    def _fitted(self, conversations: Sequence[Messages], room_tokens: int, **layout: Any) -> Any:
        def checked(messages: Messages) -> Messages:
            self._encoded([messages], room_tokens, **layout)
            return messages

        if not self.sees_pictures:
            conversations = [thinned(messages, 0) for messages in conversations]
        try:
            return self._encoded(conversations, room_tokens, **layout)
        except ContextError:
            smaller = [Fitter().run(checked, messages) for messages in conversations]
            return self._encoded(smaller, room_tokens, **layout)

    def _encoded(self, conversations: Sequence[Messages], room_tokens: int, **layout: Any) -> Any:
        if not layout.get("tools"):
            conversations = [in_words(messages) for messages in conversations]
        texts = [self._template.render(messages, **layout) for messages in conversations]
        pictures = [pictures_in(messages) for messages in conversations]
        extra = {}
        if pictures[0]:
            with ThreadPoolExecutor() as pool:
                images = list(pool.map(lambda own: [_decoded(picture) for picture in own], pictures))
            extra = {"images": images, "device": tensors.device()}
        inputs = self._processor(
            text=texts, padding=True, add_special_tokens=False, return_tensors="pt", **extra
        )
        needed_tokens = inputs["input_ids"].shape[1] + room_tokens
        if needed_tokens > self._window_tokens:
            raise ContextError(
                f"{self._name} reads {self._window_tokens} tokens and this needs {needed_tokens}. "
                "Ask more briefly."
            )
        return inputs.to(tensors.device())

    def _write(self, inputs: Any, max_tokens: int, opening: str = "", **options: Any) -> list[str]:
        replies = []
        for written, has_ended in self._continuations(inputs, max_tokens, **options):
            text = without_thought(opening + written)
            replies.append(text if has_ended else whole_sentences(text))
        return replies

    def _continuations(self, inputs: Any, max_tokens: int, **options: Any) -> list[tuple[str, bool]]:
        """What the model writes after each prompt, and whether it ended by itself."""
        rows = self._continue(inputs, max_tokens, **options)[:, inputs["input_ids"].shape[1] :].tolist()
        continuations, spent_tokens = [], int(inputs["attention_mask"].sum())
        for row in rows:
            tokens = list(takewhile(lambda token: token not in self._stops, row))
            has_ended = len(tokens) < len(row)
            spent_tokens += len(tokens) + has_ended
            text = self._tokenizer.decode([token for token in tokens if token not in self._silent_tokens])
            continuations.append((text, has_ended))
        usage.record(requests=len(rows), tokens=spent_tokens)
        return continuations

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
