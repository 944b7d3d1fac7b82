"""`--dry-run` gives one estimate, and says what happens at the limit."""

import zipfile

import pytest

from autodecision import Client
from autodecision.providers.catalog import DEFAULT_MODEL, look_up
from autodecision.schemas.steps import LedgerEntry
from tests.support.cases import CASES

DRY_RUN = ["run", "Cut prices?", "--dry-run", "--search", "none", "--model"]
AT_THE_LIMIT = "the run waits for you to raise it or to stop"


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
async def test_the_estimate_is_near_what_a_recorded_runs_tokens_would_cost(case):
    """The replies were model-written and relayed, so they hold no thinking."""
    client = Client()
    with zipfile.ZipFile(case.recording) as archive:
        calls = [archive.read(name) for name in archive.namelist() if "/calls/" in name]
    replies = [LedgerEntry.model_validate_json(each).reply for each in calls]
    model = look_up(DEFAULT_MODEL, client.settings)
    usd = sum(model.cost(each.usage).usd for each in replies if each)
    preview = await client.preview(case.request(model=[DEFAULT_MODEL]))
    assert usd / 2 < preview.cost_expected_usd < usd * 2


def test_it_advises_a_higher_limit_only_if_the_estimate_passes_this_one(command):
    expected = command(*DRY_RUN, DEFAULT_MODEL, "--json").json["cost_expected_usd"]
    printed = command(*DRY_RUN, DEFAULT_MODEL).out
    assert f"about ${expected:.2f}" in printed and "Limit:  $5.00\n" in printed
    assert AT_THE_LIMIT in printed
    assert "consider --max-cost 3" in command(*DRY_RUN, DEFAULT_MODEL, "--max-cost", "1").out


def test_at_an_unknown_price_it_gives_the_limit_in_tokens(command):
    printed = command(*DRY_RUN, "openai:unheard-of").out
    assert "1,000,000 tokens" in printed and AT_THE_LIMIT in printed
