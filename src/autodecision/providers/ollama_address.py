"""Where Ollama listens, and its context lengths. Importing this loads no SDK."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError

from autodecision.errors import BadInput
from autodecision.schemas.base import Stored
from autodecision.settings import Settings

_USUAL_PORT = 11434
DEFAULT_CONTEXT = 4096
"""What Ollama gives a model unless it is told otherwise."""
SMALL_CONTEXT = 8192
"""Enough for a small model's short prompts and replies."""
FULL_CONTEXT = 32_768


class ManagedOllama(Stored):
    """The Ollama that `--local` started. The record outlives the process, for a restart."""

    url: str
    models: list[str] = []


def managed_file(settings: Settings) -> Path:
    return settings.home / "service" / "local-model.json"


def managed_ollama(settings: Settings) -> ManagedOllama | None:
    try:
        return ManagedOllama.model_validate_json(managed_file(settings).read_bytes())
    except (OSError, ValidationError):
        return None


def own_ollama_url(environment: Mapping[str, str] = os.environ) -> str:
    """Reads `OLLAMA_HOST` as Ollama does: the scheme, the host and the port may be left out."""
    given = environment.get("OLLAMA_HOST", "").strip()
    try:
        parts = urlsplit(given if "://" in given else f"http://{given}")
        port = parts.port or (None if "://" in given else _USUAL_PORT)
    except ValueError:
        raise BadInput("OLLAMA_HOST is not an address such as 127.0.0.1:11434.") from None
    host = parts.hostname if parts.hostname not in (None, "0.0.0.0", "::") else "127.0.0.1"
    place = f"[{host}]" if ":" in str(host) else host
    path = parts.path.rstrip("/").removesuffix("/v1")
    return f"{parts.scheme}://{place}{f':{port}' if port else ''}{path}"


def ollama_url(model_name: str, settings: Settings) -> str:
    """Returns the address of the server that holds a model."""
    managed = managed_ollama(settings)
    return managed.url if managed and model_name in managed.models else own_ollama_url()
