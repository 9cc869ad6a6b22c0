"""A detector file: the network as an ONNX graph with 8-bit matrices, and how to use it."""

from __future__ import annotations

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from ..compute.onnx_runtime import quantizer
from ..storage import replacing
from .dense import PATCH, STRETCH
from .network import Network


def write_network(path: Path, network: Network, threshold: float) -> None:
    """Write the file that `load_detector` reads."""
    picture = torch.zeros(1, 2 * PATCH, 3 * PATCH, 3, dtype=torch.uint8)
    inputs = {"pictures": picture, "share": torch.tensor(1.0)}
    model = exported(network, inputs, "grid", {"pictures": {1: "height", 2: "width"}})
    stated = {
        "trunk_format": "2" if network.selective else "1",
        "trunk_threshold": f"{threshold:.3f}",
        "trunk_stretch": str(STRETCH),
    }
    onnx.helper.set_model_props(model, stated)
    write_quantised(path, model)


def write_quantised(path: Path, model: onnx.ModelProto) -> None:
    with replacing(path) as draft:
        # With all 8 bits, sums overflow on processors that lack VNNI.
        quantizer().quantize_dynamic(model, draft, ["MatMul"], per_channel=True, reduce_range=True)


def read_network(path: Path) -> Network:
    """The network in a detector file, for training."""
    stored = onnx.load(path, load_external_data=False).graph.initializer
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in stored}
    network = Network("relevance.logit.weight" in arrays, len(arrays["head.reduce.weight"]))
    for name, weight in network.state_dict().items():
        if name in arrays:
            weight.copy_(torch.tensor(arrays[name]))
        elif "likeness" not in name:  # which the files of version 0.1 do without
            weight.copy_(torch.tensor(arrays[f"{name}_quantized"] * arrays[f"{name}_scale"]).T)
    return network.eval()


def exported(
    network: torch.nn.Module,
    inputs: dict[str, torch.Tensor],
    output: str,
    free_axes: dict[str, dict[int, str]] | None = None,
) -> onnx.ModelProto:
    """The graph, with each matrix named as in torch."""
    # The warnings are about tracing, which suits these networks.
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder) / "float.onnx"
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=[output],
            dynamic_axes=free_axes,
            opset_version=20,
            dynamo=False,
        )
        model = onnx.load(path)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "MatMul":  # the export transposes each matrix, and forgets its name
            name = ".".join([*node.name.split("/")[1:-1], "weight"])
            stored[node.input[1]].name = node.input[1] = name
    return round_to_half(model)


def round_to_half(model: onnx.ModelProto) -> onnx.ModelProto:
    """With zeros in place of the weights' digits that do not matter: they zip well."""
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        rounded = values.astype(np.float16).astype(values.dtype)
        tensor.CopyFrom(numpy_helper.from_array(rounded, tensor.name))
    return model
