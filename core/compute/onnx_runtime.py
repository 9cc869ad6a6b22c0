"""ONNX Runtime, to be imported only from here: otherwise it sends telemetry to Microsoft."""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from types import ModuleType

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads

import onnxruntime  # noqa: TID251

__all__ = ["cpu_session", "onnxruntime", "quantizer"]


def cpu_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    """On one thread, as a picture to each core is faster than all cores to one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def quantizer() -> ModuleType:
    """Slow to import, and needed only for training."""
    return importlib.import_module("onnxruntime.quantization")
