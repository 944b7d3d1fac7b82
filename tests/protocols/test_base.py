"""What a request becomes before any workflow starts. None of these needs Temporal."""

import asyncio
import json
import os
from datetime import UTC, datetime
from unittest import mock

import pytest

from autodecision import Client
from autodecision.client import runs
from autodecision.errors import BadInput
from autodecision.protocols.prepare import prepare
from autodecision.schemas.backtest import Backtest
from autodecision.schemas.batch import Batch
from autodecision.schemas.compare import Compare
from autodecision.schemas.consensus import Consensus
from autodecision.schemas.loop.requests import Decide, Quick
from autodecision.schemas.review import Review
from autodecision.schemas.tribunal import Docket, HearingRequest
from autodecision.session import Session
from tests.support.environment import TEST_KEY
from tests.support.fake_ollama import FakeOllama
from tests.support.journals import add_decisions, decision

OLDER, NEWER = "anthropic:claude-sonnet-4-5", "anthropic:claude-opus-5-6"
DOCKET = Docket(id="1", asked=datetime.now(UTC), question="Rename it?", context="", mode="binding")


@pytest.fixture(autouse=True)
def ollama():
    with FakeOllama() as running:
        os.environ["OLLAMA_HOST"] = running.url
        running.add("mine", 1e8)
        yield running


@pytest.fixture
def home(tmp_path):
    add_decisions(tmp_path / "home", decision("cut", local=True))
    return tmp_path / "home"


@pytest.fixture
def client(home, monkeypatch):
    """Its runs get their folders and stay `running`, since no workflow is launched."""
    os.environ["ANTHROPIC_API_KEY"] = TEST_KEY
    for owner, name in ((Session, "temporal"), (runs, "_launch"), (runs, "_fetch_sentence_model")):
        monkeypatch.setattr(owner, name, mock.AsyncMock())
    monkeypatch.setattr(Client, "progress", mock.AsyncMock(return_value=None))
    return Client(home, search="none")


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(("model", "plays"), [([], NEWER), (["ollama:mine"], "ollama:mine")])
async def test_a_named_model_wins_over_the_only_role(home, model, plays):
    client = Client(home, model=OLDER, roles={"tribunal": NEWER, "extractor": NEWER})
    await asyncio.to_thread(add_decisions, home, decision("hosted"))
    entry = await client.review("hosted")
    for request in (HearingRequest(docket=DOCKET, model=model), Review(entry=entry, model=model)):
        [phase] = (await client.preview(request)).phases
        assert phase.models == [plays]


async def test_the_only_role_needs_no_key_of_another_model(home):
    client = Client(home, roles={"writer": "openrouter:a", "tribunal": "openrouter:b"})
    entry, model = await client.review("cut"), ["ollama:mine"]
    for request in (HearingRequest(docket=DOCKET, model=model), Review(entry=entry, model=model)):
        assert [
            each.id for each in (await prepare(client.session, request)).config.casting.everyone
        ] == model


def test_a_dry_run_overrides_no_debate(home, command):
    refused = command("debate", "cut", "--override", "Wait", "--dry-run", expect=1)
    assert "cannot go with --dry-run" in refused.err


async def test_a_batch_is_known_by_its_rows_and_not_by_its_files_name(client, tmp_path):
    run = await client.start(Batch(file=written(tmp_path / "a/q.txt", "Hire?\nLease?")))
    assert await client.live_batch(written(tmp_path / "b/q.txt", "Build?")) is None
    moved_and_edited = written(tmp_path / "c/q.txt", "Build?\n-  Lease? ")
    assert (await client.live_batch(moved_and_edited)).name == run.name


async def test_only_a_run_that_recalls_fetches_the_sentence_model(client, tmp_path):
    await client.start(HearingRequest(docket=DOCKET))
    await client.start(Review(entry=await client.review("cut")))
    await client.start(Consensus(brief=written(tmp_path / "brief.md", "Which queue do we use?")))
    await client.start(Quick(question="Hire?"))
    await client.start(Decide(question="Hire?", ask="until-blocked"))
    assert runs._fetch_sentence_model.await_count == 0
    await client.start(Decide(question="Hire?"))
    await client.start(Quick(question="Hire?", recall=True))
    await client.start(Batch(file=written(tmp_path / "q.txt", "Lease?"), recall=True))
    assert runs._fetch_sentence_model.await_count == 3


def known_question(tmp_path, **more):
    """Asked after the older model's training, and within the newer one's."""
    row = {"question": "Will it ship?", "asked": "2026-01-05", "outcome": 1, **more}
    return str(written(tmp_path / "q.jsonl", json.dumps(row)))


async def test_a_roles_cutoff_counts_only_with_past_decisions(home, tmp_path):
    catalog = {OLDER: {"cutoff": "2025-07-31"}}
    client = Client(home, model=OLDER, roles={"writer": NEWER}, catalog=catalog)
    assert (await client.preview(Backtest(path=known_question(tmp_path)))).calls == 11
    with pytest.raises(BadInput, match="the model's training covers"):
        await client.preview(Backtest(path=known_question(tmp_path, decision="Ship it?")))


async def test_a_local_decision_is_kept_from_a_forecaster_in_ollamas_cloud(home, ollama):
    ollama.add("far", 1e8, remote_host="https://far.invalid")
    await (client := Client(home)).record_outcome("cut", chose="H1")
    await client.resolve("cut", "F1", "yes")
    mine = Backtest(path="journal", model=["ollama:mine"], keep_known=True)
    assert (await client.preview(mine)).calls
    with pytest.raises(BadInput, match="1 kept from hosted models"):
        await client.preview(mine.model_copy(update={"model": ["ollama:far"]}))


async def test_a_backtests_stopping_reaches_its_past_decisions(home, tmp_path):
    path = known_question(tmp_path, decision="Ship it?")
    request = Backtest(path=path, model=[OLDER], stopping="budget", keep_known=True)
    files = (await prepare(Client(home).session, request, install=False)).files
    [member] = (json.loads(files[each]) for each in files if each.endswith("/config.json"))
    assert member["policy"]["contract"]["stopping"] == "budget"


@pytest.mark.parametrize("flag", [f"--model={OLDER}", "--local", "--max-cost=1", "--limit=3"])
def test_the_due_check_refuses_a_backtests_flags(command, monkeypatch, flag):
    monkeypatch.setattr(Client, "create_schedule", mock.AsyncMock(side_effect=BadInput("Taken.")))
    refused = command("schedule", "create", "daily", "--due", "--every", "1d", flag, expect=1)
    assert "--due calls no model" in refused.err


async def test_a_steer_that_would_reach_no_member_is_refused(client, tmp_path):
    batch = Batch(file=written(tmp_path / "q.txt", "Hire?"))
    for request in (batch, Compare(first="Hire", second="Wait")):
        name = (await client.start(request)).name
        for phrase in ("go deeper", "keep going", "go light"):
            with pytest.raises(BadInput, match="by its own name"):
                await client.steer(name, phrase, dry_run=True)
        with pytest.raises(BadInput, match="by its own name"):
            await client.steer(name, "go deeper")
        assert (await client.steer(name, "don't ask", dry_run=True)).after.ask == "until-blocked"
        wrapped_up = (await client.steer(name, "wrap up", dry_run=True)).after
        assert wrapped_up.wrap_up
        with mock.patch.object(Client, "progress", return_value=mock.Mock(contract=wrapped_up)):
            assert not (await client.steer(name, "keep going", dry_run=True)).after.wrap_up
