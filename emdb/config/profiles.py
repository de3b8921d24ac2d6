"""The model that each profile gives each role, and the user's choices over them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from emdb.config import models
from emdb.config.budget import LAPTOP, ROOMY
from emdb.errors import InputError

SETTINGS_FILE = "emdb.toml"
RESEMBLYZER = "resemblyzer"
NO_MODEL = "none"  # switches off one of OPTIONAL_ROLES
OPTIONAL_ROLES = ("second_transcriber", "speaker_embedder")

_SMOLVLM = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
_SMOLLM = "HuggingFaceTB/SmolLM3-3B"
_QWEN3_VL = "Qwen/Qwen3-VL-4B-Instruct"
_QWEN25_VL = "Qwen/Qwen2.5-VL-7B-Instruct"
_CPU = {
    "embedder": "google/siglip2-base-patch16-224",
    "appearance": "facebook/dinov2-small",
    "flow": "dis",
    "detector": "facebook/detr-resnet-50",
    "transcriber": "openai/whisper-base",
    "second_transcriber": "openai/whisper-small",
    "speaker_embedder": RESEMBLYZER,
    "text_reader": "rapidocr",
    "text_embedder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "reranker": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "narrator": _SMOLVLM,
    "reasoner": _SMOLLM,
    "answerer": _SMOLLM,
}
_GPU = _CPU | {
    "flow": "raft_large",
    "detector": "IDEA-Research/grounding-dino-base",
    "transcriber": "openai/whisper-large-v3-turbo",
    "second_transcriber": "",
    "narrator": _QWEN3_VL,
    "reasoner": _QWEN3_VL,
    "answerer": _QWEN3_VL,
}
_PAPER = _GPU | {
    "embedder": "open_clip:ViT-bigG-14/laion2b_s39b_b160k",
    "appearance": "facebook/dinov2-base",
    "transcriber": "",
    "speaker_embedder": "",
    "text_reader": "",
    "narrator": _QWEN25_VL,  # stands in for Tarsier2-7B, which transformers cannot load
    "reasoner": "Qwen/Qwen3-8B",
    "answerer": _QWEN25_VL,
}
PROFILES = {"cpu": _CPU, "gpu": _GPU, "paper": _PAPER}
BUDGETS = {"cpu": LAPTOP, "gpu": ROOMY, "paper": ROOMY}  # a model on a server has ROOMY
ROLES = tuple(_CPU)
DEVICES = ("auto", "cpu", "cuda", "mps")
LANGUAGE_ROLES = ("narrator", "reasoner", "answerer")

# A later upload under the same name would change the answers, and give vectors unlike those stored.
REVISIONS = {
    _CPU["embedder"]: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    _CPU["appearance"]: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    _CPU["detector"]: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    _CPU["transcriber"]: "e37978b90ca9030d5170a5c07aadb050351a65bb",
    _CPU["second_transcriber"]: "973afd24965f72e36ca33b3055d56a652f456b4d",
    _CPU["text_embedder"]: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    _CPU["reranker"]: "1427fd652930e4ba29e8149678df786c240d8825",
    _SMOLLM: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    _SMOLVLM: "4cde9d208e19519c36917aa170fffc7e381aa0ad",
}

# GB on a GPU, from each model's parameter count. The models left out come under WORKING_GB.
WEIGHTS_GB = {
    _SMOLVLM: 1.0,
    _QWEN3_VL: 8.9,
    _QWEN25_VL: 16.6,
    _CPU["embedder"]: 0.8,
    _GPU["detector"]: 0.9,
    _GPU["transcriber"]: 1.6,
    _PAPER["embedder"]: 5.1,
    _PAPER["reasoner"]: 16.4,
}
WORKING_GB = {"cpu": 1.0, "gpu": 3.0, "paper": 4.0}  # small models, and activations at the least batch


class NoServerError(InputError):
    """A model was named with no server to run it: the fault of the arguments, not of the settings."""


@dataclass(frozen=True, repr=False)
class Server:
    """A model on an OpenAI-compatible server. The fields are the keys of emdb.toml."""

    server: str
    model: str
    key_variable: str = models.SERVER_KEY_VARIABLE
    concurrency: int = models.SERVER_CONCURRENCY
    max_images: int = models.SERVER_MAX_IMAGES
    timeout_s: float = models.SERVER_TIMEOUT_S

    @property
    def address(self) -> str:
        """The URL without its credentials and query: the only form that is shown or stored."""
        url = urlsplit(self.server)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/') or '/v1'}"

    def __repr__(self) -> str:
        # Memories are keyed by this, and a model that is shown fewer frames makes other memories.
        cap = "" if self.max_images == models.SERVER_MAX_IMAGES else f" (max_images {self.max_images})"
        return f"{self.model} at {self.address}{cap}"


@dataclass(frozen=True)
class Choices:
    profile: str | None = None  # None leaves it to the hardware
    roles: Mapping[str, str | Server] = field(default_factory=dict)
    effort: str = "medium"
    budget: Mapping[str, int] = field(default_factory=dict)  # the fields of Budget that the user set
    device: str = "auto"

    def model_for(self, role: str, profile: str) -> str | Server:
        return self.roles.get(role, PROFILES[profile][role])

    def gpu_memory_needed_gb(self, profile: str) -> float:
        names = {model for role in ROLES if isinstance(model := self.model_for(role, profile), str)}
        return WORKING_GB[profile] + sum(WEIGHTS_GB.get(name, 0.0) for name in names)
