"""The local service as a user gets it, with its processes killed."""

import json
import os
import signal
import subprocess
import threading

import psutil
import pytest

from autodecision import cluster
from autodecision.schemas.loop.requests import Decide
from autodecision.service.processes import Daemon
from tests.support.council import script_council
from tests.support.defaults.finding_out import finding
from tests.support.environment import TEST_KEY, eventually
from tests.support.finding_out import only_the_asker_knows, script_open_question
from tests.support.held_council import HeldCouncil
from tests.support.model_server import Reply, asking

pytestmark = pytest.mark.slow

QUESTION = "Should we cut prices by 20%?"
UNATTENDED = ("run", QUESTION, "--name", "prices", "--iterations", "1", "--unattended")


def kill(pid):
    process = psutil.Process(pid)
    process.kill()
    eventually(lambda: not process.is_running())


def ends_with_a_brief(world, name):
    return world.read(name, world.wait(name).document) and world.client.verify(name).ok


@pytest.mark.parametrize("victims", [["worker"], ["server"], ["server", "worker"]], ids="+".join)
def test_a_kill_mid_council_repeats_no_stored_call(own_world, command, victims):
    council = HeldCouncil(own_world, "prices")
    own_world.client.start(
        Decide(question=QUESTION, name="prices", iterations=1, ask="until-blocked")
    )
    council.wait_for_three()
    before = own_world.client.status().model_dump()
    for victim in victims:
        kill(before[f"{victim}_pid"])
    council.release()

    after = command("status", "--json").json

    assert all(after[f"{victim}_pid"] not in (None, before[f"{victim}_pid"]) for victim in victims)
    assert ends_with_a_brief(own_world, "prices")
    answered, hanging = council.asked
    assert answered == [1, 1, 1]
    assert min(hanging) >= (2 if "worker" in victims else 1)


def test_a_run_goes_on_when_its_terminal_is_killed(own_world, command):
    council = HeldCouncil(own_world, "prices")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(own_world.command(*UNATTENDED), start_new_session=True, **quiet) as cli:
        try:
            council.wait_for_three()
        finally:
            os.killpg(cli.pid, signal.SIGKILL)
    council.release()

    eventually(lambda: own_world.read("prices", "state.json")["status"] == "done", 120)

    assert command("watch", "prices", "--json").json["status"] == "done"
    assert council.asked[0] == [1, 1, 1]


def test_gates_survive_down_and_up_and_runs_keep_their_model(own_world, command):
    own_world.set(model="anthropic:claude-haiku-5-5")
    own_world.server.awkward = 0
    script_council(own_world.server, converging=False)
    parked = {"elicit": {"iterations": 1}, "iteration": {"skip_elicit": True}}
    typed, signalled = (
        [
            own_world.finish(Decide(question=QUESTION, name=f"{way}-{at}", **how), expect="waiting")
            for at, how in parked.items()
        ]
        for way in ("typed", "signalled")
    )
    assert [run.gate.kind for run in (*typed, *signalled)] == [*parked, *parked]

    stopped = command("down", "--json").json
    assert (stopped["server_pid"], stopped["worker_pid"], stopped["waiting"]) == (None, None, 4)
    assert own_world.client.status().server_pid is None
    own_world.set(model="anthropic:claude-opus-5-6")
    address = command("up", "--json").json["address"]

    async def raw_signal(run):
        answer = {"gate_id": run.gate.id, "option": run.gate.unattended}
        signals = own_world.home / "runs" / run.name / "signals"
        signals.mkdir(exist_ok=True)
        (signals / "mine.json").write_text(json.dumps(answer))
        temporal = await cluster.connect(address)
        await temporal.get_workflow_handle(run.name).signal("answer", {"key": "mine"})

    for run in typed:
        command("answer", run.name, run.gate.unattended)
    for run in signalled:
        own_world.background.do(raw_signal(run))
    for run in (*typed, *signalled):
        assert own_world.client.wait(run.name, through_gates=True, timeout=150).status == "done"
    assert {call.model for call in own_world.server.calls} == {"claude-haiku-5-5"}


