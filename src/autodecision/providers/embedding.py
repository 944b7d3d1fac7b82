"""A small sentence model, by which the journal finds a question that was put in other words."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from autodecision.errors import DamagedFile, ServiceUnavailable
from autodecision.settings import Settings

Floats = NDArray[np.float32]
_MOST_TOKENS = 128
_TEXTS_PER_PASS = 16
# A question is needed twice: to recall with, and to be recalled once it is decided.
_REMEMBERED = 1000
WORTH_EMBEDDING = 3
"""With fewer decisions than this, the journal is searched by words alone."""
SENTENCE_MODEL, _MEGABYTES = "Xenova/all-MiniLM-L6-v2", 91
_TOKENIZER, _WEIGHTS, _FAILED = "tokenizer.json", "onnx/model.onnx", "failed"
# A machine with no way out would otherwise wait for the hub at the start of every run.
_SECONDS_BETWEEN_TRIES = 24 * 3600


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
        """Returns for each text the mean of its tokens' vectors, scaled to length 1."""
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


class Embedder:
    """Runs the encoder one pass at a time. Texts that wait together share a pass."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self._encoder = encoder
        self._known: dict[str, Floats] = {}
        self._waiting: dict[str, None] = {}
        self._turn = asyncio.Lock()

    async def vectors(self, texts: Sequence[str]) -> list[Floats]:
        self._waiting |= dict.fromkeys(text for text in texts if text not in self._known)
        return [await self._vector(text) for text in texts]

    async def _vector(self, text: str) -> Floats:
        while text not in self._known:
            async with self._turn:
                if text not in self._known:
                    await self._pass(list(islice({text: None} | self._waiting, _TEXTS_PER_PASS)))
        return self._known[text]

    async def _pass(self, texts: list[str]) -> None:
        vectors = await asyncio.to_thread(self._encoder.encode, texts)
        for text, vector in zip(texts, vectors, strict=True):
            self._known[text] = vector
            self._waiting.pop(text, None)
        while len(self._known) > _REMEMBERED:
            del self._known[next(iter(self._known))]


def model_folder(settings: Settings) -> Path | None:
    """Returns the model's folder, or None if the `embeddings` setting is off."""
    if not settings.embeddings:
        return None
    return settings.cache_folder / "embeddings" / SENTENCE_MODEL.partition("/")[2]


def is_installed(folder: Path) -> bool:
    return (folder / _WEIGHTS).is_file()


def install(folder: Path, notify: Callable[[str], None]) -> None:
    failed = folder / _FAILED
    if failed.exists() and time.time() - failed.stat().st_mtime < _SECONDS_BETWEEN_TRIES:
        raise ServiceUnavailable(f"{SENTENCE_MODEL} could not be downloaded within the last day.")
    notify(f"Downloading {SENTENCE_MODEL} ({_MEGABYTES} MB), to find past decisions by meaning.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        _download(folder)
    except Exception as error:  # The library lets its HTTP client's own errors through.
        failed.touch()
        raise ServiceUnavailable(
            f"{SENTENCE_MODEL} could not be downloaded ({type(error).__name__})."
        ) from None


def load_encoder(folder: Path) -> "SentenceEncoder":
    try:
        return SentenceEncoder(folder / _WEIGHTS, folder / _TOKENIZER)
    except ImportError:
        raise
    except Exception:  # ONNX Runtime's errors have no narrower base class.
        raise DamagedFile(f"{folder} is damaged. Delete it to have it fetched again.") from None


def _download(folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    for name in (_TOKENIZER, _WEIGHTS):
        hf_hub_download(SENTENCE_MODEL, name, local_dir=folder)
