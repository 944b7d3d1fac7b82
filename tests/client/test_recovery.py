import json

import pytest

from autodecision import DamagedFile
from autodecision.schemas import Decide, Quick
from tests.compatibility.homes import FINISHED, unpack_home
from tests.support.model_server import Failure

QUESTION = "Should we cut prices by 20%?"


def damage(world, name, content=""):
    (world.home / "runs" / name / "state.json").write_text(content)


def essentials(run):
    return run.model_dump(exclude={"updated"})


@pytest.mark.parametrize("content", ["", '{"name": "pri', '{"format": 1}'])
def test_a_waiting_run_gets_its_gate_back_from_its_workflow(world, content):
    before = world.finish(Decide(question=QUESTION, iterations=1), expect="waiting")
    damage(world, before.name, content)
    assert [essentials(run) for run in world.client.inbox()] == [essentials(before)]


def test_ended_runs_get_their_end_back_with_their_answers(world):
    run = world.finish(Decide(question=QUESTION, iterations=1), expect="waiting")
    world.client.answer(run.name, run.gate.unattended)
    done = world.wait(run.name)
    world.server.on("*", Failure(401, "bad key"))
    failed = world.finish(Quick(question="Hire?"), expect="failed")
    for run in (done, failed):
        damage(world, run.name)
    assert [*map(essentials, world.client.runs())] == [*map(essentials, (failed, done))]
    assert done.course.decisions and world.client.verify(done.name).ok


def test_with_no_workflow_a_sealed_run_stays_finished_and_another_can_be_retried(world):
    home = unpack_home(FINISHED, world.folder)
    sealed = [path.parent.name for path in home.glob("runs/*/seal.json")]
    before = {run.name: run for run in map(world.client.get, sealed) if run.finished}
    [waiting, *_] = (run for run in world.client.inbox() if run.protocol == "run")
    assert len({run.protocol for run in before.values()}) >= 6
    for name in (*before, waiting.name):
        damage(world, name)

    for name, run in before.items():
        rebuilt = world.client.get(name)
        assert (rebuilt.status, rebuilt.document) == (run.status, run.document), name
        assert rebuilt.cost_usd == pytest.approx(run.cost_usd), name
    assert "autodecision retry" in world.client.get(waiting.name).error
    again = world.wait(world.client.retry(waiting.name).name, expect="waiting")
    assert (again.gate.id, world.server.count) == (waiting.gate.id, 0)


def test_the_state_of_a_later_version_is_not_overwritten(world):
    run = world.finish(Quick(question=QUESTION, ask="until-blocked"))
    damage(world, run.name, json.dumps({"format": 99}))
    with pytest.raises(DamagedFile, match="a later version"):
        world.client.get(run.name)
    assert world.read(run, "state.json") == {"format": 99}
