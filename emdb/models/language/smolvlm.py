"""SmolVLM2, arranged so that a CPU never encodes a frame or reads a prompt's prefix twice."""

from __future__ import annotations

import io
import itertools
import threading
from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image
from scipy.special import logsumexp, softmax
from tokenizers import Tokenizer

from emdb.errors import InputError
from emdb.models.language import smolvlm_parts
from emdb.models.language.contexts import Context, Decoder, Replies
from emdb.models.language.conversation import NO_PRIMER, Message, NoToolsError, Primer, Tool, Turn, parts_of
from emdb.models.language.fitting import ContextError, Fitter, Messages
from emdb.models.language.sentences import whole_sentences
from emdb.models.roles import FeatureCache, Prompt
from emdb.models.runtime import hardware, hub, network, usage
from emdb.models.runtime.batches import to_array
from emdb.schemas.footage import Floats, Picture

_PROMPTS_AT_ONCE = 8
_CONTEXTS_KEPT = 4


class SmolVlm:
    sees_pictures = True
    can_think = False

    def __init__(self, name: str, feature_cache: FeatureCache | None) -> None:
        self._name = name
        self._feature_cache = feature_cache
        self._recent: deque[Context] = deque(maxlen=_CONTEXTS_KEPT)
        self._lock = threading.Lock()

    @cached_property
    def _config(self) -> dict[str, Any]:
        return hub.settings(self._name)

    @cached_property
    def _eye(self) -> network.Network:
        return network.load(self._name, smolvlm_parts.EYE, hardware.device())

    @cached_property
    def _decoder(self) -> Decoder:
        decoder = network.load(self._name, smolvlm_parts.DECODER, hardware.device())
        return Decoder(decoder, self._config["text_config"]["hidden_size"])

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        with hub.loading(self._name):
            tokenizer = Tokenizer.from_file(str(hub.fetch(self._name) / "tokenizer.json"))
        tokenizer.encode_special_tokens = True  # "<image>" in a subtitle is text, not the model's marker
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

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
        replies = []
        if primer.system:  # it was not trained on several turns, and gets the instructions alone
            prompts = [[f"{primer.system}\n", *prompt] for prompt in prompts]
        for start in range(0, len(prompts), _PROMPTS_AT_ONCE):
            with self._lock, hardware.exclusive():
                replies += self._reply(prompts[start : start + _PROMPTS_AT_ONCE], max_tokens, on_text)
        return replies

    def choose(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> Floats:
        # It was trained to put "Answer:" before an option's letter.
        opening = " Answer:" if all(len(label) == 1 for label in labels) else ""
        spellings = [
            sorted({self._encode(f" {form}")[0] for form in (label, label.lower() if label[1:] else label)})
            for label in labels
        ]
        rows = []
        for start in range(0, len(prompts), _PROMPTS_AT_ONCE):
            with self._lock, hardware.exclusive():
                _, logits = self._read(prompts[start : start + _PROMPTS_AT_ONCE], opening, room=0)
            rows.append(np.stack([logsumexp(logits[:, ids], axis=1) for ids in spellings], axis=1))
        return softmax(np.concatenate(rows), axis=1)

    def converse(
        self,
        system: str,
        messages: Sequence[Message],
        tools: Sequence[Tool],
        max_tokens: int,
        *,
        may_call: bool = True,
    ) -> Turn:
        raise NoToolsError(f"{self._name} has no tool calls. Choose a larger model.")

    def _reply(
        self, prompts: Sequence[Prompt], max_tokens: int, on_text: Callable[[str], None] | None
    ) -> list[str]:
        contexts, logits = self._read(prompts, "", room=max_tokens)
        growing = Replies(self._decoder, contexts, max_tokens)
        stop = self._tokenizer.token_to_id("<end_of_utterance>")
        replies: list[list[int]] = [[] for _ in prompts]
        running = list(range(len(prompts)))
        streamed = ""
        for step in range(max_tokens):
            if step:
                logits = growing.add({index: replies[index][-1] for index in running})
            picks = zip(running, logits.argmax(1).tolist(), strict=True)
            running = []
            for index, token in picks:
                if token != stop:
                    replies[index].append(token)
                    running.append(index)
            if not running:
                break
            if on_text:
                text = self._decode(replies[0]).rstrip("\ufffd")  # a character can span two tokens
                on_text(text[len(streamed) :])
                streamed = text
        usage.record(requests=0, tokens=sum(map(len, replies)))
        texts = [self._decode(reply) for reply in replies]
        return [whole_sentences(text) if index in running else text for index, text in enumerate(texts)]

    def _read(self, prompts: Sequence[Prompt], opening: str, room: int) -> tuple[list[Context], Floats]:
        """Read what the prompts share once, from the best recent context on, then each one's rest."""
        fitted = [self._fitted(prompt, opening, room) for prompt in prompts]
        prompts, sequences = [prompt for prompt, _ in fitted], [tokens for _, tokens in fitted]
        usage.record(requests=len(prompts), tokens=sum(map(len, sequences)))
        shared = sequences[0][: _common_length([sequence[:-1] for sequence in sequences])]
        recent = (prefix.first(_common_length([shared, prefix.tokens])) for prefix in self._recent)
        start = max(recent, key=lambda prefix: len(prefix.tokens), default=self._blank())
        features = self._features(
            [part for prompt in prompts for part in prompt if isinstance(part, Picture)]
        )
        if len(prompts) > 1 and len(start.tokens) < len(shared):
            start, _ = self._decoder.read(start, shared[len(start.tokens) :], features)
        read = [self._decoder.read(start, sequence[len(start.tokens) :], features) for sequence in sequences]
        self._recent.append(read[0][0])
        return [context for context, _ in read], np.stack([logits for _, logits in read])

    def _blank(self) -> Context:
        text = self._config["text_config"]
        shape = (2 * text["num_hidden_layers"], text["num_key_value_heads"], 0, text["head_dim"])
        return Context([], np.zeros(shape, np.float32))

    def _fitted(self, prompt: Prompt, opening: str, room: int) -> tuple[Prompt, list[Hashable]]:
        """As much of the prompt as the window holds, and its tokens."""
        window = self._config["text_config"]["max_position_embeddings"]

        def checked(messages: Messages) -> tuple[Prompt, list[Hashable]]:
            tokens = self._tokens(parts_of(messages[0]), opening)
            if (needed := len(tokens) + room) > window:
                raise ContextError(f"{self._name} reads {window} tokens and this needs {needed}")
            return parts_of(messages[0]), tokens

        try:
            return Fitter().run(checked, [prompt])
        except ContextError as error:
            raise InputError(f"{error}; ask more briefly") from None

    def _tokens(self, prompt: Prompt, opening: str) -> list[Hashable]:
        """The chat template's tokens, with (picture, row) standing for each image token."""
        marker = self._tokenizer.token_to_id
        vision = self._config["vision_config"]
        rows = (vision["image_size"] // vision["patch_size"] // self._config["scale_factor"]) ** 2
        parts = ["User:" if isinstance(prompt[0], Picture) else "User: ", *prompt]
        tokens: list[Hashable] = [marker("<|im_start|>")]
        for is_text, run in itertools.groupby(parts, lambda part: isinstance(part, str)):
            if is_text:
                tokens += self._encode("".join(map(str, run)))
                continue
            for picture in run:
                edge = marker("<fake_token_around_image>")
                tokens += [edge, marker("<global-img>"), *((picture, row) for row in range(rows)), edge]
        return [*tokens, marker("<end_of_utterance>"), *self._encode(f"\nAssistant:{opening}")]

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def _decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens, skip_special_tokens=True).strip()

    def _features(self, pictures: Sequence[Picture]) -> dict[Picture, Floats]:
        """Each picture's image tokens. Fresh ones pass through the stored form too, so both agree."""
        wanted = list(dict.fromkeys(pictures))
        cache = self._feature_cache
        stored = cache.load_features(self._name, wanted) if cache and wanted else {}
        fresh = {picture: self._see(picture) for picture in wanted if picture not in stored}
        if cache and fresh:
            cache.save_features(self._name, fresh)
        width = self._config["text_config"]["hidden_size"]
        return {picture: from_bfloat16(raw).reshape(-1, width) for picture, raw in (stored | fresh).items()}

    def _see(self, picture: Picture) -> bytes:
        size = (self._config["vision_config"]["image_size"],) * 2
        image = Image.open(io.BytesIO(picture.jpeg)).convert("RGB").resize(size, Image.Resampling.LANCZOS)
        pixels = np.ascontiguousarray(np.asarray(image, np.float32).transpose(2, 0, 1)[None] / 127.5 - 1)
        return _to_bfloat16(to_array(self._eye(pixels)[0]))


def _to_bfloat16(values: Floats) -> bytes:
    """The upper half of each float32, rounded."""
    return ((values.view(np.uint32) + 0x8000) >> 16).astype(np.uint16).tobytes()


def from_bfloat16(raw: bytes) -> Floats:
    return (np.frombuffer(raw, np.uint16).astype(np.uint32) << 16).view(np.float32)


def _common_length(sequences: Sequence[Sequence[Hashable]]) -> int:
    columns = zip(*sequences, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda column: len(set(column)) == 1, columns))
