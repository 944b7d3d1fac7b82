"""Calls to Ollama, with a context that holds the prompt and a schema that is applied."""

from collections.abc import Callable
from contextlib import suppress

from autodecision.analysis.tokens import prompt_tokens
from autodecision.errors import ProviderError
from autodecision.providers.exchange import Json
from autodecision.providers.ollama.address import ollama_url
from autodecision.providers.ollama.api import OllamaApi, Version
from autodecision.providers.ollama.context import DEFAULT_CONTEXT
from autodecision.providers.ollama.twins import Twins
from autodecision.providers.openai.provider import CompatibleProvider
from autodecision.providers.openai.request import Dialect, ollama_body
from autodecision.schemas.models import ModelReply, ModelRequest
from autodecision.settings import Settings

# Before this, Ollama refuses the `reasoning_effort` that turns thinking off, or ignores it.
_TAKES_NO_EFFORT = (0, 12, 5)
# A CPU writes few tokens a second. A call that may write more than this gets more time.
_TOKENS_PER_TIMEOUT = 3000


class OllamaProvider:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._twins = Twins(settings.ollama_threads)
        self._servers: dict[tuple[str, Dialect], CompatibleProvider] = {}

    async def complete(self, request: ModelRequest, on_begun: Callable[[], None]) -> ModelReply:
        # Looked up for each call, because a restart moves the managed server to another port.
        api = OllamaApi(ollama_url(request.model.name, self._settings))
        version = await api.version()
        dialect = ollama_body if version >= _TAKES_NO_EFFORT else _body_without_effort
        if (api.url, dialect) not in self._servers:
            self._servers[api.url, dialect] = CompatibleProvider(f"{api.url}/v1", "ollama", dialect)
        try:
            prepared = await self._prepared(api, version, request)
            return await self._servers[api.url, dialect].complete(prepared, on_begun)
        except ProviderError:
            # If the server has gone, this raises the error that makes the step wait for it.
            with suppress(ProviderError):
                await api.names()
            raise

    async def close(self) -> None:
        for server in self._servers.values():
            await server.close()

    async def _prepared(
        self, api: OllamaApi, version: Version, request: ModelRequest
    ) -> ModelRequest:
        model = request.model
        thinking = ollama_body(request).get("reasoning_effort") != "none"
        try:
            name = await self._twins.name_for(api, version, model, thinking=thinking)
        except ProviderError as error:
            if prompt_tokens(request) >= DEFAULT_CONTEXT:
                raise ProviderError(
                    f"The context of {model.id} could not be set, so its prompt would be cut."
                    f" {error}"
                ) from None
            name = model.name
        seconds = request.timeout_seconds * max(1, request.max_tokens / _TOKENS_PER_TIMEOUT)
        twin = model.model_copy(update={"name": name})
        return request.model_copy(update={"model": twin, "timeout_seconds": seconds})


def _body_without_effort(request: ModelRequest) -> Json:
    return {key: value for key, value in ollama_body(request).items() if key != "reasoning_effort"}
