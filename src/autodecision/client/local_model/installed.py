"""The models that a running Ollama already has."""

import asyncio
import math
from contextlib import suppress

from autodecision.client.local_model.shortlist import this_machine
from autodecision.errors import ProviderError, ServiceUnavailable
from autodecision.providers.catalog import look_up
from autodecision.providers.ollama.api import Installed, OllamaApi
from autodecision.providers.ollama.context import FULL_CONTEXT, SMALL_CONTEXT
from autodecision.providers.ollama.twins import TWIN_PREFIX
from autodecision.schemas.models import Model
from autodecision.settings import Settings

_LEAST_CONTEXT = 2048
# The longest first. That one holds a seat's prompt, its schema and its whole reply.
_CONTEXTS = (FULL_CONTEXT, 24_576, 16_384, SMALL_CONTEXT)
_GB_FOR_THE_REST = 1.5
# A small model's reply that is longer than this is running on.
_SMALL_MODEL_OUTPUT = 2000
# Four-bit weights, with what Ollama needs beside them.
_GB_PER_PARAMETER = 0.8e-9


async def best_chat_model(api: OllamaApi, settings: Settings) -> Model | None:
    """The largest that fits the memory. None if nothing answers, or it has no chat model."""
    with suppress(ServiceUnavailable, ProviderError):
        names = [name for name in await api.names() if not name.startswith(TWIN_PREFIX)]
        shown = await asyncio.gather(*map(api.show, names), return_exceptions=True)
        chatting = [each for each in shown if isinstance(each, Installed) and each.chats_here]
        if chatting:
            memory = _memory_gb(api)
            return as_model(api, max(chatting, key=lambda each: _merit(each, memory)), settings)
    return None


def as_model(api: OllamaApi, installed: Installed, settings: Settings) -> Model:
    wanted = settings.ollama_context or _context_for(installed, _memory_gb(api))
    context = min(wanted, installed.trained_context or wanted)
    reported = {
        "context_tokens": max(_LEAST_CONTEXT, context),
        "small": installed.small,
        "remote": installed.remote,
        "sees_images": "vision" in installed.capabilities,
        "thinks": "thinking" in installed.capabilities,
        **({"max_output_tokens": _SMALL_MODEL_OUTPUT} if installed.small else {}),
    }
    return look_up(f"ollama:{installed.name}", settings, reported)


def _context_for(installed: Installed, memory_gb: float) -> int:
    """As much as the model's prompts need, or else the most that the memory holds."""
    if installed.small:
        return SMALL_CONTEXT
    fitting = (each for each in _CONTEXTS if _fits(installed, each, memory_gb))
    return FULL_CONTEXT if installed.remote else next(fitting, SMALL_CONTEXT)


def _fits(installed: Installed, context: int, memory_gb: float) -> bool:
    weights = (installed.parameters or 0) * _GB_PER_PARAMETER
    return weights + context * installed.bytes_per_token / 2**30 + _GB_FOR_THE_REST <= memory_gb


def _memory_gb(api: OllamaApi) -> float:
    """This machine's memory says nothing of an Ollama that runs on another."""
    return this_machine().memory_gb if api.is_here else math.inf


def _merit(installed: Installed, memory_gb: float) -> float:
    size = installed.parameters or 0
    return size if _fits(installed, SMALL_CONTEXT, memory_gb) else -size
