"""Fake models that make trouble on Ray workers. Importable by name, so that a worker can unpickle them."""

import os
import signal

from emdb.errors import ModelError
from tests.fakes import FakeEmbedder, FakeModels, colour_of


class TroubledEmbedder(FakeEmbedder):
    """Dies once on a long blue scene and always on a magenta one; has no weights for orange."""

    def __init__(self, calls, notes):
        super().__init__("embedder", calls)
        self._notes = notes

    def embed_images(self, images):
        import ray

        (self._notes / f"node-{ray.get_runtime_context().get_node_id()}").touch()
        colours = {colour_of(image) for image in images}
        if colours == {"orange"}:
            raise ModelError("no weights for orange")
        died = self._notes / "died-on-blue"
        if colours == {"magenta"} or ("blue" in colours and "red" not in colours and not died.exists()):
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().embed_images(images)


class TroubledModels(FakeModels):
    def __init__(self, notes):
        super().__init__()
        self._notes = notes

    def __reduce__(self):
        return TroubledModels, (self._notes,)

    @property
    def embedder(self):
        return TroubledEmbedder(self.calls, self._notes)
