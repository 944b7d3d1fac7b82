import json
import threading

import pytest

from autodecision import cluster
from autodecision.client.deletion import delete_workflows, until_deleted
from autodecision.schemas.batch import Batch
from autodecision.workflows import batch as workflow
from tests.support.environment import eventually
from tests.support.model_server import Failure, Reply
from tests.support.outages import held_up
from tests.support.probe import Probe

FLAGS = ("--quick", "--search", "none")


def questions(world, *lines):
    path = world.folder / "questions.txt"
    path.write_text("\n".join(lines))
    return path


def scoped(world):
    return len(world.server.titled("ScopeReply"))


def test_one_failure_stops_no_other_and_a_second_start_does_only_what_is_left(world, command):
    broken = world.server.on(
        "SeatReply", lambda call: Failure(400, "too odd") if "Lease?" in call.prompt else None
    )
    path = questions(world, "Hire?", "Lease?", "Build?")
    failed = command("batch", path, *FLAGS, "--at-once", "1", "--json", expect=3).json
    assert "2 done, 1 failed" in failed["error"]
    assert "Line 2" in failed["error"]
    assert "too odd" in world.read(failed["name"], "BATCH.md")

    world.server.off(broken)
    questions(world, "Sell?", "Hire?", "Lease?", "Build?")
    rows = command("batch", path, *FLAGS, "--json").json["runs"]
    assert [row["skipped"] for row in rows] == [False, True, False, True]
    assert {row["status"] for row in rows} == {"done"}
    assert scoped(world) == 4

    world.server.calls.clear()
    assert command("batch", path, *FLAGS, "--json").json["cost_usd"] == 0
    assert world.server.calls == []


def test_a_spend_limit_stops_the_batch_and_retry_goes_on_across_histories(world, monkeypatch):
    monkeypatch.setattr(workflow, "RUNS_PER_HISTORY", 2)
    broke = world.server.on("*", Failure(400, "You have reached your specified API usage limits."))
    path = questions(world, "Hire?", "Lease?", "Build?")
    run = world.finish(Batch(file=path, quick=True, search="none", at_once=1), expect="failed")
    assert "API usage limits" in run.error
    assert world.server.count == 1

    world.server.off(broke)
    run = world.wait(world.client.retry(run.name).name)
    rows = world.client.batch_rows(run.name)
    assert [row.status for row in rows] == ["done"] * 3
    assert run.spent == rows[0].spent + rows[1].spent + rows[2].spent


def test_a_batch_starts_no_row_into_an_outage_and_loses_nothing(world):
    world.server.on("ProbeReply", Failure(529))
    other = world.client.start(Probe()).name
    eventually(lambda: world.server.count > 5)
    path = questions(world, "Hire?", "Lease?")
    name = world.client.start(Batch(file=path, quick=True, search="none")).name
    eventually(lambda: any("No run is started" in why for why in held_up(world, name)), every=0.5)
    assert scoped(world) == 0
    world.server.on("ProbeReply", {"word": "back"})
    assert world.wait(name).summary == ["Runs: 2 done."]
    world.wait(other)


def test_an_outage_that_lasts_stops_the_batch(world):
    world.set(outage_seconds=0.2)
    world.server.on("*", Failure(503))
    path = questions(world, "Hire?", "Lease?", "Build?")
    run = world.finish(Batch(file=path, quick=True, search="none", at_once=1), expect="failed")
    assert "retry the run" in run.error
    statuses = [row.status for row in world.client.batch_rows(run.name)]
    assert statuses == ["failed", "not started", "not started"]


def test_a_rows_loss_shows_in_the_summary(world):
    declined = Reply(stop="refusal")
    world.server.on("SeatReply", lambda c: declined if "Risk Pessimist" in c.prompt else None)
    run = world.finish(Batch(file=questions(world, "Hire?"), iterations=1, search="none"))
    [row] = world.client.batch_rows(run.name)
    assert run.summary[0] == "Runs: 1 done with losses."
    assert run.summary[1].startswith(f"{row.run} went on without simulate-1-pessimist")
    assert "Without simulate-1-pessimist" in world.read(run, "BATCH.md")


