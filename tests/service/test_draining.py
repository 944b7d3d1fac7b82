"""Calls in flight while the service stops or renews its worker, and runs' endpoints."""

import os
import threading

import pytest

from autodecision import BadInput
from autodecision.schemas import Decide, Quick
from tests.support.environment import eventually
from tests.support.model_server import ModelServer, Reply

pytestmark = pytest.mark.slow

QUESTION = "Should we cut prices by 20%?"


@pytest.fixture
def release(own_world):
    """The run `held` has one call in flight, until this is set."""
    del os.environ["AUTODECISION_DRAIN_SECONDS"]
    release = threading.Event()
    own_world.server.on(
        "ScopeReply", lambda call: Reply(hold=release) if QUESTION in call.prompt else None
    )
    own_world.client.start(Quick(question=QUESTION, name="held", ask="until-blocked"))
    eventually(lambda: own_world.server.count and own_world.client.calls_in_flight())
    yield release
    release.set()


def times_sent(world):
    return len([call for call in world.server.titled("ScopeReply") if QUESTION in call.prompt])


def test_a_renewal_cuts_no_call_and_down_waits_for_the_old_worker_too(own_world, release):
    world, before = own_world, own_world.client.status().worker_pid
    os.environ["NO_PROXY"] = "127.0.0.1,another.example"
    world.set()
    world.finish(Quick(question="Should we hire?", ask="until-blocked"))
    assert world.client.status().worker_pid != before

    told = []
    world.client.inner.session.local_service._notify = told.append
    stopping = world.background.submit(world.client.inner.down())
    eventually(lambda: told)
    assert "1 call in flight" in told[0] and not stopping.done()
    release.set()

    assert stopping.result(120).server_pid is None
    world.wait("held")
    assert times_sent(world) == 1


def test_down_stops_at_once_for_a_person_who_will_not_wait(
    own_world, release, command, monkeypatch
):
    monkeypatch.setattr("autodecision.cli.service.interactive", lambda: True)
    monkeypatch.setattr("autodecision.cli.service.prompt", lambda *_: "n")
    assert command("down", "--json").json["worker_pid"] is None
    release.set()
    own_world.wait("held")
    assert times_sent(own_world) == 2


def test_down_now_does_not_queue_behind_one_that_waits(own_world, release, command):
    told = []
    own_world.client.inner.session.local_service._notify = told.append
    stopping = own_world.background.submit(own_world.client.inner.down())
    eventually(lambda: told)
    assert command("down", "--now", "--json").json["server_pid"] is None
    assert stopping.result(60).worker_pid is None


def test_a_run_keeps_its_endpoint_and_goes_on_with_a_shell_that_has_it(own_world):
    world = own_world
    run = world.finish(Decide(question=QUESTION, iterations=1), expect="waiting")
    with ModelServer() as foreign:
        os.environ["ANTHROPIC_BASE_URL"] = foreign.url
        world.set()
        with pytest.raises(BadInput, match="Unfinished runs use other anthropic settings"):
            world.client.start(Quick(question="Should we hire?"))

        world.client.up(restart=True)
        world.client.answer(run.name, run.gate.unattended)
        assert "bound to" in eventually(lambda: world.client.status().stalls, every=0.3)[0].reason

        os.environ["ANTHROPIC_BASE_URL"] = world.server.url
        world.set()
        world.wait(run.name)
        assert foreign.count == 0
