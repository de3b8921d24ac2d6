"""The language model's replies, each stored under its prompt, so that nothing is asked twice."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from emdb.models.language.conversation import Primer, Prompt
from emdb.query.findings import Span
from emdb.query.library import Library
from emdb.query.options import YES_NO
from emdb.schemas.extracted import Extracted

Asked = Sequence[tuple[str, Span]]  # prompts, each with the footage that it tells of


class NotStored(Exception):
    """A model would have to run, and only stored work was asked for."""


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Replies:
    """Those that one video needs. They are stored with it, and go when it is forgotten."""

    library: Library
    content_hash: str
    stored_only: bool

    def to(self, asked: Asked, primer: Primer, schema: Mapping[str, Any], max_tokens: int) -> list[str]:
        def write(prompts: Sequence[Prompt]) -> list[str]:
            return self.library.models.answerer.generate(prompts, max_tokens, schema=schema, primer=primer)

        return self._stored(asked, digest(primer.system, primer.examples, schema, max_tokens), write)

    def chances_of_yes(self, asked: Asked) -> list[float]:
        def choose(prompts: Sequence[Prompt]) -> list[str]:
            return [str(float(yes)) for yes, _ in self.library.models.answerer.choose(prompts, YES_NO)]

        return list(map(float, self._stored(asked, digest(YES_NO), choose)))

    def _stored(self, asked: Asked, method: str, run: Callable[[Sequence[Prompt]], list[str]]) -> list[str]:
        """The prompts that are new go in one batch."""
        derived, model = self.library.store.derived, self.library.models.name("answerer")
        keys = [digest(model, method, prompt) for prompt, _ in asked]
        stored = derived.extracted(keys) if keys else []
        known = {entry.key: entry.content for entry in stored}  # another video's will do
        own = {entry.key for entry in stored if entry.content_hash == self.content_hash}
        if new := {key: [prompt] for key, (prompt, _) in zip(keys, asked, strict=True) if key not in known}:
            if self.stored_only:
                raise NotStored
            known |= zip(new, run(list(new.values())), strict=True)
        if not (self.stored_only or own.issuperset(keys)):
            derived.save_extracted(
                Extracted(self.content_hash, key, *span, known[key])
                for key, (_, span) in zip(keys, asked, strict=True)
            )
        return [known[key] for key in keys]


def json_array(reply: str) -> list[Any] | None:
    """The array in a reply, which a server's model may put in a code fence. None if there is no whole one."""
    try:
        return json.JSONDecoder().raw_decode(reply, reply.index("["))[0]
    except (ValueError, RecursionError):
        return None
