"""A model's tokenizer and chat template, without the seconds and the memory that transformers takes."""

from __future__ import annotations

import json
import re
from typing import Any, NoReturn

from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from emdb.models.runtime import hub

_TRAINING_MARK = re.compile(r"\{%-?\s*(?:end)?generation\s*-?%\}")  # transformers' own tag


class Vocabulary:
    """Has the methods of a transformers tokenizer that `ChatTemplate` calls."""

    def __init__(self, name: str) -> None:
        folder, settings = hub.fetch(name), hub.settings(name, "tokenizer_config.json")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        file = folder / "chat_template.jinja"
        self.chat_template = file.read_text("utf-8") if file.exists() else settings.get("chat_template")
        self._markers = {key: settings[key] for key in ("bos_token", "eos_token") if settings.get(key)}
        stops = hub.settings(name, "generation_config.json").get("eos_token_id", [])
        own_stop = self._tokenizer.token_to_id(str(self._markers.get("eos_token")))
        stops = [*(stops if isinstance(stops, list) else [stops]), own_stop]
        self.stops = frozenset(int(stop) for stop in stops if stop is not None)
        environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        environment.filters["tojson"] = lambda value, **options: json.dumps(
            value, ensure_ascii=False, **options
        )
        # With today's date in the prompt, the same question could get another answer tomorrow.
        environment.globals |= {"strftime_now": lambda _: "unknown", "raise_exception": _refuse}
        self._template = environment.from_string(_TRAINING_MARK.sub("", self.chat_template or ""))

    def get_added_vocab(self) -> list[str]:
        return [token.content for token in self._tokenizer.get_added_tokens_decoder().values()]

    def apply_chat_template(self, messages: Any, **options: Any) -> str:
        return self._template.render(messages=messages, **self._markers, **options)

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode([token for token in tokens if token not in self.stops], False)


def _refuse(message: str) -> NoReturn:
    raise ValueError(message)
