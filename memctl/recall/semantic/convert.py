"""Build an 8-bit ONNX graph from the safetensors weights of a BERT encoder, without torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

# Weights use 7 bits: with 8, processors without VNNI overflow when they add two products.
_WEIGHT_RANGE = 63
_MICROSOFT = "com.microsoft"


class _Graph:
    """Runs one text at a time, so it needs no padding and no mask."""

    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.keys = {key.removeprefix("bert."): key for key in weights.keys()}  # noqa: SIM118
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def tensor(self, name: str) -> Any:
        return self.weights.get_tensor(self.keys[name]).astype(np.float32)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, whose inputs are the names of earlier results, or arrays."""
        names = []
        for value in inputs:
            if isinstance(value, str):
                names.append(value)
            else:
                names.append(f"c{len(self.constants)}")
                self.constants.append(numpy_helper.from_array(value, names[-1]))
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def linear(self, value: str, *layers: str) -> str:
        matrix = np.concatenate([self.tensor(f"{layer}.weight") for layer in layers])
        bias = np.concatenate([self.tensor(f"{layer}.bias") for layer in layers])
        rounded, scale = _quantised(matrix, _WEIGHT_RANGE)
        inputs = (value, rounded.T.copy(), scale[:, 0], "", bias)
        return self.op("DynamicQuantizeMatMul", *inputs, domain=_MICROSOFT)

    def normalised(self, first: str, second: Any, layer: str) -> str:
        scale, shift = (self.tensor(f"{layer}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = float(self.config.get("layer_norm_eps", 1e-12))
        return self.op(
            "LayerNormalization", self.op("Add", first, second), scale, shift, epsilon=epsilon
        )

    def embeddings(self) -> str:
        rounded, scale = _quantised(self.tensor("embeddings.word_embeddings.weight"), 127)
        words = self.op("Cast", self.op("Gather", rounded, "input_ids"), to=TensorProto.FLOAT)
        words = self.op("Mul", words, self.op("Gather", scale, "input_ids"))
        places = self.tensor("embeddings.position_embeddings.weight")
        places += self.tensor("embeddings.token_type_embeddings.weight")[0]
        used = self.op(
            "Slice", places, np.zeros(1, np.int64), self.op("Shape", "input_ids", start=1)
        )
        return self.normalised(words, used, "embeddings")

    def layer(self, value: str, name: str) -> str:
        parts = (
            self.linear(value, f"{name}.attention.self.{p}") for p in ("query", "key", "value")
        )
        heads = self.config["num_attention_heads"]
        mixed = self.op("MultiHeadAttention", *parts, num_heads=heads, domain=_MICROSOFT)
        mixed = self.linear(mixed, f"{name}.attention.output.dense")
        value = self.normalised(value, mixed, f"{name}.attention.output")
        wide = self.op("Gelu", self.linear(value, f"{name}.intermediate.dense"), domain=_MICROSOFT)
        return self.normalised(value, self.linear(wide, f"{name}.output.dense"), f"{name}.output")


def _quantised(matrix: Any, most: int) -> tuple[Any, Any]:
    """Whole numbers, and the scale of each row."""
    scale = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / most
    return np.rint(matrix / scale).astype(np.int8), scale.astype(np.float32)


def convert(source: Path, config: dict[str, Any], target: Path) -> None:
    shape = (
        config.get("model_type"),
        config.get("hidden_act"),
        config.get("position_embedding_type", "absolute"),
    )
    if shape != ("bert", "gelu", "absolute"):
        raise ValueError("it has no ONNX file, and only BERT models can be converted")
    with safe_open(source, framework="np") as weights:
        graph = _Graph(weights, config)
        value = graph.embeddings()
        for number in range(config["num_hidden_layers"]):
            value = graph.layer(value, f"encoder.layer.{number}")
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "length"])]
    outputs = [helper.make_tensor_value_info(value, TensorProto.FLOAT, None)]
    whole = helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
    onnx.save(helper.make_model(whole, opset_imports=versions, ir_version=9), target)
