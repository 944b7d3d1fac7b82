"""Records histories of every workflow, with every signal, for the replay test.

    python -m tests.compatibility.record_histories

Run it after a change to a workflow. If the recorded `WORKFLOW_VERSION` is released, raise that
first, so that workers take its runs over and do not replay them. All replies are scripted.
"""

import asyncio
import json
import zipfile
from contextlib import suppress
from pathlib import Path

from temporalio.api.common.v1 import Payload
from temporalio.client import WorkflowHistory

from autodecision import cluster
from autodecision.cluster.encryption import encrypting
from autodecision.errors import ServiceUnavailable
from autodecision.schemas import Invite
from autodecision.schemas.runs import WORKFLOW_VERSION
from autodecision.store.folder import FolderStore
from tests.compatibility.record import anonymous, make_runs, recording
from tests.compatibility.record_unfinished import leave_waiting
from tests.compatibility.scenes import start_until, waits_at
from tests.support.environment import eventually
from tests.support.finding_out import script_open_question
from tests.support.people import CONTROLLER, SALES, decision, doubting, script_people, tokens

HISTORIES = Path(__file__).with_name(f"workflows-{WORKFLOW_VERSION}.zip")


def histories_in(archive):
    with zipfile.ZipFile(archive) as opened:
        names = (name for name in opened.namelist() if name.startswith("histories/"))
        stored = [json.loads(opened.read(name)) for name in names]
    return [WorkflowHistory.from_json(each["id"], each["history"]) for each in stored]


def answer_to_the_end(world, names):
    """Takes the shortest way through each run's gates, and returns the ended runs by name."""

    async def finish(client, name):
        while gate := (run := await client.wait(name)).gate:
            offered = [option.id for option in gate.options]
            choice = next((o for o in ("go-on", "raise") if o in offered), offered[0])
            # On a busy machine, a run may get back to its gate later than `answer` waits for.
            with suppress(ServiceUnavailable):
                await client.answer(name, gate.unattended or choice, gate_id=gate.id)
            while (now := (await client.get(name)).gate) and now.id == gate.id:
                await asyncio.sleep(0.1)
        return name, run

    async def finish_all():
        return dict(await asyncio.gather(*(finish(world.client.inner, name) for name in names)))

    return world.background.do(finish_all(), 800)


def _hear_colleagues(world):
    """In one run all answer. In the other, one is silent until the deadline passes."""
    client = world.client
    script_people(world)
    for name, deadline, answering in (("all-answer", "1d", 2), ("deadline-passes", "40s", 1)):
        invite = Invite(people=[SALES, CONTROLLER], deadline=deadline)
        invited = client.start(decision(name=name), invite=invite).invited
        waits_at(world, name, "people")
        for token in tokens(invited)[:answering]:
            client.answer_invitation(token, doubting(client.open_invitation(token), "none"))
        assert client.wait(name, through_gates=True, timeout=300).status == "done"
        assert client.brief(name).people.silent == invite.people[answering:]


def _find_out(world):
    """A figure goes into the model as it is. Words send the seats to estimate again."""
    script_open_question(world.server)
    answers = {"told-a-figure": "$70,000", "told-in-words": "More than all our cash"}
    for name, said in answers.items():
        start_until(world, decision(name=name, iterations=2, ask="forks-only"), "find-out")
        world.client.answer(name, "answer", {"answers": {"refunds": said}})
    assert {run.status for run in answer_to_the_end(world, answers).values()} == {"done"}


async def _decrypt(message, codec):
    """In place, so that the recording needs no key, and compresses."""
    if isinstance(message, Payload):
        message.CopyFrom((await codec.decode([message]))[0])
        if b'"stack_trace"' in message.data:
            message.data = json.dumps(json.loads(message.data) | {"stack_trace": ""}).encode()
        return
    for field, value in message.ListFields():
        if field.message_type:
            inner = value.values() if field.message_type.GetOptions().map_entry else value
            for each in inner if field.is_repeated else [value]:
                if hasattr(each, "ListFields"):
                    await _decrypt(each, codec)


async def _histories(address, home):
    temporal = encrypting(await cluster.connect(address), FolderStore(home))
    found = [each async for each in temporal.list_workflows().map_histories()]
    for event in (event for history in found for event in history.events):
        await _decrypt(event, temporal.data_converter.payload_codec)
    return found


def record():
    for older in HISTORIES.parent.glob("workflows-*.zip"):
        older.unlink()
    with recording(HISTORIES) as (world, stored):
        answer_to_the_end(world, leave_waiting(world))
        world.client.delete_schedule("nightly")
        make_runs(world)
        _hear_colleagues(world)
        _find_out(world)
        eventually(lambda: not world.client.status().running, every=1)
        for history in world.background.do(_histories(world.client.status().address, world.home)):
            named = {"id": history.workflow_id, "history": anonymous(history.to_json_dict())}
            stored.writestr(f"histories/{history.run_id}.json", json.dumps(named))


if __name__ == "__main__":
    record()
