"""Chooses the model that `--local` runs: one that is installed, or one that suits this machine."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress

from autodecision.errors import BadInput, ProviderError, ServiceUnavailable
from autodecision.providers.catalog import look_up
from autodecision.providers.ollama_address import (
    FULL_CONTEXT,
    SMALL_CONTEXT,
    managed_ollama,
    ollama_url,
    own_ollama_url,
)
from autodecision.providers.ollama_api import TWIN_PREFIX, Installed, OllamaApi
from autodecision.schemas.models import Model
from autodecision.service import ollama
from autodecision.service.model_table import Candidate, candidates_for, listed_as, this_machine
from autodecision.settings import Settings

# Older ones cannot be given a context, and before 0.5 no schema either.
_OLDEST_USABLE = (0, 5, 5)
_LEAST_CONTEXT = 2048
# The longest first. That one holds a seat's prompt, its schema and its whole reply.
_CONTEXTS = (FULL_CONTEXT, 24_576, 16_384, SMALL_CONTEXT)
_GB_FOR_THE_REST = 1.5
# A small model's reply that is longer than this is running on.
_SMALL_MODEL_OUTPUT = 2000
# Four-bit weights, with what Ollama needs beside them.
_GB_PER_PARAMETER = 0.8e-9


class LocalModels:
    """Finds local models. Without `install`, it fetches nothing and starts nothing."""

    def __init__(self, settings: Settings, notify: Callable[[str], None], *, install: bool) -> None:
        self._settings, self._notify, self._install = settings, notify, install

    async def running(self) -> Model | None:
        """Returns the best model of the user's own Ollama, or else of a managed one that runs."""
        if model := await self._own():
            return model
        managed = managed_ollama(self._settings)
        if managed and managed.models and ollama.pid(self._settings):
            return await self.named(managed.models[-1])
        return None

    async def provide(self) -> Model:
        """Returns the best model of the user's own Ollama, or else the first that can be had."""
        if model := await self._own():
            return model
        *better, last = candidates_for(this_machine())
        for candidate in better:
            try:
                return await self._obtain(candidate.name, candidate)
            except ProviderError as error:
                self._notify(f"{error} Trying a smaller model.")
        return await self._obtain(last.name, last)

    async def provide_named(self, name: str) -> Model:
        """Returns the named model, from the user's own Ollama if it is there."""
        own = OllamaApi(own_ollama_url())
        listed = listed_as(name)
        with suppress(ServiceUnavailable, ProviderError):
            names = await own.names()
            for each in (name, *([listed.name, *listed.library_names] if listed else [])):
                if each.removesuffix(":latest") in names and await self._usable(own):
                    return await self.named(each)
        try:
            if listed and name.removesuffix(":latest") in listed.library_names:
                return await self._from_library_or_hub(name, listed)
            return await self._obtain(listed.name if listed else name, listed)
        except ProviderError as error:
            raise BadInput(str(error)) from None

    async def named(self, name: str) -> Model:
        """Returns a model that should be installed.

        Raises `ServiceUnavailable` if Ollama is down.
        """
        managed = managed_ollama(self._settings)
        if self._install and managed and name in managed.models:
            await ollama.ensure_running(self._settings, self._notify)
        api = OllamaApi(ollama_url(name, self._settings))
        # A server that only imitates Ollama may describe nothing, and still take calls.
        with suppress(ProviderError):
            if name.removesuffix(":latest") in (names := await api.names()):
                return as_model(api, await api.show(name), self._settings)
            if names:
                raise BadInput(f"Ollama has no model {name!r}. Get it with: ollama pull {name}")
        return look_up(f"ollama:{name}", self._settings)

    async def _own(self) -> Model | None:
        own = OllamaApi(own_ollama_url())
        model = await best_chat_model(own, self._settings)
        return model if model and await self._usable(own) else None

    async def _usable(self, own: OllamaApi) -> bool:
        if (version := await own.version()) < _OLDEST_USABLE:
            self._notify(
                f"Your Ollama {'.'.join(map(str, version))} is too old, so its models are not used."
            )
        return version >= _OLDEST_USABLE

    async def _from_library_or_hub(self, name: str, listed: Candidate) -> Model:
        """Gets a model that was asked for by its Ollama name, and that Hugging Face has too."""
        managed = managed_ollama(self._settings)
        if self._install and not (managed and listed.name in managed.models):
            try:
                return await self._obtain(name, None)
            except ProviderError as error:
                self._notify(f"{error} Hugging Face has the same model.")
        return await self._obtain(listed.name, listed)

    async def _obtain(self, name: str, listed: Candidate | None) -> Model:
        settings, what = self._settings, listed or f"{name} from Ollama's library"
        if not self._install:
            self._notify(f"A real run would use {what}, and download it if it is not here yet.")
            small = {"small": True, "context_tokens": settings.ollama_context or SMALL_CONTEXT}
            return look_up(f"ollama:{name}", settings, small if listed and listed.small else {})
        api = OllamaApi(await ollama.start(settings, self._notify))
        if name.removesuffix(":latest") not in await api.names():
            self._notify(f"Downloading {what} into {ollama.models_folder(settings)}")
            if listed and listed.quantization:
                await ollama.import_weights(api, listed, settings, self._notify)
            else:
                await ollama.pull(api, name, settings, self._notify)
        await ollama.record_model(settings, name)
        return as_model(api, await api.show(name), settings)


async def best_chat_model(api: OllamaApi, settings: Settings) -> Model | None:
    """Returns the largest chat model that fits the memory, or None if Ollama offers none."""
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
    """Returns the context that the model's prompts need, or else the most that the memory holds."""
    if installed.small:
        return SMALL_CONTEXT
    fitting = (each for each in _CONTEXTS if _fits(installed, each, memory_gb))
    return FULL_CONTEXT if installed.remote else next(fitting, SMALL_CONTEXT)


def _fits(installed: Installed, context: int, memory_gb: float) -> bool:
    weights = (installed.parameters or 0) * _GB_PER_PARAMETER
    return weights + context * installed.bytes_per_token / 2**30 + _GB_FOR_THE_REST <= memory_gb


def _memory_gb(api: OllamaApi) -> float:
    """Returns the memory to plan with. This machine's says nothing of an Ollama on another."""
    return this_machine().memory_gb if api.is_here else math.inf


def _merit(installed: Installed, memory_gb: float) -> float:
    size = installed.parameters or 0
    return size if _fits(installed, SMALL_CONTEXT, memory_gb) else -size
