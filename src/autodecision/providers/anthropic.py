"""Calls Claude through Anthropic's SDK."""

import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

import anthropic
import httpx2
from anthropic.lib.streaming import AsyncMessageStream
from anthropic.resources import AsyncMessages
from anthropic.types import Message

from autodecision.analysis.text.tokens import count_tokens
from autodecision.errors import ProviderError
from autodecision.providers.base import Json, run_call, status_error, unreachable
from autodecision.providers.catalog import CLAUDES_WITHOUT_EFFORT
from autodecision.providers.credentials import base_url
from autodecision.providers.http import client_options
from autodecision.providers.structured import ALL_BOUNDS, bounds_in_words, structured_reply
from autodecision.schemas.models import Citation, ModelReply, ModelRequest, Stop, Usage

_WEB_SEARCH = {"type": "web_search_20260318", "name": "web_search", "allowed_callers": ["direct"]}
_THINKS_ONLY_IF_ASKED = ("claude-opus-4", "claude-sonnet-4")
# Any other model answers 400 to these. Later ones always think, and can only be asked for less.
_THINKING_OFF = {
    "claude-haiku-5-5": "disabled",
    "claude-opus-5": "disabled",
    "claude-sonnet-5": "disabled",
    "claude-sonnet-5-5": "between_tools",
}
_STOPS: dict[str, Stop] = {
    "max_tokens": "max_tokens",
    "model_context_window_exceeded": "max_tokens",
    "refusal": "refusal",
    "pause_turn": "paused",
    "schema_enforcement_failed": "schema_failed",
}
_WRITTEN_FIELDS = ("text", "thinking", "input")
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}
# No type or code tells these from other 400s: "You have reached your specified (workspace) API
# usage limits" and "Your credit balance is too low".
_SPEND_LIMIT_WORDS = (
    *("spend limit", "spend_limit", "spending limit", "usage limit", "credit balance"),
)


class AnthropicProvider:
    def __init__(self, key: str) -> None:
        url = base_url("anthropic", os.environ)
        self._sdk = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=url,
            max_retries=0,
            http_client=anthropic.DefaultAioHttpClient(**client_options(url)),
            open_telemetry=False,
        )
        self._messages = self._sdk.messages  # The SDK imports this on first use.

    async def complete(self, request: ModelRequest, on_begun: Callable[[], None]) -> ModelReply:
        call = _MessageCall(self._messages, request)
        return await structured_reply(request, run_call(request, call, on_begun))

    async def close(self) -> None:
        await self._sdk.close()


def _arguments(request: ModelRequest) -> Json:
    messages = [{"role": "user", "content": _content(request)}]
    if request.paused_turn:
        messages.append({"role": "assistant", "content": request.paused_turn})
    effort, thinking = _deliberation(request)
    output: Json = {"effort": effort} if effort else {}
    if request.enforced_schema:
        schema = bounds_in_words(request.enforced_schema, ALL_BOUNDS)
        output["format"] = {"type": "json_schema", "schema": schema}
    body = {
        "model": request.model.name,
        "max_tokens": request.max_tokens,
        "system": request.system,
        "messages": messages,
        "output_config": output,
        "thinking": thinking and {"type": thinking},
        "tools": request.web_searches and [_WEB_SEARCH | {"max_uses": request.web_searches}],
    }
    return {field: value for field, value in body.items() if value}


def _content(request: ModelRequest) -> list[Json]:
    """Puts what a whole council shares first, so that the cache can hold it."""
    blocks: list[Json] = []
    if request.shared.strip():
        cached = {"cache_control": {"type": "ephemeral"}}
        blocks.append({"type": "text", "text": request.shared, **cached})
    for image in request.images:
        source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
        blocks.append({"type": "image", "source": source})
    return [*blocks, {"type": "text", "text": request.prompt}]


def _deliberation(request: ModelRequest) -> tuple[str | None, str | None]:
    """Returns the effort and the type of thinking, each None where the model would refuse it."""
    name = request.model.name
    if name.startswith(CLAUDES_WITHOUT_EFFORT):
        return None, None
    if request.thinking:
        return request.effort, "adaptive" if name.startswith(_THINKS_ONLY_IF_ASKED) else None
    return "low", _THINKING_OFF.get(name)


