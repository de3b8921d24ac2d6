"""Picks the adapter for a model. Each is imported only when it is picked."""

from __future__ import annotations

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from emdb.config.profiles import PROFILES, Choices
from emdb.errors import ModelError
from emdb.models import roles
from emdb.models.runtime import hardware, hub

OPEN_CLIP_PREFIX = "open_clip:"
BUILT_IN = ("dis", "rapidocr")  # installed with their libraries
RAFT_NAMES = ("raft_large", "raft_small")
_COMPACT_TYPES = ("llama", "qwen2", "qwen3", "smollm3")
_GROUNDING_TYPES = ("grounding-dino", "mm-grounding-dino")


def is_open_vocabulary(name: str) -> bool:
    if name in (PROFILES["cpu"]["detector"], PROFILES["gpu"]["detector"]):  # known without a download
        return name == PROFILES["gpu"]["detector"]
    return hub.settings(name).get("model_type") in _GROUNDING_TYPES


def language_model(name: str, feature_cache: roles.FeatureCache | None) -> roles.LanguageModel:
    if "tarsier2" in name.lower():
        raise ModelError(f"{name} needs its authors' own code. Serve it, and name that server in emdb.toml.")
    if hub.settings(name).get("model_type") == "smolvlm":
        return _adapter("language.smolvlm:SmolVlm")(name, feature_cache)
    if _is_convertible(name) and not _fits_gpu(name):
        return _adapter("language.compact.model:CompactModel")(name)
    return _adapter("language.chat:ChatModel")(name)


def transcriber(name: str, second_name: str) -> roles.Transcriber:
    return _adapter("speech.whisper:Whisper")(name, second_name)


def _is_convertible(name: str) -> bool:
    """Whether `compact/convert.py` can build it: full attention, and plain rotary positions."""
    settings = hub.settings(name)
    rotary = settings.get("rope_parameters") or settings.get("rope_scaling") or {}
    return (
        settings.get("model_type") in _COMPACT_TYPES
        and rotary.get("rope_type", rotary.get("type", "default")) == "default"
        and not settings.get("use_sliding_window")
        and "quantization_config" not in settings
        and all(any(hub.fetch(name).glob(files)) for files in ("*.safetensors", "tokenizer.json"))
    )


def _fits_gpu(name: str) -> bool:
    """Beside the other models. In half precision, a model takes the size of its files."""
    size_gb = sum(file.stat().st_size for file in hub.fetch(name).glob("*.safetensors")) / 1e9
    return hardware.placement(hardware.choice()).free_gb >= size_gb + Choices().gpu_memory_needed_gb("cpu")


def _embedder(name: str) -> roles.Embedder:
    is_open_clip = name.startswith(OPEN_CLIP_PREFIX) or any(hub.fetch(name).glob("open_clip_*model*"))
    return _adapter("vision.openclip:OpenClipEmbedder" if is_open_clip else "vision.embedder:TowerEmbedder")(
        name
    )


def _flow(name: str) -> roles.Flow:
    if name in RAFT_NAMES:
        return _adapter("vision.raft:RaftFlow").pretrained(name)
    if name != "dis":
        raise ModelError(f"{name} cannot be the flow. Choose from: dis, {', '.join(RAFT_NAMES)}.")
    return _adapter("vision.dis:DisFlow")()


def _detector(name: str) -> roles.Detector:
    return _adapter("vision.grounding:GroundingDino" if is_open_vocabulary(name) else "vision.detr:Detr")(
        name
    )


def _text_reader(name: str) -> roles.TextReader:
    if name != "rapidocr":
        raise ModelError(f"{name} cannot be the text_reader. The only one is rapidocr.")
    return _adapter("vision.ocr:RapidOcr")()


def _adapter(place: str) -> Any:
    return resolve_name(f"emdb.models.{place}")


BUILDERS: dict[str, Callable[[str], Any]] = {
    "embedder": _embedder,
    "appearance": lambda name: _adapter("vision.appearance:Dino")(name),
    "flow": _flow,
    "detector": _detector,
    "speaker_embedder": lambda name: _adapter("speech.resemblyzer:Resemblyzer")(name),
    "text_reader": _text_reader,
    "text_embedder": lambda name: _adapter("text.passages:SentenceEmbedder")(name),
    "reranker": lambda name: _adapter("text.passages:CrossEncoder")(name),
}
