"""Calls Ollama, with a context that holds the prompt and a schema that is enforced."""

import json
import re
import sys
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2

from autodecision.analysis.text.tokens import prompt_tokens
from autodecision.errors import ProviderError, ServiceUnavailable
from autodecision.logs import redact
from autodecision.providers.base import Json
from autodecision.providers.http import trusted_certificates
from autodecision.providers.ollama_address import DEFAULT_CONTEXT, ollama_url
from autodecision.providers.openai import CompatibleProvider, Dialect, ollama_body
from autodecision.schemas.models import Model, ModelReply, ModelRequest
from autodecision.settings import Settings

_SMALL_PARAMETERS = 3e9
_MAGNITUDES = {"K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
# Ollama states no number for a model whose layers differ in it. Qwen 3.5 has at most this many.
_UNSTATED_KEY_HEADS = 4
Version = tuple[int, ...]
_NEWEST: Version = (sys.maxsize,)
# Before this, Ollama refuses the `reasoning_effort` that turns thinking off, or ignores it.
_TAKES_NO_EFFORT = (0, 12, 5)
# A CPU writes few tokens a second. A call that may write more than this gets more time.
_TOKENS_PER_TIMEOUT = 3000
TWIN_PREFIX = "autodecision/"
# Before this, Ollama waits for the end of a model's thinking before it applies a schema. With
# thinking off that end never comes. A twin without a parser is not known to think.
_SCHEMA_HOLDS_WITHOUT_THINKING = (0, 31, 2)
# A small model falls into loops, and gives every field the sentence that it gave the last.
_AGAINST_REPEATS = {"repeat_penalty": 1.1, "repeat_last_n": 256}


@dataclass(frozen=True)
class Installed:
    """What Ollama says of one of its models."""

    name: str
    parameters: float | None
    capabilities: tuple[str, ...]
    trained_context: int | None
    remote: bool
    bytes_per_token: int
    """The memory that each token of context takes, or 0 if that is not known."""
    has_renderer: bool
    """Ollama's own code writes its prompts, and no template."""

    @property
    def chats_here(self) -> bool:
        return "completion" in self.capabilities and not self.remote

    @property
    def small(self) -> bool:
        return self.parameters is not None and self.parameters < _SMALL_PARAMETERS


@dataclass(frozen=True)
class OllamaApi:
    url: str

    @property
    def is_here(self) -> bool:
        return urlsplit(self.url).hostname in ("127.0.0.1", "::1", "localhost")

    async def version(self) -> Version:
        """A server that states none, as an imitation may, counts as the newest."""
        async with self._talking(seconds=10) as http:
            response = await http.get("/api/version")
        return read_version(response.text if response.is_success else "")

    async def names(self) -> list[str]:
        async with self._talking(seconds=10) as http:
            listed = _body(await http.get("/api/tags")).get("models") or []
        return [each["name"].removesuffix(":latest") for each in listed]

    async def show(self, name: str) -> Installed:
        async with self._talking(seconds=60) as http:
            shown = _body(await http.post("/api/show", json={"model": name}))
        info = shown.get("model_info") or {}
        size = (shown.get("details") or {}).get("parameter_size", "")
        return Installed(
            name=name,
            parameters=info.get("general.parameter_count") or _number(size),
            capabilities=tuple(shown.get("capabilities") or ["completion"]),
            trained_context=info.get(f"{info.get('general.architecture')}.context_length"),
            remote=bool(shown.get("remote_host")) or name.endswith(("-cloud", ":cloud")),
            bytes_per_token=_bytes_per_token(info),
            has_renderer="\nRENDERER " in shown.get("modelfile", ""),
        )

    async def derive(self, name: str, *, source: str, changes: dict[str, Any]) -> None:
        """Make a model that differs only in its settings. It shares the source's weights."""
        wanted = {"model": name, "from": source, "stream": False} | changes
        async with self._talking(seconds=120) as http:
            _body(await http.post("/api/create", json=wanted))

    async def pull(self, name: str) -> AsyncIterator[tuple[int, int]]:
        """Download from Ollama's library, giving the bytes done and to do of the current file."""
        async with (
            self._talking(seconds=300) as http,
            http.stream("POST", "/api/pull", json={"model": name}) as response,
        ):
            try:
                async for line in response.aiter_lines():
                    progress = json.loads(line or "{}")
                    if "error" in progress:
                        raise ProviderError(f"Ollama could not get {name}: {progress['error']}.")
                    yield progress.get("completed", 0), progress.get("total", 0)
            except httpx2.ReadTimeout:
                raise ProviderError(f"The download of {name} stalled.") from None

    @asynccontextmanager
    async def _talking(self, *, seconds: float) -> AsyncIterator[httpx2.AsyncClient]:
        timeout = httpx2.Timeout(seconds, connect=3)
        try:
            async with httpx2.AsyncClient(
                base_url=self.url,
                timeout=timeout,
                verify=trusted_certificates(),
                trust_env=self.url.startswith("https:"),
            ) as http:
                yield http
        except httpx2.RequestError:
            raise ServiceUnavailable(
                "Ollama cannot be reached. Start it; for the one of --local: autodecision up"
            ) from None


def read_version(text: str) -> Version:
    """The last version number in the text. A build from source says 0.0.0, and counts as new."""
    found = [tuple(map(int, each)) for each in re.findall(r"(\d+)\.(\d+)\.(\d+)", text)]
    return found[-1] if found and any(found[-1]) else _NEWEST


def _bytes_per_token(info: dict[str, Any]) -> int:
    """A sixteen-bit key and value for each head of each layer that attends."""

    def stated(name: str, otherwise: int) -> int:
        value = info.get(f"{info.get('general.architecture')}.{name}")
        return value if isinstance(value, int) and value else otherwise

    layers = stated("block_count", 0) // stated("full_attention_interval", 1)
    width = stated("embedding_length", 0) // stated("attention.head_count", 1)
    key_and_value = stated("attention.key_length", width) + stated("attention.value_length", width)
    return 2 * layers * stated("attention.head_count_kv", _UNSTATED_KEY_HEADS) * key_and_value


def _body(response: httpx2.Response) -> dict[str, Any]:
    body = None
    with suppress(ValueError):
        body = response.json()
    if not isinstance(body, dict) or response.is_error or "error" in body:
        said = body.get("error") if isinstance(body, dict) else redact(response.text)[:200]
        raise ProviderError(f"Ollama answered {response.status_code}: {said}")
    return body


def _number(size: str) -> float | None:
    """The value of a size such as `134.5M`."""
    with suppress(ValueError, LookupError):
        return float(size[:-1]) * _MAGNITUDES[size[-1].upper()]
    return None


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
    def __init__(self, threads: int | None) -> None:
        self._threads = {"num_thread": threads} if threads else {}
        self._made: dict[tuple[str, ...], str] = {}

    async def name_for(
        self, api: OllamaApi, version: Version, model: Model, *, thinking: bool
    ) -> str:
        """The name under which the model has the run's context, and keeps to a schema."""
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
