"""MiniLM's published ONNX graph, made to give the states of some inner layers too."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import onnx
from onnx import TensorProto, helper

STATES = (
    "/embeddings/LayerNorm/Add_1_output_0",
    "/encoder/layer.2/output/LayerNorm/Add_1_output_0",
    "last_hidden_state",
)
"""The last layer is tuned to a sentence's topic; earlier ones keep more of its feeling."""


def write_text_encoder(downloads: Mapping[str, Path], graph: Path, tokenizer: Path) -> None:
    """Write a graph whose one output is ``states`` (1, tokens, 3 * 384), and its tokenizer."""
    model = onnx.load_from_string(downloads["onnx/model_quantized.onnx"].read_bytes())
    model.graph.node.append(helper.make_node("Concat", STATES, ["states"], axis=2))
    del model.graph.output[:]
    model.graph.output.append(helper.make_tensor_value_info("states", TensorProto.FLOAT, None))
    graph.write_bytes(model.SerializeToString())
    shutil.copyfile(downloads["tokenizer.json"], tokenizer)
