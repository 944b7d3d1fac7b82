"""Looks up a model's facts: in the user's catalog, then in our table, then in genai-prices."""

import re
from datetime import UTC, date, datetime
from typing import Any, get_args

from autodecision.errors import BadInput
from autodecision.providers.ollama_address import FULL_CONTEXT
from autodecision.schemas.models import Model, Price, ProviderName
from autodecision.settings import Settings

DEFAULT_MODEL = "anthropic:claude-sonnet-5-6"
QUICK_MODEL = "anthropic:claude-haiku-5-5"
DEFAULTS = {
    "anthropic": (DEFAULT_MODEL, QUICK_MODEL),
    "openai": ("openai:gpt-6.2-sol", "openai:gpt-6-luna"),
    "openrouter": ("openrouter:openai/gpt-6.1-sol", "openrouter:openai/gpt-6-luna"),
}
"""For each provider, in the order in which keys are tried: its model, and one for light work."""

Facts = dict[str, Any]

_CLAUDE = {"context_tokens": 1_000_000}
# They read more, at twice the price.
_SOL = {"context_tokens": 272_000, "price": {"input": 2, "output": 10, "cache_read": 0.1}}
_LUNA = {"context_tokens": 272_000, "price": {"input": 0.1, "output": 0.5, "cache_read": 0.01}}
_TABLE: dict[str, Facts] = {
    DEFAULT_MODEL: {
        **_CLAUDE,
        "price": {"input": 2, "output": 10, "cache_read": 0.1},
        "cutoff": date(2026, 10, 31),
    },
    "anthropic:claude-opus-5-6": {
        **_CLAUDE,
        "price": {"input": 4, "output": 20, "cache_read": 0.2},
        "cutoff": date(2026, 10, 31),
    },
    QUICK_MODEL: {
        "price": {"input": 0.1, "output": 0.5, "cache_read": 0.01},
        "cutoff": date(2026, 6, 30),
        # It reads more, at five times this price.
        "context_tokens": 100_000,
    },
    "openai:gpt-6.2-sol": {**_SOL, "cutoff": date(2026, 6, 1)},
    "openai:gpt-6-luna": _LUNA,
    "openrouter:openai/gpt-6.1-sol": _SOL,
    "openrouter:openai/gpt-6-luna": _LUNA,
}
_SEES_IMAGES = ("claude-", "gpt-4o", "gpt-4.1", "gpt-5", "gpt-6", "gemini-")
# genai-prices has no output limits. The first pattern that matches a name's start holds.
_OUTPUT_LIMITS = {
    r"claude-3-(haiku|sonnet|opus)": 4096,
    r"claude-3-5": 8192,
    r"claude-opus-4($|-[01]\b|-20)": 32_000,
    r"claude-(3-7|\w+-4($|-[05]\b|-20))": 64_000,
    r"claude-\w+-[4-9]": 128_000,
    r"gpt-(4o|.*-chat)": 16_384,
    r"gpt-4-1(?!\d)": 32_768,
    r"gpt-[5-9]": 128_000,
    r"o[134](?!-(mini-2024|preview))": 100_000,
    r"gemini-(2-5|[3-9])": 65_535,
}
_NEVER_THINKS = re.compile(r"gpt-([34]|.*-chat)")
# Anthropic's own API is never asked to let these think.
CLAUDES_WITHOUT_EFFORT = (
    *("claude-3", "claude-haiku-4", "claude-sonnet-4-0", "claude-sonnet-4-2", "claude-sonnet-4-5"),
    *("claude-opus-4-0", "claude-opus-4-1", "claude-opus-4-2", "claude-opus-4-5"),
)


def look_up(model_id: str, settings: Settings, reported: Facts | None = None) -> Model:
    """Returns the model with its facts. `reported` is what its own server says of it."""
    provider, name = split_id(model_id)
    model_id = f"{provider}:{name}"
    if provider == "ollama":
        context = settings.ollama_context or FULL_CONTEXT
        known = {"price": {"input": 0, "output": 0, "search": 0}, "context_tokens": context}
    else:
        known = _of_family(name) | (_TABLE.get(model_id) or _published(provider, name))
    users = settings.catalog.get(model_id)
    changes = users.model_dump(exclude_unset=True) if users else {}
    return Model.model_validate(
        {**known, **(reported or {}), **changes, "provider": provider, "name": name}
    )


def split_id(model_id: str) -> tuple[str, str]:
    provider, _, name = model_id.strip().partition(":")
    providers = get_args(ProviderName)
    if provider not in providers or not name or " " in name or not name.isprintable():
        raise BadInput(
            f"The model {model_id[:100]!r} is not PROVIDER:NAME, as in {DEFAULT_MODEL}."
            f" Providers: {', '.join(providers)}. For a model on this machine, add --local."
        )
    return provider, name


def _of_family(name: str) -> Facts:
    """Returns the facts that a model's name tells, whichever service offers it."""
    stem = name.rpartition("/")[2].partition(":")[0]
    facts: Facts = {"sees_images": stem.startswith(_SEES_IMAGES)}
    stem = stem.replace(".", "-")
    if limits := [limit for pattern, limit in _OUTPUT_LIMITS.items() if re.match(pattern, stem)]:
        facts["max_output_tokens"] = limits[0]
    never = _NEVER_THINKS.match(stem) or name.startswith(CLAUDES_WITHOUT_EFFORT)
    return facts | {"thinks": not never}


def _published(provider: str, name: str) -> Facts:
    from genai_prices.data_snapshot import get_snapshot

    facts: Facts = {}
    try:
        _, model = get_snapshot().find_provider_model(name, None, provider, None)
    except LookupError:
        return facts
    prices = model.get_prices(datetime.now(UTC))
    kinds = ("input", "output", "cache_read", "cache_write")
    listed = {kind: rate for kind in kinds if (rate := getattr(prices, f"{kind}_mtok", None))}
    # A price holds up to the prompt length at which a dearer tier starts.
    tiers = [tier.start for rate in listed.values() for tier in getattr(rate, "tiers", ())]
    if model.context_window:
        facts["context_tokens"] = max(2048, min([model.context_window, *tiers]))
    if listed.keys() >= {"input", "output"}:
        rates = {kind: float(getattr(rate, "base", rate)) for kind, rate in listed.items()}
        facts["price"] = Price(**rates)
    return facts
