"""Where the model is kept, and how it gets there."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.errors import DamagedFile, ServiceUnavailable
from autodecision.settings import Settings

if TYPE_CHECKING:
    from autodecision.providers.embedding.encoder import SentenceEncoder

WORTH_EMBEDDING = 20
"""With fewer decisions than this, the journal is searched by words alone."""
SENTENCE_MODEL, _MEGABYTES = "Xenova/all-MiniLM-L6-v2", 91
_TOKENIZER, _WEIGHTS, _FAILED = "tokenizer.json", "onnx/model.onnx", "failed"
# A machine with no way out would otherwise wait for the hub at the start of every run.
_SECONDS_BETWEEN_TRIES = 24 * 3600


def model_folder(settings: Settings) -> Path | None:
    """None where the `embeddings` setting is off."""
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
    from autodecision.providers.embedding.encoder import SentenceEncoder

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
