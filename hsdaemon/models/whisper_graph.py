"""The first layers of Whisper's encoder as an ONNX graph that takes sound of any length."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

type Weights = Mapping[str, NDArray[np.float32]]

LAYERS = 4
HEAD_WIDTH = 64
LARGEST_WEIGHT = 63
"""Seven bits: with eight, processors without VNNI saturate and give other numbers."""
_RUNTIME = "com.microsoft"


def write_encoder(safetensors: Path, path: Path) -> None:
    """Build the graph from Whisper's published weights."""
    path.write_bytes(build_encoder(load_file(safetensors), LAYERS).SerializeToString())


def build_encoder(weights: Weights, layers: int) -> onnx.ModelProto:
    """Map ``mel`` (1, frames, 80) to ``states`` (layers + 1, frames / 2, width) and ``units``.

    The states are those after the convolutions and after each layer. The units, of shape
    (layers, 4 * width), are the feed-forward networks' hidden ones, averaged over time. The
    frames must be even in number. Products are of 8-bit integers, for speed.
    """
    graph = _Graph({name.removeprefix("model.encoder."): w for name, w in weights.items()})
    state = graph.convolve(graph.convolve("mel", "conv1", stride=1), "conv2", stride=2)
    states, units = [state], []
    length = graph.add("Shape", state, start=1, end=2)
    places = graph.constant(graph.weights["embed_positions.weight"])
    state = graph.add("Add", state, graph.add("Slice", places, graph.integers(0), length))
    for layer in range(layers):
        state, hidden = graph.transform(state, f"layers.{layer}")
        units.append(graph.add("ReduceMean", hidden, graph.integers(1), keepdims=0))
        states.append(state)
    graph.nodes.append(helper.make_node("Concat", states, ["states"], axis=0))
    graph.nodes.append(helper.make_node("Concat", units, ["units"], axis=0))
    return helper.make_model(
        helper.make_graph(
            graph.nodes,
            "whisper-encoder",
            [helper.make_tensor_value_info("mel", TensorProto.FLOAT, [1, "frames", 80])],
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
                for name in ("states", "units")
            ],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=9,
    )


class _Graph:
    """Each method adds nodes and gives the name of their result."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str, domain: str = "", **settings: int) -> str:
        name = f"result{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(operator, inputs, [name], None, None, domain, None, **settings)
        )
        return name

    def constant(self, value: NDArray[np.generic]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def multiply(self, x: str, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> str:
        scale = abs(weight).max(axis=1) / np.float32(LARGEST_WEIGHT)
        rounded = self.constant(np.rint(weight.T / scale).astype(np.int8))
        parts = rounded, self.constant(scale), "", self.constant(bias)
        return self.add("DynamicQuantizeMatMul", x, *parts, domain=_RUNTIME)

    def linear(self, x: str, name: str) -> str:
        weight = self.weights[f"{name}.weight"]
        bias = self.weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))
        return self.multiply(x, weight, bias)

    def convolve(self, x: str, name: str, stride: int) -> str:
        """Convolve three frames wide, as one product with the frames laid side by side."""
        padded = self.add("Pad", x, self.integers(0, 1, 0, 0, 1, 0))
        shifted = (
            self.add("Slice", padded, *map(self.integers, (start, end, 1, stride)))
            for start, end in ((0, -2), (1, -1), (2, 1 << 30))
        )
        weight = self.weights[f"{name}.weight"].transpose(0, 2, 1)
        joined = self.add("Concat", *shifted, axis=2)
        bias = self.weights[f"{name}.bias"]
        return self.add("Gelu", self.multiply(joined, weight.reshape(len(weight), -1), bias))

    def normalise(self, x: str, name: str) -> str:
        parts = (self.constant(self.weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        return self.add("LayerNormalization", x, *parts)

    def transform(self, x: str, name: str) -> tuple[str, str]:
        """Add a layer. Give its result and its hidden units."""
        normal = self.normalise(x, f"{name}.self_attn_layer_norm")
        projections = (self.linear(normal, f"{name}.self_attn.{part}_proj") for part in "qkv")
        heads = len(self.weights["conv1.bias"]) // HEAD_WIDTH
        attended = self.add("MultiHeadAttention", *projections, domain=_RUNTIME, num_heads=heads)
        x = self.add("Add", x, self.linear(attended, f"{name}.self_attn.out_proj"))
        normal = self.normalise(x, f"{name}.final_layer_norm")
        widened = self.add("Gelu", self.linear(normal, f"{name}.fc1"))
        return self.add("Add", x, self.linear(widened, f"{name}.fc2")), widened
