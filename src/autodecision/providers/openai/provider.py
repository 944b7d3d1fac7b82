"""Calls to a chat completions API."""

import os
from collections.abc import Callable

import httpx2
import openai
from pydantic_core import to_json

from autodecision.providers.connections import http_client
from autodecision.providers.credentials import base_url
from autodecision.providers.exchange import exchange
from autodecision.providers.failures import unreachable
from autodecision.providers.openai.errors import compatible_error
from autodecision.providers.openai.request import Dialect, openai_body, openrouter_body
from autodecision.providers.openai.stream import CompletionReader
from autodecision.providers.structured import structured_reply
from autodecision.schemas.models import ModelReply, ModelRequest


class CompatibleProvider:
    def __init__(self, url: str, key: str, dialect: Dialect) -> None:
        self._dialect = dialect
        self._sdk = openai.AsyncOpenAI(
            api_key=key, base_url=url, max_retries=0, http_client=http_client(url)
        )
        if dialect is not openai_body:
            # The SDK takes these from the environment, and they are OpenAI's business alone.
            self._sdk.organization = self._sdk.project = None

    async def complete(self, request: ModelRequest, on_begun: Callable[[], None]) -> ModelReply:
        reader = CompletionReader(request)
        replying = exchange(request, self._send(request), reader, on_begun, openai.APIError)
        return await structured_reply(request, replying)

    async def close(self) -> None:
        await self._sdk.close()

    async def _send(self, request: ModelRequest) -> httpx2.Response:
        body = to_json(self._dialect(request))
        try:
            return await self._sdk.post(
                "/chat/completions", cast_to=httpx2.Response, content=body, stream=True
            )
        except openai.APIStatusError as error:
            status, headers = error.status_code, error.response.headers
            raise compatible_error(request.model.id, error.body, status, headers) from None
        except openai.APIConnectionError as error:
            raise unreachable(request.model.id, error) from None


def openai_provider(key: str) -> CompatibleProvider:
    url = base_url("openai", os.environ)
    return CompatibleProvider(url, key, openai_body)


def openrouter_provider(key: str) -> CompatibleProvider:
    url = base_url("openrouter", os.environ)
    return CompatibleProvider(url, key, openrouter_body)
