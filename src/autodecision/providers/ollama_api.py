"""Ollama's own API, which lists, describes, derives and downloads models. It needs no SDK."""

import json
import re
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2

from autodecision.errors import ProviderError, ServiceUnavailable
from autodecision.logs import redact
from autodecision.providers.http import trusted_certificates

TWIN_PREFIX = "autodecision/"
"""Starts the name of a twin: a model that we derive from another, with other settings."""
_SMALL_PARAMETERS = 3e9
_MAGNITUDES = {"K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
# Ollama states no number for a model whose layers differ in it. Qwen 3.5 has at most this many.
_UNSTATED_KEY_HEADS = 4
Version = tuple[int, ...]
_NEWEST: Version = (sys.maxsize,)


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
        """Returns the version. A server that states none, as an imitation may, counts as newest."""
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
        """Makes a model that differs only in its settings. It shares the source's weights."""
        wanted = {"model": name, "from": source, "stream": False} | changes
        async with self._talking(seconds=120) as http:
            _body(await http.post("/api/create", json=wanted))

    async def pull(self, name: str) -> AsyncIterator[tuple[int, int]]:
        """Downloads from Ollama's library, and yields the current file's bytes done and in all."""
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
    """Returns the last version number in the text.

    A build from source says 0.0.0, and counts as new.
    """
    found = [tuple(map(int, each)) for each in re.findall(r"(\d+)\.(\d+)\.(\d+)", text)]
    return found[-1] if found and any(found[-1]) else _NEWEST


def _bytes_per_token(info: dict[str, Any]) -> int:
    """Counts a sixteen-bit key and value for each head of each layer that attends."""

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
    """Returns the value of a size such as `134.5M`."""
    with suppress(ValueError, LookupError):
        return float(size[:-1]) * _MAGNITUDES[size[-1].upper()]
    return None
