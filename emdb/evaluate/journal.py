"""Answers so far, a line each, so that an interrupted run resumes."""

import contextlib
import hashlib
import json
from dataclasses import asdict
from pathlib import Path

from emdb.errors import StoreError
from emdb.evaluate.items import Outcome, Prompt
from emdb.schemas.results import Video


class Journal:
    """Holds digests and numbers only, so `forget` and `compact` need not know of it."""

    def __init__(self, folder: Path, setup: str) -> None:
        """`setup` describes the settings, models and version; an answer is reused only if they match."""
        self._path = folder / "eval-journal.jsonl"
        self._setup = setup
        self._outcomes: dict[str, Outcome] = {}
        if self._path.exists():
            for line in self._path.read_bytes().splitlines():
                with contextlib.suppress(ValueError, TypeError):  # a line that a crash cut short
                    key, fields = json.loads(line)
                    self._outcomes[key] = Outcome(**fields)

    def earlier(self, video: Video, prompt: Prompt) -> Outcome | None:
        """What a run before this one answered."""
        return self._outcomes.get(self._key(video, prompt))

    def add(self, video: Video, prompt: Prompt, outcome: Outcome) -> None:
        try:
            with self._path.open("a", encoding="ascii") as file:
                # The newline goes first, in case a crash left the last line incomplete.
                file.write("\n" + json.dumps([self._key(video, prompt), asdict(outcome)]))
        except OSError as error:
            raise StoreError(f"cannot write {self._path}: {error.strerror}") from error

    def _key(self, video: Video, prompt: Prompt) -> str:
        described = [self._setup, video.content_hash, sorted(video.stages), asdict(prompt)]
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()