def test_a_batch_keeps_to_one_budget_and_a_second_does_not_race_it(world, command):
    world.server.on("*", Reply(output_tokens=2000, hold=(released := threading.Event())))
    path = questions(world, "Hire?", "Lease?", "Build?")
    run = world.client.start(
        Batch(file=path, quick=True, search="none", max_cost=0.1, name="nightly")
    )
    assert "still at this file" in command("batch", path, *FLAGS, "--detach", expect=1).err
    released.set()

    run = world.wait(run.name, expect="waiting")
    assert run.gate.kind == "budget"
    assert run.cost_usd <= 0.1
    assert command("batch", path, *FLAGS, "--json", expect=4).json["name"] == run.name


def test_a_row_that_needs_a_person_is_set_aside_and_can_be_answered_later(world):
    (empty := world.folder / "pages").mkdir()
    (empty / "other.md").write_text("Nothing of use.")
    world.server.on("FactsReply", lambda call: call.random(facts=[]))
    world.server.on("QueriesReply", {"queries": ["hiring"]})
    request = Batch(file=questions(world, "Hire?"), quick=True, search=f"folder:{empty}")
    first = world.finish(request, expect="failed")
    assert "There is no source" in first.error
    assert "--wait-at-gates" in first.error
    [row] = world.client.batch_rows(first.name)
    assert row.status == "needs a person"

    second = world.client.start(request.model_copy(update={"wait_at_gates": True}))
    eventually(lambda: world.client.get(row.run).gate)
    assert world.read(row.run, "config.json")["policy"]["gate_timeout_seconds"] is None
    world.client.answer(row.run, "go-on")
    world.wait(second.name)
    assert [each.status for each in world.client.batch_rows(second.name)] == ["done"]
    assert scoped(world) == 1


def test_a_confirmation_quotes_what_a_run_has_cost(world):
    path = questions(world, "Hire?", "Lease?")
    request = Batch(file=path, quick=True, search="none", at_once=1, ask="every-step")
    name = world.finish(request, expect="waiting").name
    world.client.answer(name, "go")
    eventually(lambda: (gate := world.client.get(name).gate) and "run 2" in gate.question)
    run = world.client.get(name)
    assert run.cost_usd > 0
    assert f"for about {run.spent} and" in run.gate.question


def under_way_and_lost(world, hold, cancel_first=False):
    """A batch with two rows in flight, whose workflows Temporal no longer has."""
    world.server.on("*", Reply(hold=hold))
    file = questions(world, "Should we hire?", "Should we lease?")
    name = world.client.start(Batch(file=file, quick=True, at_once=2)).name
    rows = [row.run for row in world.client.batch_rows(name)]
    eventually(lambda: len(world.server.calls) >= 2)
    if cancel_first:
        world.client.cancel(rows[0])
    lose_workflows(world, name, *rows)
    return name, rows


def lose_workflows(world, *names):
    async def lose():
        where = await cluster.connect(), world.client.settings.task_queue, list(names)
        await delete_workflows(*where)
        await until_deleted(*where)

    world.background.do(lose())


def test_a_batch_that_goes_on_from_its_record_leaves_a_cancelled_row_alone(world):
    name, rows = under_way_and_lost(world, hold := threading.Event(), cancel_first=True)
    hold.set()
    world.wait(name, expect=None)
    assert [world.client.get(row).status for row in rows] == ["cancelled", "done"]


@pytest.mark.parametrize("format_1", [False, True])
def test_a_row_that_stopped_for_more_money_goes_on_after_a_takeover(world, format_1):
    request = Batch(file=questions(world, "Hire?"), quick=True, search="none", max_cost=0.001)
    name = world.finish(request, expect="waiting").name
    [row] = world.client.batch_rows(name)
    state = world.read(row.run, "state.json")
    assert (state["status"], state["course"]["needs"]["usd"] > 0.001) == ("cancelled", True)
    if format_1:
        del state["course"]["needs"], state["course"]["workflow_version"]
        (world.home / "runs" / row.run / "state.json").write_text(json.dumps(state))
    lose_workflows(world, name, row.run)
    world.client.answer(name, "raise", {"max_cost": 5})
    assert world.wait(name).summary == ["Runs: 1 done."]


def test_cancelling_a_batch_that_has_no_workflow_ends_its_rows(world):
    name, rows = under_way_and_lost(world, hold := threading.Event())
    world.client.cancel(name)
    hold.set()
    assert [world.client.get(row).status for row in rows] == ["cancelled"] * 2
