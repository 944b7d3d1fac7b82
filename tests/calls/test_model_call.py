"""Two tries of one step, as on two workers that share a store."""

import asyncio
import threading
from datetime import UTC, datetime

import pytest

from autodecision.calls.model_call import load_earlier_calls, open_call
from autodecision.calls.step_calls import NeedsAllowance, RunEnded
from autodecision.errors import NoUsableReply
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import RunState
from autodecision.schemas.steps import SentCall
from autodecision.store import in_flight, ledger
from tests.support.environment import eventually
from tests.support.model_server import Reply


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
