"""The runs that a release left unfinished go on from their record, on a laptop and on a cluster."""

import json
import os
from contextlib import ExitStack

import pytest

from autodecision import cluster
from autodecision.schemas.steps import Endpoint
from tests.compatibility.homes import RECORDINGS, UNFINISHED, manifest_of, unpack_home
from tests.compatibility.record_histories import answer_to_the_end
from tests.compatibility.record_unfinished import UNHEARD
from tests.support.decision_models import script_decision_model
from tests.support.environment import eventually
from tests.support.temporal import temporal_server, worker_in
from tests.support.world import open_world


def replies_in(home):
    entries = {path: json.loads(path.read_bytes()) for path in home.glob("runs/*/calls/*.json")}
    return {
        (path.parts[-3], entry["call"], entry["attempt"])
        for path, entry in entries.items()
        if entry.get("reply")
    }


def paid_again(before, after):
    answered = {(run, call) for run, call, _ in before}
    return [(run, call) for run, call, _ in after - before if (run, call) in answered]


async def queues_in_use(address):
    temporal = await cluster.connect(address)
    action = (await temporal.get_schedule_handle("nightly").describe()).schedule.action
    return action.task_queue, {each.task_queue async for each in temporal.list_workflows()}


@pytest.fixture(params=["laptop", "cluster"])
def upgraded(request, tmp_path):
    """The unfinished home and its Temporal database, with no worker yet."""
    home = unpack_home(UNFINISHED, tmp_path)
    with ExitStack() as stack:
        address = None
        if request.param == "cluster":
            address = stack.enter_context(temporal_server(database=home / "service/temporal.db"))
        world = stack.enter_context(open_world(tmp_path, address=address, with_worker=False))
        os.environ.pop("AUTODECISION_TASK_QUEUE", None)
        world.server.awkward = 0
        script_decision_model(world.server)
        world.up = lambda: (
            stack.enter_context(worker_in(world.background)) if address else world.client.up()
        )
        yield world


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_every_unfinished_run_ends_and_pays_for_nothing_again(upgraded):
    world, noted = upgraded, manifest_of(UNFINISHED)["runs"]
    before = replies_in(world.home)
    world.up()
    status = world.client.status()

    # The first answer comes while the takeover is still under way.
    assert world.client.answer("at-elicit", "accept", gate_id="elicit").decider == "person"
    for name in noted.keys() - {"at-elicit", UNHEARD}:
        if gate := noted[name]["gate"]:
            eventually(lambda name=name: world.client.progress(name))
            assert world.client.get(name).gate.id == gate["id"], name
    eventually(lambda: world.client.get(UNHEARD).course.decisions)
    ended = answer_to_the_end(world, [name for name in noted if "." not in name])

    assert {run.status for run in ended.values()} <= {"done", "unresolved"}
    assert paid_again(before, replies_in(world.home)) == []
    for name, run in ended.items():
        asked = [each.gate_id for each in run.course.decisions]
        expected = noted[name]["answered"] + ([g["id"]] if (g := noted[name]["gate"]) else [])
        assert asked[: len(expected)] == expected, name
        assert [each.place for each in run.course.lost] == noted[name]["lost"], name
        if run.protocol != "tribunal":
            assert world.client.verify(name).differences == [], name
    assert ended[UNHEARD].course.decisions[0].answer_id == "sent-with-no-worker"
    assert ended["steered-at-gate"].course.contract.effort == "minimal"
    assert ended["raised"].course.limit.usd == 7.5
    assert [row.status for row in world.client.batch_rows("batch")] == ["done"] * 3
    assert world.client.backtest_report("backtest").forecasters["single"].n == 3

    today = cluster.task_queues("autodecision")
    assert world.background.do(queues_in_use(status.address))[0] in today
    if status.local:  # Their histories were not encrypted.
        eventually(lambda: world.background.do(queues_in_use(status.address))[1] <= set(today))
    world.client.trigger_schedule("nightly")
    (fired,) = eventually(lambda: list(world.home.glob("runs/nightly.*/state.json")))
    world.wait(fired.parent.name)


@pytest.mark.parametrize(
    "recording", [each for each in RECORDINGS if each != UNFINISHED], ids=lambda path: path.stem
)
def test_waiting_runs_end_from_the_store_alone_and_pay_for_nothing_again(recording, tmp_path):
    before = replies_in(home := unpack_home(recording, tmp_path))
    waiting = {
        mark.name: json.loads((home / "runs" / mark.name / "state.json").read_bytes())["gate"]
        for mark in home.glob("inbox/*")
    }
    assert waiting
    with temporal_server() as address, open_world(tmp_path, address=address) as world:
        world.server.awkward = 0
        for name in waiting:  # The model server has moved, which the manual says to mend this way.
            for binding in home.glob(f"runs/{name}/endpoints/*.json"):
                binding.write_text(Endpoint(url=world.server.url).model_dump_json())
        to_answer = [name for name, gate in waiting.items() if gate["kind"] != "people"]
        ended = answer_to_the_end(world, to_answer)
        for name in to_answer:
            assert waiting[name]["id"] in [e.gate_id for e in ended[name].course.decisions], name
        # The deadline for colleagues may have passed since the recording, which closes the gate.
        for name in waiting.keys() - ended.keys():
            for each in world.client.invitations(name):
                if each.standing == "awaited":
                    world.client.withdraw_invitation(name, each.person)
            ended[name] = world.client.wait(name, through_gates=True, timeout=150)
            assert "counted" in [each.standing for each in world.client.invitations(name)]
        for name, run in ended.items():
            assert run.status in ("done", "unresolved"), (name, run.error)
            assert world.client.verify(name).differences == [], name
        assert paid_again(before, replies_in(world.home)) == []


def test_a_schedule_that_temporal_has_lost_is_made_again(tmp_path):
    with temporal_server() as address, open_world(tmp_path, address=address) as world:
        world.client.create_schedule("restored", cron="0 0 29 2 *")
        world.client.pause_schedule("restored")

        async def lose():
            await (await cluster.connect()).get_schedule_handle("restored").delete()

        world.background.do(lose())
        with worker_in(world.background):
            (restored,) = eventually(world.client.schedules, every=0.3)
        assert (restored.timing, restored.paused) == ("0 0 29 2 *", True)
        world.client.delete_schedule("restored")
