"""`delete` on the local service, whose database and logs are in the home."""

import threading

import pytest

from autodecision import cluster
from autodecision.schemas import Batch, Decide, Quick
from tests.support.environment import eventually
from tests.support.model_server import Failure, Reply
from tests.support.traces import traces

pytestmark = pytest.mark.slow

SECRET = "Should we buy Zorblax Ltd?"


def test_a_byte_search_of_the_home_finds_nothing_and_other_runs_go_on(own_world):
    world = own_world
    other = world.finish(Decide(question="Should we hire?", iterations=1), expect="waiting")
    (rows := world.folder / "zorblax.txt").write_text(f"{SECRET}\nSell Zorblax?")
    refusing = world.server.on("SeatReply", Failure(400, "no Zorblax here"))
    batch = world.finish(Batch(file=rows, quick=True), expect="failed")
    world.server.off(refusing)
    world.wait(world.client.retry(batch.name).name)
    before = world.client.status()

    async def start_as_format_1_did():
        temporal = await cluster.connect(before.address)
        for workflow in (batch.name, f"{batch.name}/member-9"):
            argument = {"question": "Plughville"}
            await temporal.start_workflow("run", argument, id=workflow, task_queue="autodecision")

    world.background.do(start_as_format_1_did())
    assert {"service/worker.log", "service/temporal.db-wal"} <= set(traces(world.home, "Zorblax"))
    assert traces(world.home, "Plughville")

    world.client.delete(batch.name)

    assert traces(world.home, "Zorblax", "Plughville") == []
    after = world.client.status()
    assert (after.worker_pid, after.ui_url) == (before.worker_pid, before.ui_url)
    world.client.answer(other.name, other.gate.unattended)
    assert world.client.verify(world.wait(other.name).name).ok
    world.client.down()
    assert traces(world.home, "Zorblax", "Plughville") == []


def test_a_live_run_leaves_nothing_when_its_call_ends_and_no_other_call_is_cut(own_world):
    world, release = own_world, threading.Event()
    world.server.on("ScopeReply", Reply(hold=release))
    run = world.client.start(Quick(question=SECRET))
    other = world.client.start(Quick(question="Should we hire?", ask="until-blocked"))
    eventually(lambda: world.server.count == 2)

    world.client.delete(run.name)
    release.set()

    world.wait(other.name)
    assert len(world.server.titled("ScopeReply")) == 2
    world.client.down()
    assert traces(world.home, "Zorblax") == []


def test_a_service_that_was_down_stays_down_and_a_removed_folder_is_no_obstacle(own_world):
    world = own_world
    run = world.finish(Decide(question=SECRET), expect="waiting")
    world.client.down()
    (world.home / "runs" / run.name).rename(world.folder / "removed")
    (world.home / "service" / "temporal.db.damaged").write_text(SECRET)

    world.client.delete(run.name)

    assert traces(world.home, "Zorblax") == []
    assert world.client.status().server_pid is None
