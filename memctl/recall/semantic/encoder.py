"""Run a prepared model on one text at a time."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from memctl.recall.semantic.settings import EmbeddingModel

_TOKENS = 256


class Encoder:
    def __init__(self, model: EmbeddingModel) -> None:
        self.model = model
        with ThreadPoolExecutor(1) as pool:  # each takes a tenth of a second to load
            tokenizer = pool.submit(_tokenizer, model.tokenizer)
            self.session = _session(model.graph)
        self.tokenizer = tokenizer.result()
        self.inputs = [given.name for given in self.session.get_inputs()]
        self.width = len(self.passage(""))

    def passage(self, text: str) -> Any:
        return self._pooled(self._states(self._ids(self.model.passage_prefix + text)))

    def query(self, text: str, weight: Callable[[str], float]) -> Any:
        """`weight` says how much each word counts, so that rare ones lead."""
        words = [*self.model.query_prefix.split(), *text.split()][:_TOKENS]
        pieces = [self.tokenizer.encode(word, add_special_tokens=False).ids for word in words]
        weights = [weight(word) for word, ids in zip(words, pieces, strict=True) for _ in ids]
        states = self._states(self._ids(" ".join(words)))
        if len(weights) + 2 != len(states):  # the text was cut, or splits otherwise as a whole
            return self._pooled(states)
        return self._pooled(states, [weight(""), *weights, weight("")])

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = list(self.tokenizer.encode(text).ids)
        if len(ids) <= _TOKENS:
            return ids
        return [*ids[: _TOKENS - 1], ids[-1]]  # the last token marks the end

    def _states(self, ids: list[int]) -> Any:
        row = np.array([ids], np.int64)
        given = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        return self.session.run(None, {name: given[name] for name in self.inputs})[0][0]

    def _pooled(self, states: Any, weights: list[float] | None = None) -> Any:
        vector = states[0] if self.model.pooling == "cls" else np.average(states, 0, weights)
        return (vector / np.linalg.norm(vector)).astype(np.float32)


def _tokenizer(path: str) -> Any:
    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()


def _session(path: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it reports usage unless told before its import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # texts are short; threads go to whole texts instead
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


load = lru_cache(maxsize=1)(Encoder)
