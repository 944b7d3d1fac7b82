"""Calls OpenAI and the services that speak its protocol, through OpenAI's SDK."""

import os
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

import aiohttp
import httpx2
import openai
from openai.resources.chat import AsyncCompletions
from pydantic_core import from_json

from autodecision.errors import ProviderError
from autodecision.providers.base import Json, estimated_usage, run_call, status_error, unreachable
from autodecision.providers.credentials import base_url
from autodecision.providers.http import client_options
from autodecision.providers.structured import (
    ALL_BOUNDS,
    LENGTH_BOUNDS,
    Schema,
    bounds_in_words,
    structured_reply,
    with_schema_if_it_fits,
)
from autodecision.schemas.models import ModelReply, ModelRequest, Stop, Usage

Dialect = Callable[[ModelRequest], Json]
"""Gives the arguments of `chat.completions.create` for one kind of service."""
_REASONING_MODEL = re.compile(r"(o\d|gpt-[5-9])(?!.*-(chat|pro|search))")
_STRICT_ENUM_VALUES = 1000
_STRICT_DEPTH = 10
_STOPS: dict[str, Stop] = {"length": "max_tokens", "content_filter": "refusal"}
_FIELDS = ("content", "reasoning", "reasoning_content", "refusal")
_OUT_OF_MONEY = ("insufficient_quota", "spend_limit", "usage_limit", "credit_balance")


class CompatibleProvider:
    def __init__(self, url: str, key: str, dialect: Dialect) -> None:
        self._dialect = dialect
        self._sdk = openai.AsyncOpenAI(
            api_key=key,
            base_url=url,
            max_retries=0,
            http_client=openai.DefaultAioHttpClient(**client_options(url)),
        )
        self._completions = self._sdk.chat.completions  # The SDK imports this on first use.
        if dialect is not openai_body:
            # The SDK takes these from the environment, and they are OpenAI's business alone.
            self._sdk.organization = self._sdk.project = None

    async def complete(self, request: ModelRequest, on_begun: Callable[[], None]) -> ModelReply:
        call = _CompletionCall(self._completions, request, self._dialect)
        return await structured_reply(request, run_call(request, call, on_begun))

    async def close(self) -> None:
        await self._sdk.close()


def openai_provider(key: str) -> CompatibleProvider:
    url = base_url("openai", os.environ)
    return CompatibleProvider(url, key, openai_body)


def openrouter_provider(key: str) -> CompatibleProvider:
    url = base_url("openrouter", os.environ)
    return CompatibleProvider(url, key, openrouter_body)


def openai_body(request: ModelRequest) -> Json:
    body = _body(request, LENGTH_BOUNDS) | {"max_completion_tokens": request.max_tokens}
    if _REASONING_MODEL.match(request.model.name):
        body["reasoning_effort"] = _effort(request)
    return body


def openrouter_body(request: ModelRequest) -> Json:
    # The schema is passed on to any maker's model, so it holds only what all of them take.
    body = _body(request, ALL_BOUNDS)
    if request.model.name.startswith("anthropic/") and request.shared:
        body["messages"][-1]["content"] = parts = _parts(request)
        parts[0]["cache_control"] = {"type": "ephemeral"}
    reasoning = {"reasoning": {"effort": _effort(request)}}
    return body | {"max_tokens": request.max_tokens, "extra_body": reasoning}


def ollama_body(request: ModelRequest) -> Json:
    tight = request.model.profile.needs_tight_schema
    # Bounds keep a small model from running on. Long texts make the grammar too large to build.
    refused = frozenset() if tight else LENGTH_BOUNDS
    # Ollama enforces a schema without showing it, so the model would miss its descriptions.
    body = _body(request if tight else with_schema_if_it_fits(request), refused)
    if not request.thinking or request.effort in ("low", "medium"):
        body["reasoning_effort"] = "none"
    # Left out, the temperature would be 1 whatever the model's own is.
    return body | {"max_tokens": request.max_tokens, "seed": request.seed, "temperature": 0.7}


