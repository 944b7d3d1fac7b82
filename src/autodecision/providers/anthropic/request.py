"""The body of a Messages request."""

from autodecision.providers.bounds import ALL_BOUNDS, bounds_in_words
from autodecision.providers.catalog import CLAUDES_WITHOUT_EFFORT
from autodecision.providers.exchange import Json
from autodecision.schemas.models import ModelRequest

_WEB_SEARCH = {"type": "web_search_20260318", "name": "web_search", "allowed_callers": ["direct"]}
_THINKS_ONLY_IF_ASKED = ("claude-opus-4", "claude-sonnet-4")
# Any other model answers 400 to these. Later ones always think, and can only be asked for less.
_THINKING_OFF = {
    "claude-haiku-5-5": "disabled",
    "claude-opus-5": "disabled",
    "claude-sonnet-5": "disabled",
    "claude-sonnet-5-5": "between_tools",
}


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
