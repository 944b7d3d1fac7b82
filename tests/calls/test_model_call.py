"""Two tries of one step, as on two workers that share a store."""

import asyncio
import os
import threading
from datetime import UTC, datetime, timedelta

import pytest

from autodecision.calls.model_call import load_earlier_calls, open_call
from autodecision.calls.step_calls import NeedsAllowance, RunEnded, StepCalls
from autodecision.errors import NoUsableReply
from autodecision.providers.catalog import DEFAULT_MODEL, look_up
from autodecision.providers.registry import Providers
from autodecision.schemas.models import ModelRequest, Spend
from autodecision.schemas.runs import CONFIG, ModelAssignment, Policy, RunConfig, RunState
from autodecision.schemas.steps import LedgerEntry, SentCall
from autodecision.settings import load_settings
from autodecision.store import in_flight, ledger
from autodecision.store.folder import FolderStore
from autodecision.store.runs import RunFolder
from tests.support.environment import TEST_KEY, eventually
from tests.support.model_server import Reply


class Step:
    def __init__(self, folder):
        self.folder, settings = folder, load_settings()
        self.providers, model = Providers(settings), look_up(DEFAULT_MODEL, settings)
        self.request = ModelRequest(model=model, prompt="Why?", max_tokens=500)
        self.config = RunConfig(
            **dict.fromkeys(("name", "protocol", "question", "fingerprint", "version"), "run"),
            prompts_hash="",
            created=datetime.now(UTC),
            seed=1,
            casting=ModelAssignment(models=[model]),
            policy=Policy(limit=Spend(usd=1)),
            attempts=2,
        )

    def new_try(self, round=1):
        worker = in_flight.InFlight(self.folder.store)
        terms = {"place": "attack", "payer": "", "round": round, "allowance": Spend(usd=1)}
        return StepCalls(self.folder, self.config, self.providers, worker, print, **terms)

    def entry(self, call="attack", attempt=1, **fields):
        started = datetime.now(UTC) - timedelta(minutes=1)
        place = {"step": "attack", "call": call, "attempt": attempt, "round": 1, "model": "m"}
        return LedgerEntry(**place, started=started, seconds=0, max_tokens=500, **fields)


@pytest.fixture
async def step(tmp_path, server, monkeypatch):
    monkeypatch.setattr(in_flight, "_REPORT_SECONDS", 0.02)
    monkeypatch.setattr(in_flight, "_WATCH_SECONDS", 0.1)
    os.environ |= {"ANTHROPIC_API_KEY": TEST_KEY, "ANTHROPIC_BASE_URL": server.url}
    made = Step(RunFolder(FolderStore(tmp_path / "store"), "run"))
    await made.folder.save(CONFIG, made.config)
    yield made
    await made.providers.close()


async def test_a_second_worker_waits_for_the_first_ones_call(step, server):
    server.on("*", Reply(hold=(release := threading.Event())))
    calls = [await open_call(step.new_try()) for _ in range(2)]
    tries = asyncio.gather(*(call.attempt(step.request) for call in calls))
    await asyncio.to_thread(eventually, lambda: server.count)
    await asyncio.sleep(0.5)
    assert await in_flight.calls_in_flight(step.folder.store) == 1
    release.set()
    await tries
    assert server.count == 1
    assert calls[0].entries == calls[1].entries == await ledger.all_entries(step.folder) != []
    assert await in_flight.calls_in_flight(step.folder.store) == 0


async def test_a_dead_workers_call_counts_before_any_other_of_the_step_is_sent(step, server):
    lost = step.entry("attack--H2", cost=Spend(usd=0.999), error="No reply.", failure="unanswered")
    sent = SentCall(worker="dead", id="call", entry=lost)
    await step.folder.create(ledger.mark_of(sent), sent)
    assert await ledger.paid_by_step(step.folder) == {"attack": lost.cost}
    assert await ledger.cost_of(step.folder, lost.call) == lost.cost
    calls = step.new_try()
    await load_earlier_calls(calls)
    with pytest.raises(NeedsAllowance):
        await (await open_call(calls, "H1")).attempt(step.request)
    assert (server.count, await ledger.all_entries(step.folder)) == (0, [lost])


async def test_a_reply_that_comes_after_its_call_was_written_off_is_kept_and_counted_once(step):
    lost = step.entry(cost=Spend(usd=0.5), error="No reply.", failure="unanswered")
    reply = await step.providers.complete(step.request)
    for entry in (lost, lost.model_copy(update={"reply": reply, "cost": Spend(usd=0.1)}), lost):
        await ledger.append(step.folder, entry)
    assert [each.reply for each in await ledger.attempts_at(step.folder, "attack")] == [None, reply]
    assert await ledger.paid_by_step(step.folder) == {"attack": lost.cost}


async def test_a_call_that_format_1_gave_up_stays_lost_in_that_round(step, server):
    for attempt in (1, 2):
        await ledger.append(step.folder, step.entry(attempt=attempt, error="m answered 503."))
    with pytest.raises(NoUsableReply, match="failed 2 times"):
        await (await open_call(step.new_try())).attempt(step.request)
    await (await open_call(step.new_try(round=2))).attempt(step.request)
    assert server.count == 1


async def test_a_try_from_before_a_retry_sends_nothing(step, server):
    await step.folder.set_state(RunState.beginning(step.config).again(datetime.now(UTC)))
    with pytest.raises(RunEnded):
        await (await open_call(step.new_try())).attempt(step.request)
    assert (server.count, await ledger.all_entries(step.folder)) == (0, [])
