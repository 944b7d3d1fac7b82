from datetime import date

import pytest

from autodecision.errors import BadInput
from autodecision.providers.catalog import DEFAULT_MODEL, DEFAULTS, look_up
from autodecision.schemas.models import Spend, Usage
from autodecision.settings import load_settings


def test_the_default_models_price():
    usage = Usage(input_tokens=10**6, output_tokens=10**5, cache_write_tokens=10**6, searches=3)
    assert look_up(DEFAULT_MODEL, load_settings()).cost(usage).usd == pytest.approx(5.53)


def test_other_models_come_from_genai_prices():
    model = look_up("anthropic:claude-sonnet-4-5", load_settings())
    assert (model.price.input, model.price.output, model.context_tokens) == (3, 15, 200_000)
    assert model.sees_images


def test_an_unknown_price_is_not_zero():
    model = look_up("openai:own-model", load_settings())
    assert model.cost(Usage(input_tokens=5)) == Spend(unpriced_tokens=5)


def test_a_users_entry_changes_only_the_fields_it_names():
    settings = load_settings({"catalog": {DEFAULT_MODEL: {"context_tokens": 9000}}})
    model = look_up(DEFAULT_MODEL, settings)
    assert (model.context_tokens, model.price.input, model.cutoff) == (9000, 2, date(2026, 10, 31))


@pytest.mark.parametrize("given", ["", "claude", "antropic:claude", "openai:", "openai:a\nb"])
def test_a_bad_id_shows_a_good_one(given):
    with pytest.raises(BadInput, match="PROVIDER:NAME, as in anthropic:"):
        look_up(given, load_settings())


@pytest.mark.parametrize(
    ("model", "limit", "thinks"),
    [
        (DEFAULT_MODEL, 128_000, True),
        ("anthropic:claude-fable-5-2", 128_000, True),
        ("anthropic:claude-sonnet-4-6", 128_000, True),
        ("anthropic:claude-haiku-4-5-20251001", 64_000, False),
        ("anthropic:claude-sonnet-4-20250514", 64_000, False),
        ("anthropic:claude-opus-4-1", 32_000, False),
        ("anthropic:claude-3-5-haiku-latest", 8192, False),
        ("openai:gpt-6.2-sol", 128_000, True),
        ("openai:gpt-5.3-chat-latest", 16_384, False),
        ("openai:gpt-4.1-mini", 32_768, False),
        ("openai:o4-mini", 100_000, True),
        ("openai:own-model", 16_000, True),
        ("openrouter:anthropic/claude-haiku-4.5", 64_000, True),
        ("openrouter:openai/gpt-6.1-sol:batch", 128_000, True),
        ("openrouter:google/gemini-2.5-pro", 65_535, True),
    ],
)
def test_known_models_have_their_own_output_limit(model, limit, thinks):
    found = look_up(model, load_settings())
    assert (found.max_output_tokens, found.thinks) == (limit, thinks)


@pytest.mark.parametrize("model", [each for pair in DEFAULTS.values() for each in pair])
def test_every_default_model_has_a_price_and_sees(model):
    found = look_up(model, load_settings())
    assert found.price.output > 0 and found.sees_images
