"""A DINOv2 vision transformer as an 8-bit ONNX graph, built from its weights without PyTorch.

Weights are quantised for each output channel, and activations for each token. A few tokens hold
very large values, so one scale for a whole picture would leave the others too few levels.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HEAD_WIDTH = 64
LARGEST_WEIGHT = 63  # AVX2 adds two products of bytes in 16 bits, which 127 would overflow
CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's fused operators
Layer = tuple[np.ndarray, np.ndarray]  # a linear layer's weight (outputs, inputs) and bias


def build(weights: Mapping[str, np.ndarray]) -> onnx.ModelProto:
    """From "pixels" (1, 3, height, width) to the last layer's patch tokens."""
    vit = _Transformer(weights)
    tokens = vit.embed("pixels")
    for block in range(sum(name.endswith("norm1.weight") for name in weights)):
        tokens = vit.mlp(vit.attention(tokens, block), block)
    return vit.model("pixels", vit.patch_tokens(tokens))


class _Graph:
    """Nodes in the order of their making. Arrays and lists among their inputs become constants."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        output = f"{kind}_{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def model(self, source: str, *results: str) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info(source, TensorProto.FLOAT, [1, 3, "rows", "columns"])
        ]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in results]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _constant(self, values: np.ndarray | list[int]) -> str:
        array = np.array(values, np.int64) if isinstance(values, list) else values
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


class _Transformer(_Graph):
    """The steps of the network. Each takes and returns the name of (1, token, channel) values."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self._weights = weights
        self._width = weights["layernorm.weight"].size
        first = weights["embeddings.cls_token"] + weights["embeddings.position_embeddings"][:, :1]
        self._leading = np.hstack([first, weights.get("embeddings.register_tokens", first[:, :0])])

    def embed(self, pixels: str) -> str:
        kernel, bias = self._layer("embeddings.patch_embeddings.projection")
        grid = self.node("Conv", pixels, kernel, bias, strides=kernel.shape[2:])
        trained = self._weights["embeddings.position_embeddings"][0, 1:]
        side = round(len(trained) ** 0.5)
        square = np.ascontiguousarray(trained.T).reshape(1, -1, side, side)
        cubic = {"mode": "cubic", "antialias": 1, "cubic_coeff_a": -0.5, "exclude_outside": 1}
        positions = self.node("Resize", square, "", "", self.node("Shape", grid), **cubic)
        flat = self.node("Reshape", self.node("Add", grid, positions), [1, self._width, -1])
        patches = self.node("Transpose", flat, perm=[0, 2, 1])
        return self.node("Concat", self._leading, patches, axis=1)

    def attention(self, tokens: str, block: int) -> str:
        at = f"encoder.layer.{block}"
        parts = [self._layer(f"{at}.attention.attention.{n}") for n in ("query", "key", "value")]
        weight, bias = map(np.concatenate, zip(*parts))
        joined = self._normed_linear(tokens, f"{at}.norm1", (weight, bias))
        ends = range(0, 4 * self._width, self._width)
        split = (self.node("Slice", joined, [a], [b], [2]) for a, b in zip(ends, ends[1:]))
        heads = self._width // HEAD_WIDTH
        mixed = self.node("MultiHeadAttention", *split, num_heads=heads, domain=CONTRIB)
        return self._residual(tokens, mixed, f"{at}.attention.output.dense", f"{at}.layer_scale1")

    def mlp(self, tokens: str, block: int) -> str:
        at = f"encoder.layer.{block}"
        hidden = self._normed_linear(tokens, f"{at}.norm2", self._layer(f"{at}.mlp.fc1"))
        active = self.node("Gelu", hidden, domain=CONTRIB)
        return self._residual(tokens, active, f"{at}.mlp.fc2", f"{at}.layer_scale2")

    def patch_tokens(self, tokens: str) -> str:
        patches = self.node("Slice", tokens, [self._leading.shape[1]], [2**31], [1])
        return self.node("LayerNormalization", patches, *self._layer("layernorm"), epsilon=1e-6)

    def _layer(self, name: str) -> Layer:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _normed_linear(self, tokens: str, norm: str, layer: Layer) -> str:
        """The norm's gain and offset move into the layer, which evens out the channels."""
        (gain, offset), (weight, bias) = self._layer(norm), layer
        normed = self.node("LayerNormalization", tokens, np.ones_like(gain), epsilon=1e-6)
        return self._linear(normed, (weight * gain, bias + weight @ offset))

    def _residual(self, tokens: str, branch: str, layer: str, layer_scale: str) -> str:
        (weight, bias), scale = self._layer(layer), self._weights[f"{layer_scale}.lambda1"]
        return self.node(
            "Add", tokens, self._linear(branch, (weight * scale[:, None], bias * scale))
        )

    def _linear(self, tokens: str, layer: Layer) -> str:
        weight, bias = layer
        step = np.abs(weight).max(axis=1) / LARGEST_WEIGHT + np.float32(1e-12)
        whole = np.round(weight.T / step).astype(np.int8)
        spread = self.node(
            "Sub", self.node("ReduceMax", tokens, [-1]), self.node("ReduceMin", tokens, [-1])
        )
        scaled = self.node("Div", tokens, spread)
        product = self.node("DynamicQuantizeMatMul", scaled, whole, step, domain=CONTRIB)
        return self.node("Add", self.node("Mul", product, spread), bias)
