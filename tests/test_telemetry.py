"""Importing emdb turns its dependencies' telemetry off. No test lets it start, even when it fails."""

import os
import subprocess
import sys

OPT_OUTS = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "DISABLE_TELEMETRY", "DO_NOT_TRACK")
# Stops a process just before ONNX Runtime would load with its telemetry on.
GUARD = """
import os, sys
def guard(event, arguments):
    if event == "import" and arguments[0].startswith("onnxruntime"):
        assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1", "ONNX Runtime loads with telemetry on"
sys.addaudithook(guard)
"""


def output_of(code, home, **variables):
    environment = {name: value for name, value in os.environ.items() if name not in OPT_OUTS}
    environment |= {"HOME": str(home), "XDG_CACHE_HOME": str(home), **variables}
    command = [sys.executable, "-c", GUARD + code]
    return subprocess.check_output(command, env=environment, text=True).split()


def test_onnx_runtime_keeps_no_device_id_and_child_processes_inherit_the_setting(tmp_path):
    code = """
import emdb.models.speech.vad, numpy, subprocess
emdb.models.speech.vad.Vad().chances(numpy.zeros(512, "float32"))
assert "onnxruntime" in sys.modules
subprocess.run([sys.executable, "-c", "import os; print(os.environ['ORT_DISABLE_TELEMETRY'])"])
"""
    assert output_of(code, tmp_path, ORT_DISABLE_TELEMETRY="0") == ["1"]
    assert not list(tmp_path.rglob("deviceid*"))


def test_libraries_that_were_imported_first_are_told_too(tmp_path):
    code = """
import onnxruntime
from huggingface_hub import constants
from unittest.mock import Mock
onnxruntime.disable_telemetry_events = told = Mock(wraps=onnxruntime.disable_telemetry_events)
print(told.called, constants.HF_HUB_DISABLE_TELEMETRY)
import emdb
print(told.called, constants.HF_HUB_DISABLE_TELEMETRY)
"""
    assert output_of(code, tmp_path, ORT_DISABLE_TELEMETRY="1") == ["False", "False", "True", "True"]


def test_openvino_loads_without_its_telemetry(tmp_path):
    code = """
class Stop:
    def find_spec(self, name, *_):
        if name.startswith("openvino_telemetry"):
            os._exit(3)  # OpenVINO would swallow an exception
sys.meta_path.insert(0, Stop())
import emdb, openvino, openvino_genai, openvino_tokenizers
print([name for name, module in sys.modules.items() if module and "openvino_telemetry" in name])
"""
    assert output_of(code, tmp_path) == ["[]"]


def test_a_download_says_nothing_of_the_machine(tmp_path):
    code = """
import emdb
from huggingface_hub.utils import build_hf_headers
print(build_hf_headers()["user-agent"])
"""
    fields = output_of(code, tmp_path, HF_HUB_OFFLINE="1")
    assert [field.partition("/")[0] for field in fields] == ["unknown", "hf_hub", "python"]
