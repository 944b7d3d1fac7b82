"""Estimates how large a text is to a model, and how much fits its prompt. Estimates lean high."""

import json

from pydantic_core import to_json

from autodecision.schemas.contract import Effort
from autodecision.schemas.models import Model, ModelEffort, ModelRequest, Spend, Usage

MODEL_EFFORT: dict[Effort, ModelEffort] = {
    "minimal": "low",
    "balanced": "medium",
    "thorough": "high",
    "exhaustive": "max",
}
_BYTES_PER_TOKEN = 3
_TOKENS_PER_IMAGE = 4800
_TOKENS_PER_SEARCH = 20_000
_FRAMING = 500
_LEAST_SCHEMA_AND_FRAMING = 2000
# Anthropic suggests 64,000 at its highest effort. The others are our own steps down from that.
_THINKING: dict[ModelEffort, int] = {"low": 4000, "medium": 12_000, "high": 32_000, "max": 64_000}
# What OpenAI advises for a reasoning model's thinking and reply together.
_LEAST_FOR_OPENAI = 25_000
_DIGITS = b"0123456789"


def count_tokens(text: str) -> int:
    data = text.encode(errors="replace")
    # Many tokenizers spend a token on each digit, which matters for tables.
    letters = len(data.translate(None, _DIGITS))
    return len(data) - letters + letters // _BYTES_PER_TOKEN + 1


def prompt_tokens(request: ModelRequest) -> int:
    texts = [request.system, request.shared, request.prompt]
    if request.paused_turn:
        texts.append(json.dumps(request.paused_turn))
    return sum(map(count_tokens, texts)) + len(request.images) * _TOKENS_PER_IMAGE


def worst_cost(request: ModelRequest) -> Spend:
    """Returns the most that a call should cost: nothing in the cache, and the longest reply."""
    schema = count_tokens(to_json(request.enforced_schema).decode())
    read = prompt_tokens(request) + max(schema + _FRAMING, _LEAST_SCHEMA_AND_FRAMING)
    read += request.web_searches * _TOKENS_PER_SEARCH
    return request.model.cost(
        Usage(
            cache_write_tokens=read, output_tokens=request.max_tokens, searches=request.web_searches
        )
    )


def thinking_tokens(model: Model, effort: ModelEffort, *, thinking: bool = True) -> int:
    """Returns the tokens that a call gets for thinking, on top of those for its reply."""
    # Some models cannot stop thinking, so a call that needs none is sent at low effort.
    effort = effort if thinking else "low"
    turned_off = model.provider == "ollama" and effort in ("low", "medium")
    return _THINKING[effort] if model.profile.may_think and not turned_off else 0


def output_tokens(model: Model, reply: int, effort: ModelEffort, *, thinking: bool = True) -> int:
    """Returns a call's `max_tokens`: those for its thinking, and `reply` more."""
    to_think = thinking_tokens(model, effort, thinking=thinking)
    advised = to_think and thinking and effort != "low" and model.provider == "openai"
    return min(max(reply + to_think, _LEAST_FOR_OPENAI if advised else 0), model.max_output_tokens)


def reply_tokens(model: Model, wanted: int) -> int:
    """Returns the tokens for a long reply: those wanted, or as many as the model writes well."""
    return min(wanted, model.profile.reply_tokens)
