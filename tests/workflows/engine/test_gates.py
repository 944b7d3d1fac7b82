import shutil
import threading
from unittest.mock import AsyncMock

import pytest

from autodecision import Client, cluster
from autodecision.client import runs
from autodecision.errors import AlreadyAnswered, BadInput
from tests.support import probe
from tests.support.environment import eventually
from tests.support.model_server import Failure, Reply
from tests.support.probe import Probe


def on_workflow(world, name, action):
    async def act():
        await action((await cluster.connect()).get_workflow_handle(name))

    world.background.do(act())


def signal(world, name, kind, *args):
    on_workflow(world, name, lambda handle: handle.signal(kind, args=args))


def test_a_gate_waits_in_the_inbox_and_the_first_answer_wins(world):
    run = world.finish(Probe(gate=True), expect="waiting")
    assert [each.gate.id for each in world.client.inbox()] == ["fork"]
    with pytest.raises(BadInput, match="Allowed: left, say, stop"):
        world.client.answer(run.name, "up")
    with pytest.raises(BadInput, match="text: Field required"):
        world.client.answer(run.name, "say")
    assert world.client.answer(run.name, "say", {"text": "north"}, by="first").decider == "person"
    with pytest.raises(AlreadyAnswered, match="by first"):
        world.client.answer(run.name, "left", gate_id="fork")
    assert world.wait(run.name).course.decisions[0].data == {"text": "north"}
    assert world.client.inbox() == []


def test_malformed_signals_are_ignored_and_a_raw_one_is_taken(world):
    name = world.finish(Probe(gate=True), expect="waiting").name
    for args in [(), (None,), ("left", 2), ({"gate_id": "other", "option": "left"},)]:
        signal(world, name, "answer", *args)
        signal(world, name, "steer", *args)
    signal(world, name, "answer", {"gate_id": "fork", "option": "left", "by": "raw"})
    run = world.client.wait(name, through_gates=True, timeout=60)
    assert (run.status, [each.by for each in run.course.decisions]) == ("done", ["raw"])


def test_the_contract_a_steer_or_a_time_out_can_answer(world):
    run = world.finish(Probe(gate=True, ask="until-blocked"))
    assert run.course.decisions[0].decider == "contract"
    name = world.finish(Probe(gate=True), expect="waiting").name
    signal(world, name, "steer", {"phrase": "Don't ask!"})
    assert world.client.wait(name, through_gates=True, timeout=60).status == "done"
    world.set(gate_timeout_seconds=0.1)
    run = world.client.wait(world.client.start(Probe(gate=True)).name, through_gates=True)
    assert run.course.decisions[0].decider == "timeout"


def test_retry_asks_again_after_stop_and_not_after_any_other_answer(world):
    name = world.finish(Probe(gate=True), expect="waiting").name
    world.client.answer(name, "stop")
    world.wait(name, expect="cancelled")
    world.wait(world.client.retry(name).name, expect="waiting")
    broke = world.server.on("*", Failure(402))
    world.client.answer(name, "left")
    world.wait(name, expect="failed")
    world.server.off(broke)
    world.wait(world.client.retry(name).name)


def test_a_run_waits_at_its_budget_having_spent_no_more(world):
    world.server.on("*", Reply(input_tokens=0, output_tokens=4000))
    run = world.finish(Probe(max_cost=0.10, ask="until-blocked"), expect="waiting")
    assert (run.gate.kind, run.cost_usd, world.server.count) == ("budget", 0.08, 2)
    with pytest.raises(BadInput, match="Only a person"):
        world.client.answer(run.name, "raise", by="agent")
    assert "$1.00" in world.client.answer(run.name, "raise", {"max_cost": 1}).label
    assert world.wait(run.name).cost_usd == 0.24


def test_an_unknown_price_is_limited_in_tokens(world):
    world.set(max_unpriced_tokens=9000)
    run = world.finish(Probe(model=["anthropic:unheard-of"]), expect="waiting")
    assert run.cost_usd is None and 0 < run.spent.unpriced_tokens <= 9000
    assert "9,000 tokens" in run.gate.question


