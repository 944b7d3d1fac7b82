"""Sentences as vectors, from an ONNX model."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_MOST_TOKENS = 128


class SentenceEncoder:
    def __init__(self, model: Path, tokenizer: Path) -> None:
        # Unless this is set before its import, ONNX Runtime reports its use to Microsoft.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Padding, Tokenizer, Truncation

        definition = Tokenizer.from_file(tokenizer)
        definition.padding, definition.truncation = Padding(), Truncation(_MOST_TOKENS)
        self._tokenizer = definition.compile()
        options = onnxruntime.SessionOptions()
        # The worker has other runs to serve, and an arena would never give memory back.
        options.intra_op_num_threads, options.enable_cpu_mem_arena = 1, False
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def encode(self, texts: Sequence[str]) -> list[Floats]:
        """Each text's vector is the mean of its tokens' vectors, scaled to length 1."""
        encoded = self._tokenizer.encode_batch(texts)
        mask = np.array([each.attention_mask for each in encoded], np.int64)
        inputs = {
            "input_ids": np.array([each.ids for each in encoded], np.int64),
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        }
        (states,) = self._session.run(["last_hidden_state"], inputs)
        sums = states.sum(axis=1, where=mask[..., None] == 1)
        return list(sums / np.linalg.norm(sums, axis=1, keepdims=True))
