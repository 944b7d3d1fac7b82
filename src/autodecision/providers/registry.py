"""A worker's model services, each built on first use, and the limits on calling them."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import get_args

from autodecision.errors import AutodecisionError
from autodecision.providers.base import ModelProvider
from autodecision.providers.credentials import MANAGED_OLLAMA, api_key, endpoint
from autodecision.providers.limits import CallQueue, SharedPrefixes, Ticket
from autodecision.providers.ollama_address import managed_ollama
from autodecision.schemas.models import Model, ModelReply, ModelRequest, ProviderName
from autodecision.settings import Settings

_HOSTED_CALLS_AT_ONCE = 1000

Send = Callable[[], Awaitable[ModelReply]]


class Providers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._built: dict[ProviderName, ModelProvider] = {}
        self._endpoints: dict[ProviderName, str] = {}
        self._prefixes = SharedPrefixes()
        self._queues = {name: _queue(name, settings) for name in get_args(ProviderName)}

    def warm(self) -> None:
        """Loads the SDKs that there are keys for, so that no call waits for an import."""
        for name in get_args(ProviderName):
            if name != "ollama":
                with suppress(AutodecisionError):
                    self._provider(name)

    def endpoint(self, model: Model) -> str:
        """Returns where this worker sends a model's calls. Raises if it has no key for them."""
        self._provider(model.provider)
        if model.provider == "ollama":
            return endpoints_here([model], self._settings)["ollama"]
        return self._endpoints[model.provider]

    def queue(self, name: ProviderName) -> CallQueue:
        return self._queues[name]

    @asynccontextmanager
    async def admitted(self, request: ModelRequest, ticket: Ticket) -> AsyncIterator[Send]:
        """Enters when the call may start, and gives the function that sends it once."""
        name = request.model.provider
        provider = self._provider(name)
        async with (
            self._prefixes.stagger(request) as on_cached,
            self._queues[name].take(background=request.background, ticket=ticket) as on_accepted,
        ):

            def on_begun() -> None:
                on_cached()
                on_accepted()

            yield lambda: provider.complete(request, on_begun)

    async def complete(self, request: ModelRequest) -> ModelReply:
        """Sends one call outside any run, once. Its time limit starts when its turn comes."""
        async with self.admitted(request, Ticket()) as send:
            return await send()

    async def close(self) -> None:
        while self._built:
            await self._built.popitem()[1].close()

    def _provider(self, name: ProviderName) -> ModelProvider:
        if name not in self._built:
            self._endpoints[name] = endpoint(name, os.environ)
            self._built[name] = _build(name, self._settings)
        return self._built[name]


def endpoints_here(models: Iterable[Model], settings: Settings) -> dict[str, str]:
    """Returns where this process's variables lead for these models, by provider."""
    endpoints: dict[str, str] = {}
    for model in models:
        managed = managed_ollama(settings) if model.provider == "ollama" else None
        if managed and model.name in managed.models:
            endpoints.setdefault(model.provider, MANAGED_OLLAMA)
        else:
            endpoints[model.provider] = endpoint(model.provider, os.environ)
    return endpoints


def _queue(name: ProviderName, settings: Settings) -> CallQueue:
    usual = 1 if name == "ollama" else _HOSTED_CALLS_AT_ONCE
    return CallQueue(
        settings.concurrent_calls.get(name, usual), settings.requests_per_minute.get(name)
    )


def _build(name: ProviderName, settings: Settings) -> ModelProvider:
    # Each SDK takes long to import, so a missing key is noticed first.
    key = api_key(name, os.environ)
    if name == "anthropic":
        from autodecision.providers.anthropic import AnthropicProvider

        return AnthropicProvider(key)
    if name == "ollama":
        from autodecision.providers.ollama import OllamaProvider

        return OllamaProvider(settings)
    from autodecision.providers.openai import openai_provider, openrouter_provider

    return openai_provider(key) if name == "openai" else openrouter_provider(key)
