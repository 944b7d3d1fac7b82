"""What holds for every protocol."""

import io
import json
import os
import signal
import tarfile
import threading
import zipfile

import pytest

from autodecision import cluster
from benchmarks.faults import EVENTS, PROMISES, run_campaign
from benchmarks.scripted_look_ups import tags_given_twice
from tests.support.environment import eventually
from tests.support.local_model import local_world
from tests.support.model_server import Failure, Reply, asking
from tests.support.probe import Probe
from tests.support.protocols import BASE, PROTOCOLS, finish_base, request_for
from tests.support.receipts import Receipts, lost_to_passing_failures

PLANTED = "planted-0f3a9c71-not-a-real-key"


def assert_ends_with_its_document(world, name, seconds=150):
    run = world.client.wait(name, timeout=seconds)
    assert run.status in ("done", "unresolved"), (name, run.status, run.error, run.gate)
    assert len(world.read(run, run.document)) > 50


@pytest.mark.slow
def test_every_protocol_resumes_after_a_kill_and_asks_for_no_stored_reply(own_world):
    world, release = own_world, threading.Event()
    finish_base(world)
    receipts, answered, held = Receipts(world.server), set(), set()

    def hold_all_but_the_first_call_of_each(call):
        name = next((each for each in PROTOCOLS if f"killed-{each}" in call.prompt), None)
        if name not in answered:
            answered.add(name)
            return None
        held.add(name)
        return receipts.stamp(call, hold=release)

    world.server.on("*", hold_all_but_the_first_call_of_each)
    for protocol in PROTOCOLS:
        world.client.start(request_for(protocol, f"killed-{protocol}", world.folder))
    eventually(lambda: held >= set(PROTOCOLS))
    status = world.json("status")
    for process in ("worker_pid", "server_pid"):
        os.kill(status[process], signal.SIGKILL)
    release.set()
    for protocol in PROTOCOLS:
        assert_ends_with_its_document(world, f"killed-{protocol}")
    assert receipts.paid_twice(world.home) == []


def test_the_checks_for_paying_twice_and_for_tags_can_fail(world):
    turns = iter(asking(("calculate", f"{{U0.1}} * {n}", "share")) for n in (2, 3))
    world.server.on("ReconcileReply", lambda _: next(turns, None))
    receipts = Receipts(world.server)
    folder = world.home / "runs" / world.finish(request_for("challenge", "once", world.folder)).name
    assert (receipts.paid_twice(world.home), tags_given_twice(folder)) == ([], [])

    os.utime(second_turn := folder / "calls" / "reconcile.2.json", (0, 0))
    assert receipts.paid_twice(world.home) == [second_turn]
    claim = folder / "tags" / "Q2.json"
    claim.write_text(claim.read_text().replace('"Q2"', '"Q1"'))
    assert tags_given_twice(folder) == ["once: Q1"]


def test_the_check_for_paying_twice_passes_over_replies_that_it_did_not_number(world):
    world.finish(request_for("challenge", "before", world.folder))
    receipts, world.server.count = Receipts(world.server), Reply().input_tokens - 1
    world.finish(request_for("challenge", "after", world.folder))
    assert receipts.paid_twice(world.home) == []


def test_the_checks_of_the_bill_and_of_losses_can_fail(world):
    receipts, cuts = Receipts(world.server), iter([True])
    world.server.on("*", lambda call: receipts.stamp(call, cut=next(cuts, False)))
    run = world.finish(Probe())
    assert (receipts.overbilled(world.home), lost_to_passing_failures(world.home)) == (([], []), [])
    assert receipts.thrown_away(world.home, range(1, 8)) == [1]

    # As if the cut call had counted for nothing, under a limit that the six replies fit.
    folder, state = world.home / "runs" / run.name, world.read(run, "state.json")
    state["spent"]["usd"] = state["course"]["limit"]["usd"] = 0.02
    (folder / "state.json").write_text(json.dumps(state))
    assert all(receipts.overbilled(world.home))
    next(folder.glob("calls/*.2.json")).unlink()
    assert len(lost_to_passing_failures(world.home)) == 1


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_short_fault_campaign_breaks_no_promise(tmp_path):
    campaign = run_campaign(tmp_path, runs=22, seed=1, calls_between=(15, 30), outage_seconds=10)
    assert campaign.broken == {promise: [] for promise in PROMISES}
    assert all(campaign.done[each] for each in (*EVENTS, "held through a stall"))
    assert campaign.done["verified"] >= 8
    assert campaign.done["look-up results computed and cited into the case"]


@pytest.mark.slow
def test_a_planted_key_is_in_no_history_log_run_folder_or_export(own_world):
    world = own_world
    os.environ |= {"ANTHROPIC_API_KEY": PLANTED, "TAVILY_API_KEY": PLANTED}
    finish_base(world)
    for protocol in PROTOCOLS:
        world.client.start(request_for(protocol, protocol, world.folder))
    for protocol in PROTOCOLS:
        assert_ends_with_its_document(world, protocol)
    assert PLANTED in str(world.server.calls[0].headers)
    world.server.on("*", Failure(401, f"invalid key {PLANTED}"))
    commands = [
        world.cli("quick", "Should we hire?", "--name", "refused", "--verbose", expect=3),
        *(
            world.cli(*words, expect=None)
            for words in (["logs", "refused"], ["status"], ["doctor"])
        ),
        world.cli("export", world.folder / "export.zip"),
    ]
    assert "invalid key" in commands[0].stderr
    histories = world.background.do(_histories(world.json("status")["address"]))
    files = [path.read_bytes() for path in world.home.rglob("*") if path.is_file()]
    printed = [(each.stdout + each.stderr).encode() for each in commands]
    exported = _members((world.folder / "export.zip").read_bytes())
    assert min(len(histories), len(exported)) > len(PROTOCOLS)
    assert not any(PLANTED.encode() in each for each in (*histories, *files, *printed, *exported))


@pytest.mark.local_protocols
@pytest.mark.timeout(3700)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_protocol_ends_with_its_document_on_the_real_local_model(protocol, tmp_path):
    # To save time, `revise`, `ask` and `batch` stand on quick runs.
    with local_world(tmp_path, threads=1) as world:

        def finish(protocol, name, **fields):
            world.client.start(request_for(protocol, name, tmp_path, local=True, **fields))
            assert_ends_with_its_document(world, name, seconds=3000)

        if protocol in ("revise", "ask"):
            finish("quick", BASE)
        finish(protocol, protocol, **({"quick": True} if protocol == "batch" else {}))


async def _histories(address):
    temporal = await cluster.connect(address)
    return [
        b"".join(event.SerializeToString() for event in history.events)
        async for history in temporal.list_workflows().map_histories()
    ]


def _members(archive):
    if zipfile.is_zipfile(io.BytesIO(archive)):
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            return [opened.read(name) for name in opened.namelist()]
    with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        return [opened.extractfile(each).read() for each in opened if each.isfile()]
