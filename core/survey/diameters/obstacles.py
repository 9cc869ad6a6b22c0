"""Tell what is in a tape's way on a trunk: stakes or a guard, more stems, or a coat of leaves.

A small head (`scripts/training/obstacle_network.py`) reads the first half of the built-in
detector's backbone, whose weights its file borrows.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np
import onnx

from ...compute.onnx_runtime import cpu_session, onnxruntime
from ...detection.dense import PATCH
from ...detection.detector import BUILT_IN

NETWORK = Path(__file__).with_name("obstacles.onnx")
SIDE = 8 * PATCH  # the pixels across a window as the network sees it
_LOADING = Lock()


def find_obstacles(crop: np.ndarray) -> np.ndarray:
    """The probabilities of stakes, of more stems and of leaves, on each row of a trunk's window."""
    with _LOADING:  # or each thread would load its own
        session = _session()
    return session.run(None, {"crops": crop[None]})[0][:, 0]


@cache
def _session() -> onnxruntime.InferenceSession:
    model = onnx.load(NETWORK)
    graph = model.graph
    lacking = {name for node in graph.node for name in node.input}
    lacking -= {tensor.name for tensor in graph.initializer}
    graph.initializer.extend(
        tensor for tensor in onnx.load(BUILT_IN).graph.initializer if tensor.name in lacking
    )
    return cpu_session(model.SerializeToString())