def test_a_run_waits_for_a_key_that_a_restart_lost(own_world, command):
    run = own_world.finish(Decide(question=QUESTION, iterations=1), expect="waiting")
    del os.environ["ANTHROPIC_API_KEY"]
    renewed = own_world.client.up(restart=True)
    assert psutil.Process(renewed.worker_pid).environ()["ANTHROPIC_API_KEY"] == TEST_KEY

    own_world.client.down()
    own_world.client.answer(run.name, run.gate.unattended)
    eventually(lambda: own_world.client.status().stalls, every=0.3)
    assert "ANTHROPIC_API_KEY" in command("status").out

    os.environ["ANTHROPIC_API_KEY"] = TEST_KEY
    assert command("wait", run.name, "--json").json["status"] == "done"
    files = [path for path in own_world.home.rglob("*") if path.is_file()]
    assert [path for path in files if TEST_KEY.encode() in path.read_bytes()] == []


def test_no_call_of_a_living_client_fails_straight_after_a_kill_of_both(own_world):
    client = own_world.client
    run = own_world.finish(Decide(question=QUESTION, iterations=1), expect="waiting")
    calls = [
        client.status,
        lambda: client.steer(run.name, "go deeper"),
        lambda: client.cancel(client.start(Decide(question="Should we hire?")).name),
        lambda: client.create_schedule("reminder", every="7d"),
        client.up,
        lambda: client.answer(run.name, run.gate.unattended),
    ]
    for call in calls:
        status = client.status()
        for pid in (status.worker_pid, status.server_pid):
            os.kill(pid, signal.SIGKILL)
        assert call()
    assert ends_with_a_brief(own_world, run.name)


def test_a_server_that_dies_while_the_worker_starts_is_started_again(own_world, monkeypatch):
    service, start, victims = own_world.client.inner.session.local_service, Daemon.start, []

    def start_after_a_kill(daemon, *arguments, **details):
        if daemon.name == "worker" and not victims:
            victims.append(service.server.running().pid)
            kill(victims[0])
        return start(daemon, *arguments, **details)

    monkeypatch.setattr(Daemon, "start", start_after_a_kill)
    status = own_world.client.up()
    assert status.worker_pid and status.server_pid not in (None, *victims)


def test_a_kill_while_finding_out_or_at_its_gate_loses_nothing(own_world, command):
    def restart():
        before = own_world.client.status()
        kill(before.worker_pid)
        kill(before.server_pid)
        release.set()
        command("status")

    def researcher(call):
        if "# What you have looked up" not in call.prompt:
            return asking(("calculate", "{U1.1} * 2", "$"))
        return Reply(only_the_asker_knows(call, finding("item-2", "found", "{Q1.1}")), hold=release)

    def turns():
        return ["# What you have looked up" in c.prompt for c in server.titled("FindOutReply")]

    server, release = own_world.server, threading.Event()
    script_open_question(server)
    server.on("FindOutReply", researcher)
    asked = {"search": "none", "skip_elicit": True, "constraint": ["We can spend $1,200"]}
    own_world.client.start(Decide(question=QUESTION, name="prices", **asked))
    # The second turn is sent only once the first and its look-up are stored.
    eventually(lambda: True in turns(), 120)
    restart()
    gate, paid = own_world.wait("prices", expect="waiting").gate, turns()
    restart()

    own_world.client.answer("prices", "answer", {"answers": {"1": "$70,000"}}, gate_id=gate.id)
    assert own_world.wait("prices", expect="waiting").gate.id == "iteration-3"
    own_world.client.answer("prices", "finish")

    assert ends_with_a_brief(own_world, "prices")
    assert turns() == paid and paid.count(False) == 1
    assert len(server.titled("SeatReply")) == 10
    brief = own_world.client.brief("prices")
    assert {"Q1", "U3"} <= {each.tag for each in brief.facts}
    assert brief.decision_model.ruled_out == ["H1"]
