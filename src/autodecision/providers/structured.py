"""Gets JSON from services that may refuse a schema or its bounds, ignore it, or wrap the reply.

The JSON is picked out as a reply arrives and is stored beside the raw text. What a stored reply
means therefore never changes, however lenient a later release becomes.
"""

import json
import re
from collections.abc import Awaitable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic_core import from_json, to_json

from autodecision.analysis.text.tokens import prompt_tokens
from autodecision.errors import AccountRefused, ProviderError
from autodecision.providers.base import CutStream, RateLimited
from autodecision.schemas.models import ModelReply, ModelRequest, Usage

Schema = dict[str, Any]
_WORDS = {
    "minItems": "At least {} items.",
    "maxItems": "At most {} items.",
    "minLength": "At least {} characters.",
    "maxLength": "At most {} characters.",
    "minimum": "At least {}.",
    "maximum": "At most {}.",
    "exclusiveMinimum": "More than {}.",
    "exclusiveMaximum": "Less than {}.",
    "multipleOf": "A multiple of {}.",
}
ALL_BOUNDS = frozenset(_WORDS)
LENGTH_BOUNDS = frozenset({"minLength", "maxLength"})
SCHEMA_HEADING = "Reply with one JSON object that fits this JSON Schema, and with nothing else:"
# No service has a code for this refusal, and they do not agree on its status, so only its words
# tell. A false match costs nothing: the schema moves into the prompt, and replies are validated.
_ABOUT_THE_SCHEMA = re.compile(
    r"schema|grammar|response.?format|output.(config\.)?format|structured.output|guided.(json|dec)",
    re.IGNORECASE,
)
_OBJECT_OR_END_OF_THINKING = re.compile(r'\{\s*"|</think(?:ing)?>', re.IGNORECASE)
_MOST_OBJECTS_TRIED = 1000
# Without a grammar, models put plain line breaks into strings.
_DECODER = json.JSONDecoder(strict=False)


def bounds_in_words(schema: Schema, refused: frozenset[str]) -> Schema:
    """Moves the `refused` keywords into descriptions. The result is cached: do not change it."""
    return _reworded_once(to_json(schema), refused)


# Every seat of a council sends the same one.
@lru_cache(maxsize=256)
def _reworded_once(schema: bytes, refused: frozenset[str]) -> Schema:
    return _reworded(from_json(schema), refused)


def _reworded(schema: Schema, refused: frozenset[str]) -> Schema:
    node: Schema = {}
    words = []
    for keyword, value in schema.items():
        if keyword == "properties":
            node[keyword] = {name: _reworded(each, refused) for name, each in value.items()}
        elif keyword == "items":
            node[keyword] = _reworded(value, refused)
        elif keyword == "anyOf":
            node[keyword] = [_reworded(each, refused) for each in value]
        elif keyword not in refused:
            node[keyword] = value
        elif keyword == "minItems":
            # Every service can at least insist that a list is not empty.
            node[keyword] = min(value, 1)
            words += [_WORDS[keyword].format(value)] if value > 1 else []
        else:
            words.append(_WORDS[keyword].format(value))
    if words:
        node["description"] = " ".join([node.get("description", ""), *words]).lstrip()
    return node


def with_schema_in_prompt(request: ModelRequest) -> ModelRequest:
    if request.schema_in_prompt or not request.json_schema:
        return request
    schema = json.dumps(request.json_schema, ensure_ascii=False, separators=(",", ":"))
    prompt = f"{request.prompt}\n\n{SCHEMA_HEADING}\n{schema}"
    return request.model_copy(update={"prompt": prompt, "schema_in_prompt": True})


def with_schema_if_it_fits(request: ModelRequest) -> ModelRequest:
    """Adds the schema to the prompt, unless it would crowd the reply out of a short context."""
    showing = with_schema_in_prompt(request)
    fits = prompt_tokens(showing) + request.max_tokens // 2 <= request.model.context_tokens
    return showing if fits else request


async def structured_reply(request: ModelRequest, replying: Awaitable[ModelReply]) -> ModelReply:
    """Picks the JSON out of the reply. A refusal of the schema becomes a reply, at no cost."""
    try:
        reply = await replying
    except (AccountRefused, CutStream, RateLimited):
        raise
    except ProviderError as error:
        said = str(error).replace(request.model.name, "")
        if request.enforced_schema and _ABOUT_THE_SCHEMA.search(said):
            return ModelReply(text="", stop="schema_refused", detail=str(error), usage=Usage())
        raise
    if not request.json_schema or reply.stop != "complete":
        return reply
    json_text = ""
    with suppress(RecursionError):  # The reply is paid for, and must reach the ledger.
        json_text = extract_json(reply.text, request.json_schema)
    return reply.model_copy(update={"json_text": json_text})


def extract_json(text: str, schema: Schema) -> str:
    """Returns the answer as plain JSON, or "" if `text` is that already or holds no answer."""
    try:
        whole = from_json(text)
    except ValueError:
        whole = None
    answer = whole if isinstance(whole, dict) else _last_answer(text, schema)
    if answer is None:
        return ""
    respelled = _respelled(answer, schema)
    return "" if respelled == whole else json.dumps(respelled)


def _last_answer(text: str, schema: Schema) -> dict[str, Any] | None:
    """Finds the last object with most of the schema's fields. One in thinking tags is a draft."""
    fields, answer, position = schema.get("properties", {}).keys(), None, 0
    for _ in range(_MOST_OBJECTS_TRIED):
        if not (found := _OBJECT_OR_END_OF_THINKING.search(text, position)):
            break
        position = found.end()
        if found[0].startswith("<"):
            answer = None
            continue
        with suppress(ValueError):
            value, position = _DECODER.raw_decode(text, found.start())
            if len(fields & value.keys()) * 2 > len(fields):
                answer = value
    return answer


def _respelled(value: Any, node: Schema) -> Any:
    """Returns the value, with the members of enums in the schema's own capitals."""
    if isinstance(value, dict) and (fields := node.get("properties")):
        return {name: _respelled(each, fields.get(name, {})) for name, each in value.items()}
    if isinstance(value, list) and "items" in node:
        return [_respelled(each, node["items"]) for each in value]
    if isinstance(value, str) and (members := node.get("enum")) and value not in members:
        alike = [each for each in members if str(each).casefold() == value.strip().casefold()]
        return alike[0] if len(alike) == 1 else value
    for option in node.get("anyOf", ()):
        value = _respelled(value, option)
    return value
