"""Writing the fine-tuned stages as an ONNX graph in 8-bit integers."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from hsdaemon.affect import EMOTIONS
from hsdaemon.learning.expression.shape import BLOCKS, INPUT_SIDE
from hsdaemon.learning.expression.stills import VOTED
from hsdaemon.perceivers.video.expression import PIXELS, Array


def write_network(weights: Mapping[str, Array], faces: Iterable[Array], path: Path) -> None:
    """Write a graph from a (1, 1, 48, 48) ``face`` to the ``logits`` of ``EMOTIONS``.

    The ``faces`` set the range of each layer's integers.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
    from onnxruntime import quantization

    inputs = ({"face": face[None, None]} for face in faces)
    quantization.quantize_static(
        _graph(weights),
        path,
        SimpleNamespace(get_next=lambda: next(inputs, None)),
        op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool"],
        per_channel=True,
        reduce_range=True,  # Or sums would overflow on processors without VNNI.
        activation_type=quantization.QuantType.QUInt8,
    )


def _graph(weights: Mapping[str, Array]) -> onnx.ModelProto:
    constants: list[TensorProto] = []
    nodes: list[onnx.NodeProto] = []

    def add(operator: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(operator, inputs, [name := f"n{len(nodes)}"], **attributes))
        return name

    def constant(array: Array) -> str:
        constants.append(numpy_helper.from_array(array, name := f"c{len(constants)}"))
        return name

    def weight(array: Array) -> str:
        return constant(array.astype(np.float32))

    def convolve(x: str, kernel: str, norm: str, stride: int = 1) -> str:
        gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        folded = weights[f"{kernel}.weight"] * gain[:, None, None, None]
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
        pads = [folded.shape[-1] // 2] * 4
        return add("Conv", x, weight(folded), weight(bias), strides=[stride] * 2, pads=pads)

    x = add("InstanceNormalization", "face", weight(np.ones(1)), weight(np.zeros(1)))
    x = add("Resize", x, "", "", constant(np.array([1, 1, INPUT_SIDE, INPUT_SIDE])), mode="linear")
    x = add("Relu", convolve(x, "conv1", "bn1", 2))
    x = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in BLOCKS:
        shrinks = f"{block}.downsample.0.weight" in weights
        y = add("Relu", convolve(x, f"{block}.conv1", f"{block}.bn1", 2 if shrinks else 1))
        y = convolve(y, f"{block}.conv2", f"{block}.bn2")
        if shrinks:
            x = convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = add("Relu", add("Add", x, y))
    order = [VOTED.index(emotion) for emotion in EMOTIONS]
    last = weight(weights["fc.weight"][order].T), weight(weights["fc.bias"][order])
    add("Gemm", add("Flatten", add("GlobalAveragePool", x)), *last)
    nodes[-1].output[0] = "logits"
    graph = helper.make_graph(
        nodes,
        "expression",
        [helper.make_tensor_value_info("face", TensorProto.FLOAT, [1, 1, PIXELS, PIXELS])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, len(EMOTIONS)])],
        constants,
    )
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