def _body(request: ModelRequest, refused: frozenset[str]) -> Json:
    parts = _parts(request)
    # Some servers take a list of parts only from models that see images.
    content = parts if request.images else "\n\n".join(part["text"] for part in parts)
    system = [{"role": "system", "content": request.system}] if request.system else []
    body: Json = {
        "model": request.model.name,
        "messages": [*system, {"role": "user", "content": content}],
        "stream_options": {"include_usage": True},
    }
    if request.enforced_schema:
        schema = bounds_in_words(request.enforced_schema, refused)
        values, depth = _size(schema)
        strict = values <= _STRICT_ENUM_VALUES and depth <= _STRICT_DEPTH
        named = {"name": schema.get("title", "Reply")[:64], "strict": strict, "schema": schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    return body


def _parts(request: ModelRequest) -> list[Json]:
    shared = [{"type": "text", "text": request.shared}] if request.shared else []
    images: list[Json] = [
        {"type": "image_url", "image_url": {"url": f"data:{each.media_type};base64,{each.base64}"}}
        for each in request.images
    ]
    return [*shared, *images, {"type": "text", "text": request.prompt}]


def _effort(request: ModelRequest) -> str:
    """Returns one of the three levels that all reasoning models have."""
    if not request.thinking:
        return "low"
    return "high" if request.effort == "max" else request.effort


def _size(schema: Schema) -> tuple[int, int]:
    """Returns how many enum values a schema has, and how deeply it nests."""
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    sizes = [_size(each) for each in (inner or ([schema["items"]] if "items" in schema else []))]
    values = len(schema.get("enum", ())) + sum(values for values, _ in sizes)
    return values, max((depth + 1 for _, depth in sizes), default=0)


class _CompletionCall:
    """An `SdkCall`. It reads chunks as plain JSON, since each service adds fields of its own."""

    _response: httpx2.Response

    def __init__(
        self, completions: AsyncCompletions, request: ModelRequest, dialect: Dialect
    ) -> None:
        self._completions = completions
        self._request = request
        self._dialect = dialect
        self._written: dict[str, list[str]] = {field: [] for field in _FIELDS}
        self._counts: Json = {}
        self._finish: str | None = None
        self._error = ""

    @asynccontextmanager
    async def send(self) -> AsyncIterator[httpx2.Response]:
        model = self._request.model.id
        try:
            stream = await self._completions.create(stream=True, **self._dialect(self._request))
        except openai.APIStatusError as error:
            raise _error(model, error.body, error.status_code, error.response.headers) from None
        except (openai.APIConnectionError, aiohttp.ClientError) as error:
            # The SDK lets aiohttp's error through if the answer is not HTTP.
            raise unreachable(model, error) from None
        async with stream:
            self._response = stream.response
            yield stream.response

    async def read_stream(self, on_event: Callable[[], None]) -> None:
        # The SDK's own iterator drops a chunk that holds an error. OpenRouter puts the failed
        # call's usage and cost into that chunk.
        self._response.headers["content-type"] = "text/event-stream"  # Not every server says so.
        async for event in httpx2.EventSource(self._response, max_event_size=None):
            if event.data.strip() not in ("", "[DONE]"):
                self.read_document(from_json(event.data))
                on_event()

    def read_document(self, body: Json) -> None:
        self._counts = body.get("usage") or self._counts
        choice = (body.get("choices") or [{}])[0]
        said = choice.get("delta") or choice.get("message") or {}
        for field, pieces in self._written.items():
            piece = said.get(field)
            if piece and isinstance(piece, str | list):
                pieces.append(piece if isinstance(piece, str) else _text_of(piece))
        finish = choice.get("finish_reason")
        if error := body.get("error") or choice.get("error") or (finish == "error" and finish):
            failure = _error(self._request.model.id, error)
            # OpenRouter follows a stop at the token limit with an error. A higher one mends that.
            self._finish = self._finish if self._finish == "length" else None
            self._error = str(failure)
            raise failure
        self._finish = finish or self._finish

    def usage(self) -> Usage | None:
        if not (counts := self._counts):
            written = "".join(map("".join, self._written.values()))
            return estimated_usage(self._request, written) if written else None
        cache = counts.get("prompt_tokens_details") or {}
        read, stored = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
        return Usage(
            input_tokens=max(0, (counts.get("prompt_tokens") or 0) - read - stored),
            output_tokens=counts.get("completion_tokens") or 0,
            cache_read_tokens=read,
            cache_write_tokens=stored,
        )

    def reply(self) -> ModelReply | None:
        if not self._finish:
            return None
        text, reasoning, reasoning_content, refusal = map("".join, self._written.values())
        stop: Stop = "refusal" if refusal else _STOPS.get(self._finish, "complete")
        if self._request.json_schema and stop == "complete" and not text.strip():
            # LM Studio and vLLM can take all that a thinking model writes for its thinking.
            text = reasoning_content or reasoning
        return ModelReply(
            text=text,
            stop=stop,
            detail=refusal or self._error,
            usage=self.usage() or estimated_usage(self._request, ""),
            billed_usd=self._billed(),
        )

    def _billed(self) -> float | None:
        if not isinstance(cost := self._counts.get("cost"), int | float):
            return None
        # With a key of one's own, OpenRouter's figure is only its fee.
        details = self._counts.get("cost_details") or {}
        upstream = self._counts.get("is_byok") and details.get("upstream_inference_cost")
        return float(cost + (upstream or 0))


def _text_of(parts: list[Json]) -> str:
    """Joins content that comes as a list of parts, without the parts that are thinking."""
    return "".join(part["text"] for part in parts if part.get("type") in ("text", "output_text"))


def _error(
    model: str, error: object, status: int | None = None, headers: Mapping[str, str] | None = None
) -> ProviderError:
    fields = error if isinstance(error, dict) else {"message": error or ""}
    code, kind = fields.get("code"), fields.get("type")
    if status is None:
        status = 400 if kind == "invalid_request_error" else 500
        status = int(str(code)) if str(code).isdecimal() else status
    message = str(fields.get("message") or fields.get("detail") or "")
    # OpenRouter keeps the words of the service behind it here.
    if isinstance(metadata := fields.get("metadata"), dict) and metadata.get("raw"):
        message += f": {metadata['raw']}"
    out_of_money = any(words in f"{code} {kind}" for words in _OUT_OF_MONEY)
    return status_error(model, status, message, headers or {}, out_of_money=out_of_money)
