"""What the services' errors have in common: a message, and whether trying again can help."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from autodecision.errors import AccountRefused, Outage, ProviderError
from autodecision.logs import redact
from autodecision.providers.base import RateLimited

_PASSING_STATUSES = (408, 409, 425, 429)
_LONGEST_WAIT_SECONDS = 900
_LONGEST_MESSAGE = 500
_OUT_OF_MONEY = "Add credit or raise the account's limit, then retry the run."
_ADVICE = {
    401: "Check the key.",
    402: "Add credit, then retry the run.",
    404: "Check the model's name.",
}


def refused(
    model: str, status: int, message: str, headers: Mapping[str, str], *, out_of_money: bool = False
) -> ProviderError:
    """The error for a status, in the service's own words."""
    said = " ".join(redact(message).split())[:_LONGEST_MESSAGE].rstrip(".") or "no reason given"
    advice = _OUT_OF_MONEY if out_of_money else _ADVICE.get(status, "")
    transient = not out_of_money and is_passing(status)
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
    """The error for a passing failure that did not pass in time."""
    waited = f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{seconds:.0f} s"
    return Outage(
        f"{last} That went on for {waited}. Once the service is back, retry the run.",
        transient=True,
    )


def is_passing(status: int) -> bool:
    return status in _PASSING_STATUSES or status >= 500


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
