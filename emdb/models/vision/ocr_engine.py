"""Sets RapidOCR up to read crops on a CPU. Its PP-OCR weights ship in its package."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import onnx
import rapidocr
from onnx import numpy_helper

from emdb.config import text as config
from emdb.models.runtime.network import open_session

_DEAD_WEIGHT = 1e-15  # a smaller one changes no bit of the output


def load_engine() -> rapidocr.RapidOCR:
    folder = Path(rapidocr.__file__).parent / "models"
    engine = rapidocr.RapidOCR(
        params={
            "Global.log_level": "error",
            "Det.limit_type": "max",  # so that it scales nothing
            "Det.limit_side_len": 2 * config.SOURCE_SIDE_PX,
            "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
            "Rec.rec_img_shape": [3, 48, 160],  # and every line to this
        }
    )
    # Its own sessions ask the system for memory at every call, and spin between calls.
    engine.cfg._set_flag("allow_objects", True)
    engine.cfg.Det.session = open_session(_detector().SerializeToString())
    engine.cfg.Rec.session = open_session(max(folder.glob("PP-OCR*_rec_*.onnx")))
    blank = np.zeros((32, 32, 3), np.uint8)
    engine(blank, use_cls=False)  # it loads lazily
    engine.recognize_txt([blank])
    return engine


def _detector() -> onnx.ModelProto:
    """The detector with its tiny weights zeroed. Their subnormal products triple its time on Intel."""
    model = onnx.load(max(Path(rapidocr.__file__).parent.glob("models/PP-OCR*_det_*.onnx")))
    for tensor in model.graph.initializer:
        weights = numpy_helper.to_array(tensor)
        tensor.CopyFrom(numpy_helper.from_array(weights * (np.abs(weights) >= _DEAD_WEIGHT), tensor.name))
    return model