def test_a_workflow_terminated_from_outside_shows_as_failed(world):
    name = world.finish(Probe(gate=True), expect="waiting").name
    on_workflow(world, name, lambda handle: handle.terminate())
    run = world.client.wait(name, through_gates=True, timeout=60)
    assert (run.status, run.gate) == ("failed", None)
    eventually(lambda: not world.client.inbox())


def test_a_gate_whose_workflow_is_gone_says_how_to_go_on(world):
    name = world.finish(Probe(gate=True), expect="waiting").name
    on_workflow(world, name, lambda handle: handle.terminate())
    with pytest.raises(BadInput, match=f"autodecision retry {name}"):
        world.client.answer(name, "left")
    assert (world.client.inbox(), world.client.get(name).cost_usd) == ([], 0.02)
    world.wait(world.client.retry(name).name, expect="waiting")
    assert world.server.count == 5


def test_a_run_whose_starter_died_can_be_cancelled(world, monkeypatch):
    monkeypatch.setattr(runs, "_launch", AsyncMock())
    name = world.client.start(Probe(name="never-launched")).name
    assert (world.client.cancel(name).status, world.server.count) == ("cancelled", 0)


def test_a_second_retry_does_not_hide_the_gate_that_the_first_reached(world, monkeypatch):
    name = world.finish(Probe(gate=True), expect="waiting").name
    world.client.answer(name, "stop")
    world.wait(name, expect="cancelled")
    first, let_close = Client(), runs._let_workflow_close

    async def overtaken(*arguments):
        monkeypatch.setattr(runs, "_let_workflow_close", let_close)
        await first.wait((await first.retry(name)).name)
        await let_close(*arguments)

    monkeypatch.setattr(runs, "_let_workflow_close", overtaken)
    assert world.client.retry(name).gate.id == world.client.get(name).gate.id == "fork"


def test_after_the_contract_stopped_a_run_retry_asks_a_person(world, monkeypatch):
    monkeypatch.setattr(probe, "GATE", probe.GATE.model_copy(update={"unattended": "stop"}))
    run = world.finish(Probe(gate=True, ask="until-blocked"), expect="cancelled")
    assert world.wait(world.client.retry(run.name).name, expect="waiting").gate.id == "fork"


def test_a_new_run_does_not_wait_on_the_workflow_of_a_deleted_one(world):
    run = world.finish(Probe(gate=True), expect="waiting")
    shutil.rmtree(run.folder)
    assert "older workflow" in world.finish(Probe(), expect="failed").error


def test_temporals_list_tells_a_waiting_run_from_a_running_one(world):
    async def listed(status):
        query = f"WorkflowId = 'listed' AND AutodecisionStatus = '{status}'"
        return [each async for each in (await cluster.connect()).list_workflows(query)]

    world.finish(Probe(gate=True, name="listed"), expect="waiting")
    eventually(lambda: world.background.do(listed("waiting")))
    release = threading.Event()
    world.server.on("*", Reply(hold=release))
    world.client.answer("listed", "left")
    eventually(lambda: world.background.do(listed("running")))
    release.set()
    eventually(lambda: world.background.do(listed("done")))


def test_a_history_holds_no_text(world):
    run = world.finish(Probe(gate=True), expect="waiting")
    world.client.answer(run.name, "say", {"text": "Quillfeather"})
    world.wait(run.name)

    async def history():
        handle = (await cluster.connect()).get_workflow_handle(run.name)
        events = [each.SerializeToString() async for each in handle.fetch_history_events()]
        return b"".join(events), await handle.query("decisions")

    stored, (decision,) = world.background.do(history())
    assert not any(text in stored for text in (b"Quillfeather", b"Which way", b"engine sound"))
    assert decision["data"] == {"text": "Quillfeather"}, "a cluster's queries give the text"
