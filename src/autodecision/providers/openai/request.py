"""The body of a chat completion request, in each service's dialect."""

import re
from collections.abc import Callable

from autodecision.providers.bounds import ALL_BOUNDS, LENGTH_BOUNDS, Schema, bounds_in_words
from autodecision.providers.exchange import Json
from autodecision.providers.structured import with_schema_if_it_fits
from autodecision.schemas.models import ModelRequest

Dialect = Callable[[ModelRequest], Json]

_REASONING_MODEL = re.compile(r"(o\d|gpt-[5-9])(?!.*-(chat|pro|search))")
_STRICT_ENUM_VALUES = 1000
_STRICT_DEPTH = 10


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
    return body | {"max_tokens": request.max_tokens, "reasoning": {"effort": _effort(request)}}


def ollama_body(request: ModelRequest) -> Json:
    # Bounds keep a small model from running on. Long texts make the grammar too large to build.
    refused = frozenset() if request.model.small else LENGTH_BOUNDS
    # Ollama enforces a schema without showing it, so the model would miss its descriptions.
    body = _body(request if request.model.small else with_schema_if_it_fits(request), refused)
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
        "stream": True,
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
    """Only these three levels are common to all reasoning models."""
    if not request.thinking:
        return "low"
    return "high" if request.effort == "max" else request.effort


def _size(schema: Schema) -> tuple[int, int]:
    """How many enum values a schema has, and how deeply it nests."""
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    sizes = [_size(each) for each in (inner or ([schema["items"]] if "items" in schema else []))]
    values = len(schema.get("enum", ())) + sum(values for values, _ in sizes)
    return values, max((depth + 1 for _, depth in sizes), default=0)
