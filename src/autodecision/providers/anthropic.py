"""Calls Claude through Anthropic's SDK."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping

import anthropic
import httpx2
from pydantic_core import from_json, to_json

from autodecision.analysis.text.tokens import count_tokens
from autodecision.errors import ProviderError
from autodecision.providers.base import Json, exchange, refused, unreachable
from autodecision.providers.catalog import CLAUDES_WITHOUT_EFFORT
from autodecision.providers.credentials import base_url
from autodecision.providers.http import http_client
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
_FIELD_OF_DELTA = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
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
        # In full, which spares the SDK from joining two URLs on every call.
        self._endpoint = f"{url.rstrip('/')}/v1/messages"
        self._sdk = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=url,
            max_retries=0,
            http_client=http_client(url),
            open_telemetry=False,
        )

    async def complete(self, request: ModelRequest, on_begun: Callable[[], None]) -> ModelReply:
        reader = MessageReader(request.model.id, request.paused_turn)
        replying = exchange(request, self._send(request), reader, on_begun, anthropic.APIError)
        return await structured_reply(request, replying)

    async def close(self) -> None:
        await self._sdk.close()

    async def _send(self, request: ModelRequest) -> httpx2.Response:
        # As bytes, because the SDK walks a body that it is given as data, value by value.
        body = to_json(message_body(request))
        try:
            return await self._sdk.post(
                self._endpoint, cast_to=httpx2.Response, content=body, stream=True
            )
        except anthropic.APIStatusError as error:
            status, headers = error.status_code, error.response.headers
            raise anthropic_error(request.model.id, error.body, status, headers) from None
        except anthropic.APIConnectionError as error:
            raise unreachable(request.model.id, error) from None


def message_body(request: ModelRequest) -> Json:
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
        "stream": True,
        "system": request.system,
        "messages": messages,
        "output_config": output,
        "thinking": thinking and {"type": thinking},
        "tools": request.web_searches and [_WEB_SEARCH | {"max_uses": request.web_searches}],
    }
    return {field: value for field, value in body.items() if value}


def _content(request: ModelRequest) -> list[Json]:
    """What a whole council shares comes first, so that the cache can hold it."""
    blocks: list[Json] = []
    if request.shared.strip():
        cached = {"cache_control": {"type": "ephemeral"}}
        blocks.append({"type": "text", "text": request.shared, **cached})
    for image in request.images:
        source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
        blocks.append({"type": "image", "source": source})
    return [*blocks, {"type": "text", "text": request.prompt}]


def _deliberation(request: ModelRequest) -> tuple[str | None, str | None]:
    """The effort and the type of thinking, each None where the model would refuse it."""
    name = request.model.name
    if name.startswith(CLAUDES_WITHOUT_EFFORT):
        return None, None
    if request.thinking:
        return request.effort, "adaptive" if name.startswith(_THINKS_ONLY_IF_ASKED) else None
    return "low", _THINKING_OFF.get(name)


class MessageReader:
    def __init__(self, model: str, earlier_blocks: list[Json]) -> None:
        self._model = model
        self._earlier_blocks = earlier_blocks
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._counts: Json = {}
        self._ending: Json = {}

    def take_event(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "message_start":
                self._count(event["message"])
            case "message_delta":
                self._ending = event["delta"]
                self._count(event)
            case "error":
                raise anthropic_error(self._model, event)

    def take_whole(self, body: Json) -> None:
        if body.get("error"):
            raise anthropic_error(self._model, body)
        self._blocks, self._ending = dict(enumerate(body["content"])), body
        self._count(body)

    def usage(self) -> Usage | None:
        if not (counts := self._counts):
            return None
        written = counts.get("output_tokens", 0)
        if not self._ending:
            # The true count comes only at the end.
            written = max(written, count_tokens("".join(map("".join, self._pieces.values()))))
        return Usage(
            input_tokens=counts.get("input_tokens", 0),
            output_tokens=written,
            cache_read_tokens=counts.get("cache_read_input_tokens", 0),
            cache_write_tokens=counts.get("cache_creation_input_tokens", 0),
            searches=counts.get("server_tool_use", {}).get("web_search_requests", 0),
        )

    def reply(self) -> ModelReply | None:
        if not (reason := self._ending.get("stop_reason")):
            return None
        blocks, stop = self._whole_blocks(), _STOPS.get(reason, "complete")
        details = self._ending.get("stop_details") or {}
        return ModelReply(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            stop=stop,
            detail=details.get("explanation") or details.get("category") or _search_errors(blocks),
            usage=self.usage() or Usage(),
            citations=_citations(blocks, self._earlier_blocks),
            paused_turn=blocks if stop == "paused" else [],
        )

    def _count(self, holder: Json) -> None:
        counts = holder.get("usage") or {}
        self._counts |= {name: count for name, count in counts.items() if count is not None}

    def _extend(self, index: int, delta: Json) -> None:
        block = self._blocks[index]
        if field := _FIELD_OF_DELTA.get(delta["type"]):
            self._pieces[index, field].append(delta[field])
        elif delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]

    def _whole_blocks(self) -> list[Json]:
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, field), pieces in self._pieces.items():
            block, text = blocks[index], "".join(pieces)
            if field != "partial_json":
                block[field] = (block.get(field) or "") + text
            elif text:
                block["input"] = from_json(text, allow_partial=True)
        return list(blocks.values())


def _search_outcomes(blocks: list[Json]) -> list[Json | list[Json]]:
    """For each search, a list of results or else an error."""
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


def anthropic_error(
    model: str, body: object, status: int | None = None, headers: Mapping[str, str] | None = None
) -> ProviderError:
    error = body.get("error") if isinstance(body, dict) else None
    if not isinstance(error, dict):
        error = {"message": error or body or ""}
    status = status or _STATUS_OF_TYPE.get(error.get("type", ""), 500)
    message = str(error.get("message", ""))
    reason = f"{message} {error.get('details')}".lower()
    out_of_money = status in (400, 429) and any(words in reason for words in _SPEND_LIMIT_WORDS)
    return refused(model, status, message, headers or {}, out_of_money=out_of_money)
