"""Calls to Anthropic's Messages API."""

import os
from collections.abc import Callable

import anthropic
import httpx2
from pydantic_core import to_json

from autodecision.providers.anthropic.errors import anthropic_error
from autodecision.providers.anthropic.request import message_body
from autodecision.providers.anthropic.stream import MessageReader
from autodecision.providers.connections import http_client
from autodecision.providers.credentials import base_url
from autodecision.providers.exchange import exchange
from autodecision.providers.failures import unreachable
from autodecision.providers.structured import structured_reply
from autodecision.schemas.models import ModelReply, ModelRequest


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
