"""Turns off the usage reports of emdb's dependencies. Ray's and FastAPI's are turned off where they start."""

import os
import sys

# Each is read once, as its library loads. Child processes inherit them.
_OPT_OUTS = {
    "ORT_DISABLE_TELEMETRY": "1",  # ONNX Runtime's device id and events
    "HF_HUB_DISABLE_TELEMETRY": "1",  # the hub client's, and that of transformers and hf_xet
}


def disable_telemetry() -> None:
    """Overrides the environment, and also reaches libraries that the host program imported before emdb."""
    os.environ.update(_OPT_OUTS)
    # OpenVINO reports each import to Google Analytics, unless this package of its own cannot be imported.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()
    if hub_constants := sys.modules.get("huggingface_hub.constants"):
        vars(hub_constants)["HF_HUB_DISABLE_TELEMETRY"] = True
