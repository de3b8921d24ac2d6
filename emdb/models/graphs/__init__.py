"""The CPU's models as ONNX graphs, built from their published weights.

Exporting them would need torch, which on Linux is over twice the size of everything else.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

VERSION = 3  # raise it whenever a graph changes, so that models are converted again

# ONNX Runtime's operator for each. GELU's approximations are slower there, and within rounding of it.
ACTIVATIONS = {
    "gelu": "Gelu",
    "gelu_new": "Gelu",
    "gelu_pytorch_tanh": "Gelu",
    "quick_gelu": "QuickGelu",
    "relu": "Relu",
}
_BERTS = ("bert", "roberta", "xlm-roberta")
# By a Part's label, and then by the model's type.
_BUILDERS = {
    "image-tower": {"siglip": "towers:siglip_images", "clip": "towers:clip_images"},
    "text-tower": {"siglip": "towers:siglip_texts", "clip": "towers:clip_texts"},
    "picture-encoder": {"smolvlm": "towers:smolvlm_pictures"},
    "appearance": {"dinov2": "dinov2:class_token"},
    "detector": {"detr": "detr:predictions"},
    "sound-encoder": {"whisper": "whisper:states"},
    "text-embedder": dict.fromkeys(_BERTS, "bert:token_states"),
    "reranker": dict.fromkeys(_BERTS, "bert:scores"),
}


def builder(label: str, settings: Mapping[str, Any]) -> str | None:
    """The function that builds this part of a model with these settings, if there is one."""
    parts = (settings, settings.get("text_config" if label == "text-tower" else "vision_config") or {})
    activations = {part.get(key, "gelu") for part in parts for key in ("hidden_act", "activation_function")}
    is_variant = (
        not activations <= set(ACTIVATIONS)
        or settings.get("use_swiglu_ffn")
        or settings.get("position_embedding_type") not in (None, "absolute", "sine")
        or (label == "detector" and not _has_plain_resnet(settings))
    )
    place = None if is_variant else _BUILDERS[label].get(settings.get("model_type", ""))
    return place and f"{__name__}.{place}"


def _has_plain_resnet(settings: Mapping[str, Any]) -> bool:
    return (
        settings.get("backbone") in ("resnet50", "resnet101")
        and settings.get("use_timm_backbone", True)
        and not settings.get("dilation")
    )