class _MessageCall:
    """An `SdkCall`. The SDK's stream puts the message together."""

    _stream: AsyncMessageStream[None]

    def __init__(self, messages: AsyncMessages, request: ModelRequest) -> None:
        self._messages = messages
        self._request = request
        self._message: Message | None = None

    @asynccontextmanager
    async def send(self) -> AsyncIterator[httpx2.Response]:
        model, answered = self._request.model.id, False
        try:
            async with self._messages.stream(**_arguments(self._request)) as self._stream:
                answered = True
                yield self._stream.response
        except anthropic.APIStatusError as error:
            # An error inside a stream carries the stream's 200.
            status = None if answered else error.status_code
            raise _error(model, error.body, status, error.response.headers) from None
        except anthropic.APIConnectionError as error:
            if answered:
                raise httpx2.ReadError(str(error)) from error
            raise unreachable(model, error) from None

    async def read_stream(self, on_event: Callable[[], None]) -> None:
        async for event in self._stream:
            if event.type == "message_start":
                self._message = self._stream.current_message_snapshot  # It grows in place.
            on_event()

    def read_document(self, body: Json) -> None:
        if body.get("error"):
            raise _error(self._request.model.id, body)
        self._message = Message.construct(**body)

    def usage(self) -> Usage | None:
        if not (message := self._message) or not (counts := message.usage):
            return None
        written = counts.output_tokens or 0
        if not message.stop_reason:
            # The true count comes only at the end.
            parts = (block.get(field) for block in self._blocks() for field in _WRITTEN_FIELDS)
            written = max(written, count_tokens("".join(map(str, filter(None, parts)))))
        return Usage(
            input_tokens=counts.input_tokens or 0,
            output_tokens=written,
            cache_read_tokens=counts.cache_read_input_tokens or 0,
            cache_write_tokens=counts.cache_creation_input_tokens or 0,
            searches=(counts.server_tool_use and counts.server_tool_use.web_search_requests) or 0,
        )

    def reply(self) -> ModelReply | None:
        if not (message := self._message) or not message.stop_reason:
            return None
        blocks, stop = self._blocks(), _STOPS.get(message.stop_reason, "complete")
        details = message.stop_details
        reason = details and (details.explanation or details.category)
        return ModelReply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            stop=stop,
            detail=reason or _search_errors(blocks),
            usage=self.usage() or Usage(),
            citations=_citations(blocks, self._request.paused_turn),
            paused_turn=blocks if stop == "paused" else [],
        )

    def _blocks(self) -> list[Json]:
        """Returns the content as plain JSON, which is how a paused turn is stored and sent back."""
        content = self._message.content if self._message else None
        return [block.to_dict(mode="json", warnings=False) for block in content or ()]


def _search_outcomes(blocks: list[Json]) -> list[Json | list[Json]]:
    """Returns, for each search, a list of results or else an error."""
    return [block["content"] for block in blocks if block["type"] == "web_search_tool_result"]


def _search_errors(blocks: list[Json]) -> str:
    codes = {each["error_code"] for each in _search_outcomes(blocks) if isinstance(each, dict)}
    return f"web search failed: {', '.join(sorted(codes))}" if codes else ""


def _citations(blocks: list[Json], earlier_blocks: list[Json]) -> list[Citation]:
    ages = {
        result["url"]: result.get("page_age")
        for outcome in _search_outcomes(earlier_blocks + blocks)
        if isinstance(outcome, list)
        for result in outcome
    }
    return [
        Citation(
            url=cited["url"],
            title=cited.get("title") or cited["url"],
            text=cited.get("cited_text") or "",
            published=ages.get(cited["url"]),
        )
        for block in blocks
        for cited in block.get("citations") or ()
        if cited.get("url")
    ]


def _error(
    model: str, body: object, status: int | None = None, headers: Mapping[str, str] | None = None
) -> ProviderError:
    error = body.get("error") if isinstance(body, dict) else None
    if not isinstance(error, dict):
        error = {"message": error or body or ""}
    status = status or _STATUS_OF_TYPE.get(error.get("type", ""), 500)
    message = str(error.get("message", ""))
    reason = f"{message} {error.get('details')}".lower()
    out_of_money = status in (400, 429) and any(words in reason for words in _SPEND_LIMIT_WORDS)
    return status_error(model, status, message, headers or {}, out_of_money=out_of_money)
