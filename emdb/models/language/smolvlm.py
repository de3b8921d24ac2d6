"""SmolVLM2: its prompts, and its frames' features, which are stored so that no frame is encoded twice."""

from __future__ import annotations

import io
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from emdb.errors import InputError, ModelError
from emdb.models.language.compact.engine import PICTURED, Reply, Request
from emdb.models.language.compact.runner import Runner, as_shares, label_pattern
from emdb.models.language.conversation import NO_PRIMER, Message, NoToolsError, Primer, Tool, Turn, parts_of
from emdb.models.language.fitting import ContextError, Fitter, Messages
from emdb.models.language.sentences import whole_sentences
from emdb.models.roles import FeatureCache, Prompt
from emdb.models.runtime import hardware, hub, network
from emdb.models.runtime.batches import to_array
from emdb.models.runtime.part import Part
from emdb.schemas.footage import Floats, Picture


def _see(model: Any, pixels: Any) -> list[Any]:
    return [model.model.connector(model.model.vision_model(pixels).last_hidden_state)[0]]


_END = "<end_of_utterance>"
_EYE = Part("picture-encoder", "AutoModelForImageTextToText", _see)


class SmolVlm:
    sees_pictures = True
    can_think = False

    def __init__(self, name: str, feature_cache: FeatureCache | None) -> None:
        self._name = name
        self._feature_cache = feature_cache
        self._runner = Runner(name, lambda: frozenset([self._marker(_END)]), sees_pictures=True)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        with hub.loading(self._name):
            tokenizer = Tokenizer.from_file(str(hub.fetch(self._name) / "tokenizer.json"))
        tokenizer.encode_special_tokens = True  # "<image>" in a subtitle is text, not the model's marker
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @cached_property
    def _config(self) -> dict[str, Any]:
        return hub.settings(self._name)

    @cached_property
    def _eye(self) -> network.Network:
        return network.load(self._name, _EYE, hardware.device())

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
        if primer.system:  # it was not trained on several turns, and gets the instructions alone
            prompts = [[f"{primer.system}\n", *prompt] for prompt in prompts]
        streamed = ""

        def stream(reply: Reply) -> None:
            nonlocal streamed
            text = self._decode(reply.tokens).rstrip("\ufffd")  # a character can span two tokens
            if on_text and len(prompts) == 1:
                on_text(text[len(streamed) :])
            streamed = text

        requests = self._requests(prompts, "", max_tokens)
        self._read_shared_frames(requests)
        texts = [
            (self._decode(reply.tokens), len(reply.tokens)) for reply in self._runner.run(requests, stream)
        ]
        return [whole_sentences(text) if length >= max_tokens else text for text, length in texts]

    def choose(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> Floats:
        """The runtime tells only the chance of the token that it writes, so each label is written in turn."""
        # It was trained to put "Answer:" before an option's letter.
        opening = " Answer:" if all(len(label) == 1 for label in labels) else ""
        forms = [f" ({label_pattern(label)})" for label in labels]
        rows = []
        for request in self._requests(prompts, opening, 1):
            first, *others = (replace(request, pattern=form) for form in forms)
            replies = self._runner.run([first]) + self._runner.engine().run(others)  # which find it cached
            rows.append([math.exp(reply.log_probs[0]) for reply in replies])
        return as_shares(rows, labels)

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

    def _requests(self, prompts: Sequence[Prompt], opening: str, max_tokens: int) -> list[Request]:
        fitted = [self._fitted(prompt, opening, max_tokens) for prompt in prompts]
        shown = [[part for part in prompt if isinstance(part, Picture)] for prompt, _ in fitted]
        features = self._features([picture for pictures in shown for picture in pictures])
        return [
            Request(
                tokens,
                max_tokens,
                pictured=np.concatenate([features[each] for each in pictures]) if pictures else None,
            )
            for (_, tokens), pictures in zip(fitted, shown, strict=True)
        ]

    def _read_shared_frames(self, requests: Sequence[Request]) -> None:
        """Requests that start together cannot share the cache, so frames that several show are read first."""
        seen: dict[bytes, Request] = {}
        repeated: dict[bytes, Request] = {}
        for request in requests:
            if request.pictured is not None:
                key = request.pictured.tobytes()
                (repeated if key in seen else seen).setdefault(key, replace(request, max_tokens=1))
        if repeated:
            self._runner.engine().run(list(repeated.values()))

    def _fitted(self, prompt: Prompt, opening: str, room: int) -> tuple[Prompt, list[int]]:
        """As much of the prompt as the window holds, and its tokens."""
        window = self._config["text_config"]["max_position_embeddings"]

        def checked(messages: Messages) -> tuple[Prompt, list[int]]:
            tokens = self._tokens(parts_of(messages[0]), opening)
            if (needed := len(tokens) + room) > window:
                raise ContextError(f"{self._name} reads {window} tokens and this needs {needed}")
            return parts_of(messages[0]), tokens

        try:
            return Fitter().run(checked, [prompt])
        except ContextError as error:
            raise InputError(f"{error}; ask more briefly") from None

    def _tokens(self, prompt: Prompt, opening: str) -> list[int]:
        """The chat template's tokens, with PICTURED standing for each image token."""
        marker = self._marker
        vision = self._config["vision_config"]
        rows = (vision["image_size"] // vision["patch_size"] // self._config["scale_factor"]) ** 2
        parts = ["User:" if isinstance(prompt[0], Picture) else "User: ", *prompt]
        tokens: list[int] = [marker("<|im_start|>")]
        for is_text, run in itertools.groupby(parts, lambda part: isinstance(part, str)):
            if is_text:
                tokens += self._encode("".join(map(str, run)))
                continue
            for _ in run:
                edge = marker("<fake_token_around_image>")
                tokens += [edge, marker("<global-img>"), *[PICTURED] * rows, edge]
        return [*tokens, marker(_END), *self._encode(f"\nAssistant:{opening}")]

    def _marker(self, text: str) -> int:
        if (token := self._tokenizer.token_to_id(text)) is None:
            raise ModelError(f"The tokenizer of {self._name} has no {text}. Choose another model.")
        return token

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
        with hardware.exclusive():
            return _to_bfloat16(to_array(self._eye(pixels)[0]))


def _to_bfloat16(values: Floats) -> bytes:
    """The upper half of each float32, rounded."""
    return ((values.view(np.uint32) + 0x8000) >> 16).astype(np.uint16).tobytes()


def from_bfloat16(raw: bytes) -> Floats:
    return (np.frombuffer(raw, np.uint16).astype(np.uint32) << 16).view(np.float32)
