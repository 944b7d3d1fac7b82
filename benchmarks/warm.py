"""A warm local service, with a model server whose calls take a set time."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from autodecision.schemas.loop.requests import Decide
from tests.support.decision_models import script_decision_model
from tests.support.model_server import Call
from tests.support.protocols import MEMO
from tests.support.world import World, open_world

CALL_SECONDS = 2.0


def default_run(name: str | None = None, question: str = "Should we cut prices by 20%?") -> Decide:
    """Every phase, with a document and a decision model."""
    return Decide(question=question, name=name, context=[MEMO], ask="until-blocked")


@contextmanager
def warm_world(first: Decide | None = None) -> Iterator[World]:
    with tempfile.TemporaryDirectory() as folder, open_world(folder) as world:
        world.server.awkward = 0
        script_decision_model(world.server)
        world.finish(first or default_run("warm-up"))
        world.server.delay = CALL_SECONDS
        world.server.calls.clear()
        yield world


def waves(calls: list[Call]) -> list[int]:
    """How many calls began together, for each call in sequence of one run."""
    widths: list[int] = []
    began = float("-inf")
    for call in sorted(calls, key=lambda call: call.at):
        if call.at >= began + CALL_SECONDS:
            began = call.at
            widths.append(0)
        widths[-1] += 1
    return widths
