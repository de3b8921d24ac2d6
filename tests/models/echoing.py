"""Fake models that say which process ran them. Importable by name, so that a Ray worker can unpickle them."""

import os
import signal

from emdb.errors import ModelError
from emdb.models.runtime import usage
from tests.fakes import FakeModels


class Echo:
    sees_pictures = True

    def __init__(self, role, notes):
        self._role, self._notes = role, notes

    def generate(self, prompts, max_tokens):
        texts, died = [prompt[0] for prompt in prompts], self._notes / "died"
        if "refuse" in texts:
            raise ModelError("no weights")
        if "always die" in texts or ("die once" in texts and not died.exists()):
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        usage.record(requests=len(prompts), tokens=max_tokens * len(prompts))
        return [f"{self._role}/{text}/{os.getpid()}" for text in texts]


class EchoingModels(FakeModels):
    def __init__(self, notes, choices=None):
        super().__init__(choices)
        self._notes = notes

    def __reduce__(self):
        return EchoingModels, (self._notes,)

    narrator = property(lambda self: Echo("narrator", self._notes))
