import re
from dataclasses import fields
from pathlib import Path

import autodecision
from autodecision.providers.catalog import look_up
from autodecision.schemas.models import Model
from autodecision.schemas.profile import ModelProfile
from autodecision.settings import Settings

PACKAGE = Path(autodecision.__file__).parent
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8")
    for path in (*PACKAGE.rglob("*.py"), *PACKAGE.glob("prompts/texts/**/*.md"))
}


def profile(**facts):
    return Model(provider="openai", name="m", **facts).profile


def test_the_catalogs_small_key_decides_the_profile_and_is_all_that_is_stored(tmp_path):
    settings = Settings(home=tmp_path, catalog={"openai:m": {"small": True}})
    model = look_up("openai:m", settings)
    stored = model.model_dump()
    assert stored["small"] and "profile" not in stored
    assert not Model(**stored).profile.advises
    assert model.model_copy(update={"small": False}).profile.advises


def test_a_short_context_limits_what_is_shown_and_takes_no_ability_away():
    short = profile(context_tokens=3000)
    assert (short.fact_bytes, short.document_tokens, short.listed_items) == (1500, 1000, 10)
    assert short.looks_up and short.advises and not short.needs_short_instructions


def test_a_long_context_shows_a_small_model_no_more():
    assert profile(small=True, context_tokens=128_000) == profile(small=True, context_tokens=8192)


def test_a_model_may_think_only_if_it_can_and_is_not_small():
    assert profile().may_think
    assert not profile(thinks=False).may_think and not profile(small=True).may_think


def test_code_and_prompts_ask_for_every_field_and_for_no_other():
    asked = {name for text in SOURCES.values() for name in re.findall(r"\bprofile\.(\w+)", text)}
    assert asked == {each.name for each in fields(ModelProfile)}


def test_only_the_profile_asks_whether_a_model_is_small():
    asking = {
        path for path, text in SOURCES.items() if re.search(r"\.small\b|if (not )?small\b", text)
    }
    # These find the fact out from Ollama's listing, before there is a `Model`.
    finding_out = {path for path in asking if path.startswith(("service/", "providers/ollama"))}
    assert asking - finding_out == {"schemas/profile.py"}
