"""ONNX Runtime, to be imported only from here: otherwise it sends telemetry to Microsoft."""

import importlib
import os
from types import ModuleType

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads

import onnxruntime  # noqa: TID251

__all__ = ["onnxruntime", "quantizer"]


def quantizer() -> ModuleType:
    """Slow to import, and needed only for training."""
    return importlib.import_module("onnxruntime.quantization")
