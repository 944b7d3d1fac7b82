"""What all model services share: their interface, one timed call, and their kinds of error."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

import httpx2

from autodecision.analysis.text.tokens import count_tokens, prompt_tokens
from autodecision.errors import AccountRefused, Outage, ProviderError
from autodecision.logs import redact
from autodecision.schemas.models import ModelReply, ModelRequest, Usage

Json = dict[str, Any]
_TRANSIENT_STATUSES = (408, 409, 425, 429)
_LONGEST_WAIT_SECONDS = 900
_LONGEST_MESSAGE = 500
_OUT_OF_MONEY = "Add credit or raise the account's limit, then retry the run."
_ADVICE = {
    401: "Check the key.",
    402: "Add credit, then retry the run.",
    404: "Check the model's name.",
}


class ModelProvider(Protocol):
    async def complete(self, request: ModelRequest, on_begun: Callable[[], None]) -> ModelReply:
        """Sends one call, once. `on_begun` is called when the reply starts to arrive."""

    async def close(self) -> None: ...


class RateLimited(ProviderError):
    """The service wants fewer calls, so all of them pause."""


class CutStream(ProviderError):
    """A reply broke off or timed out. `usage` is what is known to be billed.

    `refused` says that the service itself ended it before writing anything, so there is no more.
    """

    def __init__(
        self, message: str, usage: Usage, *, transient: bool = True, refused: bool = False
    ) -> None:
        super().__init__(message, transient=transient)
        self.usage = usage
        self.refused = refused


class SdkCall(Protocol):
    """One call through an SDK. It keeps what has arrived, so that a failed call can be billed.

    An error that the service reports, also inside a reply, is raised as a `ProviderError`.
    """

    def send(self) -> AbstractAsyncContextManager[httpx2.Response]:
        """Enters once the response's headers have come. Leaving early closes the connection."""

    async def read_stream(self, on_event: Callable[[], None]) -> None: ...

    def read_document(self, body: Json) -> None:
        """Reads the reply of a server that sends one document although a stream was asked for."""

    def usage(self) -> Usage | None:
        """Returns what is billed so far, if anything is."""

    def reply(self) -> ModelReply | None:
        """Returns None if the service has not said why the reply ended."""


async def run_call(
    request: ModelRequest, call: SdkCall, on_begun: Callable[[], None]
) -> ModelReply:
    """Returns the reply within the request's time limit. Raises `CutStream` if a failure costs."""
    model = request.model.id
    failure = ProviderError(f"The reply of {model} broke off before its end.", transient=True)
    accepted = refused = False
    try:
        async with asyncio.timeout(request.timeout_seconds), call.send() as response:
            content_type = response.headers.get("content-type", "")
            accepted = "event-stream" in content_type
            if "json" in content_type:
                await response.aread()
                call.read_document(response.json())
                on_begun()
            else:
                await call.read_stream(on_begun)
    except TimeoutError:
        late = f"{model} timed out after {request.timeout_seconds:g} s."
        failure, accepted = ProviderError(late, transient=True), True
    except httpx2.RequestError:
        accepted = True
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        garbled = f"The service of {model} sent something that is not a reply. Check its address."
        failure = ProviderError(garbled, transient=True)
    except ProviderError as error:
        failure, accepted, refused = error, False, True
    if reply := call.reply():
        return reply
    # A model that reasons in secret has sent nothing yet, and is paid all the same.
    if usage := call.usage() or (estimated_usage(request, "") if accepted else None):
        refused = refused and usage.output_tokens <= 1  # A stream opens with a count of one.
        raise CutStream(str(failure), usage, transient=failure.transient, refused=refused)
    raise failure


def estimated_usage(request: ModelRequest, written: str) -> Usage:
    """Estimates the usage of a reply that ended without a count, and was not free."""
    return Usage(input_tokens=prompt_tokens(request), output_tokens=count_tokens(written))


def status_error(
    model: str, status: int, message: str, headers: Mapping[str, str], *, out_of_money: bool = False
) -> ProviderError:
    """Returns the error for an HTTP status, with the service's own words."""
    said = " ".join(redact(message).split())[:_LONGEST_MESSAGE].rstrip(".") or "no reason given"
    advice = _OUT_OF_MONEY if out_of_money else _ADVICE.get(status, "")
    transient = not out_of_money and is_transient(status)
    kind: type[ProviderError] = RateLimited if status == 429 else ProviderError
    if out_of_money or status in _ADVICE:
        kind = AccountRefused
    return kind(
        f"{model} answered {status}: {said}. {advice}".rstrip(),
        transient=transient,
        retry_after=retry_after(headers) if transient else None,
    )


def unreachable(model: str, error: Exception) -> ProviderError:
    cause = error.__cause__ or error
    reason = str(cause).rstrip(".") or type(cause).__name__
    return ProviderError(f"The service of {model} cannot be reached: {reason}.", transient=True)


def outage(last: ProviderError, seconds: float) -> Outage:
    """Returns the error for a transient failure that lasted too long."""
    waited = f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{seconds:.0f} s"
    return Outage(
        f"{last} That went on for {waited}. Once the service is back, retry the run.",
        transient=True,
    )


def is_transient(status: int) -> bool:
    return status in _TRANSIENT_STATUSES or status >= 500


def retry_after(headers: Mapping[str, str]) -> float | None:
    seconds = 0.0
    with suppress(ValueError, TypeError):
        if milliseconds := headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1000
        elif (given := headers.get("retry-after", ""))[:1].isalpha():
            seconds = (parsedate_to_datetime(given) - datetime.now(UTC)).total_seconds()
        else:
            seconds = float(given)
    return min(seconds, _LONGEST_WAIT_SECONDS) if seconds > 0 else None
