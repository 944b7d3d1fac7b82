"""Records what this version stores, for every later version to open.

    python -m tests.compatibility.record tests/compatibility/format-N.zip

A released recording is never changed: a new one goes beside it. All replies in it are scripted.
"""

import getpass
import json
import os
import re
import socket
import sys
import tempfile
import zipfile
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import get_args
from unittest import mock

from autodecision import cluster
from autodecision.schemas import Decide, TribunalQuestion
from autodecision.schemas.gates import GateKind
from tests.compatibility import scenes
from tests.support.decision_models import script_decision_model
from tests.support.environment import eventually
from tests.support.model_server import Failure
from tests.support.protocols import BASE, PROTOCOLS, finish_base, request_for
from tests.support.world import open_world

WAITING, FAILED = "waiting-at-elicit", "failed-for-credit"
_LEFT_OUT = ("service", "cache")
_MUST_HOLD = (
    *("runs/*/paper.json", "runs/*/model.yaml", "runs/*/answer.json", "runs/*/steers/*"),
    *("runs/*/look-ups/*", "runs/*/tags/*", "runs/*/documents/*.parquet", "runs/*/repository/*"),
    *("runs/*/iteration-*/answers.json", "runs/*/revision/new-numbers.json"),
    *("runs/*/invitations/answers/*", "runs/*/people/*", "runs/*/shared/*", "spend/*"),
)


def make_runs(world):
    client = world.client
    world.server.awkward = 0
    script_decision_model(world.server)
    finish_base(world)
    for protocol in PROTOCOLS[1:]:
        world.finish(request_for(protocol, protocol, Path()), expect=None)
    client.tribunal(TribunalQuestion(question="Sort the list by name?"), mode="binding")
    world.cli("review", BASE, "--outcome", "We held the price.", "--yes")
    client.create_schedule("nightly", request_for("backtest", "nightly", Path()), cron="0 0 29 2 *")
    client.trigger_schedule("nightly")
    eventually(lambda: client.schedule("nightly").fired and not client.schedule("nightly").running)
    world.finish(Decide(question="Should we hire?", name=WAITING), expect="waiting")
    world.finish(request_for("run", "waiting-at-budget", Path(), max_cost=0.15), expect="waiting")
    with scenes.scripted(world, "SeatReply", Failure(402, "credit balance too low")):
        world.finish(request_for("run", FAILED, Path()), expect="failed")


async def histories(address):
    temporal = await cluster.connect(address)
    return [each async for each in temporal.list_workflows().map_histories()]


@contextmanager
def recording(archive):
    """Gives a world on the local service, in a folder with a neutral name, and the open archive."""
    archive = Path(archive).absolute()
    with (
        tempfile.TemporaryDirectory(prefix="recording-") as folder,
        mock.patch.dict(os.environ, LOGNAME="person"),
        chdir(folder),
        open_world(folder) as world,
        zipfile.ZipFile(archive, "w", zipfile.ZIP_LZMA) as stored,
    ):
        yield world, stored


def store_histories(stored, world, address):
    for history in world.background.do(histories(address)):
        named = {"id": history.workflow_id, "history": anonymous(history.to_json_dict())}
        stored.writestr(f"histories/{history.run_id}.json", json.dumps(named))


def store_home(stored, world):
    for path in sorted(world.home.rglob("*")):
        inside = path.relative_to(world.home)
        if path.is_file() and not inside.parts[0].startswith(_LEFT_OUT):
            stored.writestr(f"home/{inside}", path.read_bytes())


def record(archive):
    names = [str(Path(__file__).parents[2]), sys.prefix, str(Path.home()), socket.gethostname()]
    of_this_machine = [*map(re.escape, names), rf'"{re.escape(getpass.getuser())}"']
    with recording(archive) as (world, stored):
        make_runs(world)
        scenes.wait_in_openings(world)
        scenes.wait_in_debates(world)
        scenes.wait_at_deferral(world)
        scenes.look_things_up(world)
        scenes.wait_in_councils(world)
        scenes.decide_with_colleagues(world)
        assert {run.gate.kind for run in world.client.inbox()} == set(get_args(GateKind))
        world.client.down()
        missing = [kind for kind in _MUST_HOLD if not any(world.home.glob(kind))]
        assert not missing, f"The home lacks {missing}."
        store_home(stored, world)
        for name in stored.namelist():
            found = re.search("|".join(of_this_machine).encode(), stored.read(name))
            assert not found, f"{name} holds {found[0]}, so the recording must not be kept."


def anonymous(value):
    """Without the names of the recording machine."""
    if isinstance(value, dict):
        if value.get("kind") == "TASK_QUEUE_KIND_STICKY":
            return value | {"name": "sticky"}
        private = ("identity", "stackTrace")
        return {key: anonymous(each) for key, each in value.items() if key not in private}
    return [anonymous(each) for each in value] if isinstance(value, list) else value


if __name__ == "__main__":
    record(sys.argv[1])
