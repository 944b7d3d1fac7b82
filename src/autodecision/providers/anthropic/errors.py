"""Anthropic's errors, whether they come with a status or inside a stream."""

from collections.abc import Mapping

from autodecision.errors import ProviderError
from autodecision.providers.failures import refused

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
