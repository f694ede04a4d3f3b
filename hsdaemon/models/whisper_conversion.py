"""Whisper's published weights in CTranslate2's format, converted without PyTorch."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from hsdaemon.models.whisper_graph import HEAD_WIDTH, Weights


def write_transcriber(downloads: Mapping[str, Path], folder: Path) -> None:
    """Write the folder that CTranslate2 loads, with 8-bit weights."""
    spec = _fill(load_file(downloads["model.safetensors"]))
    tokenizer = Tokenizer.from_file(str(downloads["tokenizer.json"]))
    spec.register_vocabulary(list(map(tokenizer.id_to_token, range(tokenizer.get_vocab_size()))))
    generation = json.loads(downloads["generation_config.json"].read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    folder.mkdir()
    spec.save(str(folder))
    shutil.copyfile(downloads["tokenizer.json"], folder / "tokenizer.json")


def _fill(weights: Weights) -> Any:
    def linear(part: Any, *names: str) -> None:
        matrices = [weights[f"{name}.weight"] for name in names]
        no_bias = np.zeros(len(matrices[0]), np.float32)
        part.weight = np.concatenate(matrices)
        part.bias = np.concatenate([weights.get(f"{name}.bias", no_bias) for name in names])

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(part: Any, name: str, *fused: str) -> None:
        norm(part.layer_norm, f"{name}_layer_norm")
        for target, letters in zip(part.linear, (*fused, ["out"]), strict=True):
            linear(target, *(f"{name}.{letter}_proj" for letter in letters))

    layers = sum(name.endswith("fc1.bias") for name in weights) // 2
    heads = len(weights["model.encoder.conv1.bias"]) // HEAD_WIDTH
    spec = WhisperSpec(layers, heads, layers, heads)
    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = spec.decoder.embeddings.weight
    for half, prefix in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        half.position_encodings.encodings = weights[f"{prefix}.embed_positions.weight"]
        norm(half.layer_norm, f"{prefix}.layer_norm")
        for number, layer in enumerate(half.layer):
            name = f"{prefix}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if half is spec.decoder:
                attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
    return spec
