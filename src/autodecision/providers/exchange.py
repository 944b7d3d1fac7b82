"""One request and its reply, within a time limit, whichever service it is.

Events are read from the SDK's raw response as plain JSON. The SDKs' own streams build a Pydantic
object for every token, which costs more than all the rest of a run.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import httpx2
from pydantic_core import from_json

from autodecision.analysis.tokens import count_tokens, prompt_tokens
from autodecision.errors import ProviderError
from autodecision.providers.base import CutStream
from autodecision.schemas.models import ModelReply, ModelRequest, Usage

Json = dict[str, Any]


class ReplyReader(Protocol):
    """Puts one service's reply together. Raises `ProviderError` for an error inside it."""

    def take_event(self, event: Json) -> None: ...

    def take_whole(self, body: Json) -> None:
        """For a server that answers with one document although a stream was asked for."""

    def usage(self) -> Usage | None:
        """What is billed so far, if anything is."""

    def reply(self) -> ModelReply | None:
        """None if the service has not said why the reply ended."""


async def exchange(
    request: ModelRequest,
    sending: Awaitable[httpx2.Response],
    reader: ReplyReader,
    on_begun: Callable[[], None],
    sdk_error: type[Exception],
) -> ModelReply:
    """`sdk_error` is what the SDK may raise when the connection breaks during the reply."""
    model = request.model.id
    failure = ProviderError(f"The reply of {model} broke off before its end.", transient=True)
    accepted = refused = False
    response = None
    try:
        async with asyncio.timeout(request.timeout_seconds):
            response = await sending
            accepted = "event-stream" in response.headers.get("content-type", "")
            try:
                await _read(response, reader, on_begun)
            finally:
                await response.aclose()
    except TimeoutError:
        late = f"{model} timed out after {request.timeout_seconds:g} s."
        failure, accepted = ProviderError(late, transient=True), True
    except (httpx2.RequestError, sdk_error):
        accepted = response is not None
    except (ValueError, LookupError, TypeError, AttributeError):
        garbled = f"The service of {model} sent something that is not a reply. Check its address."
        failure = ProviderError(garbled, transient=True)
    except ProviderError as error:
        failure, accepted, refused = error, False, True
    if reply := reader.reply():
        return reply
    # A model that reasons in secret has sent nothing yet, and is paid all the same.
    if usage := reader.usage() or (estimated_usage(request, "") if accepted else None):
        refused = refused and usage.output_tokens <= 1  # A stream opens with a count of one.
        raise CutStream(str(failure), usage, transient=failure.transient, refused=refused)
    raise failure


def estimated_usage(request: ModelRequest, written: str) -> Usage:
    """For a reply that ended without a count. It was not free."""
    return Usage(input_tokens=prompt_tokens(request), output_tokens=count_tokens(written))


async def _read(
    response: httpx2.Response, reader: ReplyReader, on_begun: Callable[[], None]
) -> None:
    if "json" in response.headers.get("content-type", ""):
        reader.take_whole(from_json(await response.aread()))
        on_begun()
        return
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (data := line[5:].strip()) not in (b"", b"[DONE]"):
                reader.take_event(from_json(data))
                on_begun()
