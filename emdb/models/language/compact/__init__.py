"""Language models of the Llama family, in 4 bits on OpenVINO GenAI.

Import OpenVINO only from inside this package, which first switches its telemetry off.
"""

import sys

# OpenVINO reports each import to Google Analytics. It uses a stub when this package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
