"""Calls Ollama, with a context that holds the prompt and a schema that is enforced."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autodecision.analysis.text.tokens import prompt_tokens
from autodecision.errors import ProviderError
from autodecision.providers.base import Json
from autodecision.providers.ollama_address import DEFAULT_CONTEXT, ollama_url
from autodecision.providers.ollama_api import TWIN_PREFIX, OllamaApi, Version
from autodecision.providers.openai import CompatibleProvider, Dialect, ollama_body
from autodecision.schemas.models import Model, ModelReply, ModelRequest
from autodecision.settings import Settings

# Before this, Ollama refuses the `reasoning_effort` that turns thinking off, or ignores it.
_TAKES_NO_EFFORT = (0, 12, 5)
# A CPU writes few tokens a second. A call that may write more than this gets more time.
_TOKENS_PER_TIMEOUT = 3000
# Before this, Ollama waits for the end of a model's thinking before it applies a schema. With
# thinking off that end never comes. A twin without a parser is not known to think.
_SCHEMA_HOLDS_WITHOUT_THINKING = (0, 31, 2)
# A small model falls into loops, and gives every field the sentence that it gave the last.
# A stronger penalty makes it misspell the words that it has used.
_AGAINST_REPEATS = {"repeat_penalty": 1.05, "repeat_last_n": 256}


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


class Twins:
    """Derives models with a run's settings, which OpenAI's protocol cannot pass to Ollama."""

    def __init__(self, threads: int | None) -> None:
        self._threads = {"num_thread": threads} if threads else {}
        self._made: dict[tuple[str, ...], str] = {}

    async def name_for(
        self, api: OllamaApi, version: Version, model: Model, *, thinking: bool
    ) -> str:
        """Returns the name under which the model has the run's context, and keeps to a schema."""
        names = await api.names()
        if model.name.removesuffix(":latest") not in names:
            return model.name  # The call itself gets Ollama's message.
        options = {"num_ctx": model.context_tokens} | self._threads
        changes: dict[str, Any] = {
            "parameters": options | (_AGAINST_REPEATS if model.small else {})
        }
        loses_schema = not thinking and version < _SCHEMA_HOLDS_WITHOUT_THINKING
        # Each worker makes its twins anew, so that they follow an update of the model.
        key = (api.url, model.name, str(changes), str(loses_schema))
        if self._made.get(key) not in names:
            installed = await api.show(model.name)
            if installed.remote:
                return model.name
            if loses_schema and installed.has_renderer and "thinking" in installed.capabilities:
                changes["parser"] = "passthrough"
            stem = model.name.replace("/", "-").replace(":", "-")[-70:].lstrip("-.")
            tag = f"{model.context_tokens}-{zlib.crc32(str(changes).encode()):08x}"
            await api.derive(f"{TWIN_PREFIX}{stem}:{tag}", source=model.name, changes=changes)
            self._made[key] = f"{TWIN_PREFIX}{stem}:{tag}"
        return self._made[key]
