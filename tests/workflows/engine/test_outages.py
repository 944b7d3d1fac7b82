"""Passing failures of a model service cost no seat, and calls go to one endpoint only."""

import os
import subprocess
import threading
from datetime import timedelta

import pytest

from autodecision.calls.step_calls import StepCalls
from autodecision.providers.credentials import endpoint
from autodecision.schemas import Batch, Decide
from autodecision.workflows.engine import dispatch
from tests.support.environment import eventually
from tests.support.model_server import Failure, ModelServer, Reply
from tests.support.outages import TokenLimit, held_up
from tests.support.probe import Probe
from tests.support.temporal import worker_in
from tests.workflows.engine.test_calls import asked, for_seat


def ledger(world, name):
    return sorted(path.name for path in (world.home / "runs" / name / "calls").iterdir())


def test_an_outage_is_waited_out_with_one_entry_and_status_says_why(world):
    world.set(attempts=1)
    down = for_seat(world, "b", Failure(529, "Overloaded"))
    name = world.client.start(Probe()).name
    [reason] = eventually(lambda: held_up(world, name), every=0.5)
    assert "529: Overloaded" in reason and "30 minutes" in reason
    with subprocess.Popen(world.command("watch", name), stderr=subprocess.PIPE, text=True) as cli:
        assert any(f"Held up: {reason}" in line for line in cli.stderr)
        world.server.off(down)
        cli.communicate()
    run = world.wait(name)
    assert (run.summary[0], run.cost_usd) == ("abcde", 0.024)
    assert len(asked(world, "b")) > 3
    assert [each for each in ledger(world, name) if "speak-b" in each] == [
        "speak-b.1.json",
        "speak-b.2.json",
    ]


@pytest.mark.parametrize("failure", [Failure(503), Failure(429), Reply(cut=True)], ids=str)
def test_a_failure_that_lasts_fails_the_run_and_retry_brings_the_seat(world, failure):
    world.set(outage_seconds=0.2, attempts=2)
    down = for_seat(world, "b", failure)
    run = world.finish(Probe(), expect="failed")
    assert "retry the run" in run.error
    assert (run.course.lost, asked(world, "last")) == ([], [])
    world.server.off(down)
    assert world.wait(world.client.retry(run.name).name).summary[0] == "abcde"


def test_all_rows_get_through_a_limit_on_tokens_without_a_stampede(world):
    world.set(attempts=1)
    world.server.on("*", limit := TokenLimit(per_minute=300_000, burst=2000))
    (path := world.folder / "rows.txt").write_text("\n".join(f"Hire {n}?" for n in range(4)))
    run = world.finish(Batch(file=path, quick=True, search="none"))
    assert run.summary == ["Runs: 4 done."]
    assert 0 < limit.refused <= 2 * (world.server.count - limit.refused)


def test_a_call_goes_on_when_temporal_gives_up_on_its_step(world, monkeypatch):
    # Shorter than the wait for the first heartbeat.
    monkeypatch.setattr(dispatch, "_HEARTBEAT_TIMEOUT", timedelta(seconds=3))
    for_seat(world, "last", Reply(hold=(release := threading.Event())))
    name = world.client.start(Probe()).name
    eventually(lambda: asked(world, "last"))
    eventually(lambda: any(stall.attempt > 2 for stall in world.client.status().stalls), every=0.5)
    release.set()
    assert (world.wait(name).cost_usd, world.server.count, world.server.hung_up) == (0.024, 6, 0)


def test_a_draining_worker_stores_its_calls_and_starts_no_other(world, monkeypatch):
    def close_and_release(calls, close=StepCalls.close):
        close(calls)
        threading.Timer(0.5, release.set).start()

    world.server.on("*", Reply(hold=(release := threading.Event())))
    world.set(task_queue=f"{os.environ['AUTODECISION_TASK_QUEUE']}-own", drain_seconds=3600)
    with worker_in(world.background):
        name = world.client.start(Probe()).name
        eventually(lambda: world.server.count == 5)
        # The replies come only once a step has seen the drain begin.
        monkeypatch.setattr(StepCalls, "close", close_and_release)
    assert (world.server.count, world.server.hung_up, len(ledger(world, name))) == (5, 0, 5)
    with worker_in(world.background):
        assert world.wait(name).cost_usd == 0.024


def test_five_seats_run_side_by_side_again_after_all_were_cut(world):
    world.server.on("SeatReply", Reply(hold=(release := threading.Event())))
    world.set(task_queue=f"{os.environ['AUTODECISION_TASK_QUEUE']}-own")
    request = Decide(question="Hire?", iterations=1, ask="until-blocked", name="cut")
    with worker_in(world.background):
        world.client.start(request)
        eventually(lambda: len(world.server.titled("SeatReply")) == 5)
    with worker_in(world.background):
        eventually(lambda: len(world.server.titled("SeatReply")) == 10)
        release.set()
        run = world.wait("cut")
    most_written = sum(call.body["max_tokens"] for call in world.server.titled("SeatReply")[:5])
    assert most_written * 10 / 1e6 < run.cost_usd < 5


def test_a_worker_with_another_endpoint_sends_nothing(world):
    world.set(task_queue=f"{os.environ['AUTODECISION_TASK_QUEUE']}-own")
    with worker_in(world.background):
        run = world.finish(Probe(gate=True), expect="waiting")
    with ModelServer() as other:
        os.environ["ANTHROPIC_BASE_URL"] = other.url
        with worker_in(world.background):
            world.client.answer(run.name, "left")
            [reason] = eventually(lambda: held_up(world, run.name), every=0.3)
        assert other.count == 0
    assert f"Set ANTHROPIC_BASE_URL to {world.server.url}" in reason
    os.environ["ANTHROPIC_BASE_URL"] = f"{world.server.url}/"
    with worker_in(world.background):
        world.wait(run.name)


@pytest.mark.parametrize(
    ("provider", "variables", "bound"),
    [
        ("anthropic", {}, "https://api.anthropic.com"),
        ("openai", {"OPENAI_BASE_URL": "https://a:b@Box:443/v1/?key=c"}, "https://box/v1"),
        ("ollama", {"OLLAMA_HOST": "[::1]"}, "http://[::1]:11434"),
    ],
)
def test_an_endpoint_has_one_spelling_and_no_credentials(provider, variables, bound):
    assert endpoint(provider, variables) == bound
