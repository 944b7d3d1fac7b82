"""Records a home whose runs are unfinished, with Temporal's database, for later versions to end.

    python -m tests.compatibility.record_unfinished tests/compatibility/format-N-unfinished.zip

A released recording is never changed. All replies in it are scripted. The database keeps the stack
traces of failed steps, so run this from a copy of the code and of Python whose paths are neutral.
"""

import json
import os
import signal
import sqlite3
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

from autodecision import cluster
from autodecision.schemas import Decide
from tests.compatibility.record import recording, store_histories, store_home
from tests.compatibility.scenes import (
    no_decision,
    scripted,
    start_until,
    wait_at_deferral,
    wait_in_debates,
    waits_at,
)
from tests.support.council import script_council
from tests.support.decision_models import script_decision_model
from tests.support.environment import eventually
from tests.support.model_server import Reply
from tests.support.protocols import MEMO, request_for

UNHEARD = "answered-unheard"
UNHEARD_ANSWER = {
    "gate_id": "elicit",
    "option": "correct",
    "data": {"facts": ["The lease ends in June."]},
    "answer_id": "sent-with-no-worker",
    "by": "person",
}
_FOUND = "Rivals cut their prices by 8% last spring."
_SETTLING_SECONDS = 3


def leave_unfinished(world):
    """Leaves runs waiting or held in a call, and returns what is special about each, by name.

    It uses only what the manual shows, so that it runs on any version.
    """
    return leave_waiting(world) | _hold_in_flight(world)


def leave_waiting(world):
    _script(world)
    notes = _wait_in_openings(world) | wait_in_debates(world) | _wait_after_answers(world)
    notes |= _wait_after_steers(world) | wait_at_deferral(world)
    world.client.create_schedule(
        "nightly", request_for("backtest", "nightly", Path()), cron="0 0 29 2 *"
    )
    return notes


def _script(world):
    server = world.server
    server.awkward = 0
    script_decision_model(server)
    Path("pages").mkdir()
    Path("pages/rivals.txt").write_text(_FOUND)
    server.on("QueriesReply", {"queries": ["rivals prices"]})
    fact = {"source": "S1", "quotation": _FOUND, "claim": _FOUND, "bearing": "relevant"}
    server.on("FactsReply", lambda call: {"facts": [fact]} if _FOUND in call.prompt else None)


def _decide(name, **fields):
    return Decide(question=f"Should we cut the price of {name}?", name=name, **fields)


def _answer(world, name, option, data=None, *, then):
    world.client.answer(name, option, data)
    return waits_at(world, name, then)


def _wait_in_openings(world):
    Path("empty").mkdir()
    Path("empty/weather.txt").write_text("It rained.")
    with scripted(world, "ScopeReply", no_decision):
        start_until(world, _decide("at-reword"), "reword")
    private = {"private": True, "search": "folder:pages", "context": [MEMO]}
    start_until(world, _decide("at-queries", **private), "queries")
    start_until(world, _decide("at-no-evidence", search="folder:empty"), "no-evidence")
    start_until(world, _decide("at-elicit", search="folder:pages", context=[MEMO]), "elicit")
    start_until(world, _decide("at-confirm", ask="every-step"), "confirm")
    start_until(world, _decide("at-budget", skip_elicit=True, max_cost=0.15), "budget")
    start_until(world, _decide(UNHEARD, context=[MEMO]), "elicit")
    return {
        "at-reword": "Its question was not read as a decision.",
        "at-queries": "A private run, whose queries to a folder are not yet approved.",
        "at-no-evidence": "It searched a folder and found nothing.",
        "at-elicit": "It searched a folder, found a fact, and read a document.",
        "at-confirm": "It asks at every step, and has made no call.",
        "at-budget": "Its limit of $0.15 has no room for the next call.",
        UNHEARD: "It waits at elicit.",
    }


def _wait_after_answers(world):
    script_council(world.server, converging=False)
    start_until(world, _decide("at-iteration", skip_elicit=True, context=[MEMO]), "iteration")

    with scripted(world, "ScopeReply", no_decision):
        start_until(world, _decide("corrected", context=[MEMO]), "reword")
    _answer(world, "corrected", "rewrite", {"text": "Should we bundle it?"}, then="elicit")
    corrections = {
        "facts": ["The board meets in March."],
        "options": ["Sell through a partner"],
        "removed_personas": ["regulator"],
    }
    _answer(world, "corrected", "correct", corrections, then="iteration")

    start_until(world, _decide("own-queries", private=True, search="folder:pages"), "queries")
    _answer(world, "own-queries", "rewrite", {"text": "rivals; prices"}, then="elicit")

    start_until(world, _decide("raised", skip_elicit=True, max_cost=0.15), "budget")
    _answer(world, "raised", "raise", {"max_cost": 7.5}, then="iteration")

    mumbled = set()

    def faulty(call):
        if "Risk Pessimist" in call.prompt:
            return {"answer": "No more than this."}
        if "Regulator" in call.prompt:
            # Format 1 was recorded with a status 500 here, which is now waited out.
            return Reply(stop="refusal")
        if "Growth Optimist" in call.prompt and not mumbled:
            mumbled.add(call.number)
            return {"answer": "Too little, the first time."}
        return None

    with scripted(world, "SeatReply", faulty):
        start_until(world, _decide("lost-seats", skip_elicit=True), "iteration")
    script_council(world.server)
    return {
        "at-iteration": "Its council has not converged after two iterations.",
        "corrected": "Reword was answered with text, and elicit with corrections.",
        "own-queries": "Its queries were replaced with text, and sent.",
        "raised": "Its limit was raised from $0.15 to $7.50.",
        "lost-seats": "It lost one seat to unusable replies and one to refusals."
        " A third seat's first reply was unusable, and was repaired.",
    }


def _wait_after_steers(world):
    start_until(world, _decide("steered"), "elicit")
    world.client.steer("steered", "check with me more")
    _answer(world, "steered", "accept", then="confirm")
    start_until(world, _decide("steered-at-gate"), "elicit")
    world.client.steer("steered-at-gate", "go light")
    return {
        "steered": 'It took the steer "check with me more", and has opened a gate since.',
        "steered-at-gate": 'It took the steer "go light" while it waited at its open gate.',
    }


def _hold_in_flight(world):
    def start(request, title, words, *, answered, held):
        """Of the calls that hold these words, the first few are answered and the rest hang."""
        seen, never = [], threading.Event()

        def rule(call):
            if words not in call.prompt:
                return None
            seen.append(call)
            return Reply(hold=never) if len(seen) > answered else None

        world.server.on(title, rule)
        world.client.start(request)
        eventually(lambda: len(seen) >= answered + held, 180)

    start(request_for("run", "in-flight", Path()), "SeatReply", "in-flight", answered=3, held=2)
    batch = request_for("batch", "batch", Path(), rows=3, at_once=1)
    start(batch, "SeatReply", "batch by 21%", answered=3, held=2)
    backtest = request_for("backtest", "backtest", Path(), rows=3, at_once=1)
    start(backtest, "ForecastReply", "by May 2", answered=7, held=3)
    start(request_for("compare", "compare", Path()), "SeatReply", "", answered=1, held=1)
    # The calls that were answered have yet to be stored, and one side to write its brief.
    time.sleep(_SETTLING_SECONDS)
    return {
        "in-flight": "Three seats have answered, and two calls are in flight.",
        "batch": "One row is done, one is in flight, and one has not begun.",
        "backtest": "One question is done, one is in its second round, and one has not begun.",
        "compare": "One side is done, and the other is in flight.",
    }


async def _signal_answer(address):
    temporal = await cluster.connect(address)
    await temporal.get_workflow_handle(UNHEARD).signal("answer", UNHEARD_ANSWER)


def _manifest(home, notes):
    """Read from the files, since a client would start the worker again."""
    runs = {}
    for folder in sorted((home / "runs").iterdir()):
        state = json.loads((folder / "state.json").read_bytes())
        entries = [json.loads(path.read_bytes()) for path in folder.glob("calls/*.json")]
        runs[folder.name] = {
            "protocol": state["protocol"],
            "status": state["status"],
            "gate": state["gate"] and {key: state["gate"][key] for key in ("id", "kind")},
            "special": notes.get(folder.name) or f"A member of {state['parent']}.",
            "answered": [each["gate_id"] for each in state["course"]["decisions"]],
            "lost": [each["place"] for each in state["course"]["lost"]],
            "finished_calls": sorted({each["call"] for each in entries if each["reply"]}),
        }
    return {"replies": "scripted", "schedules": ["nightly"], "runs": runs}


def _compacted(database):
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        connection.execute("VACUUM")
    return database.read_bytes()


def record(archive):
    with recording(archive) as (world, stored):
        notes = leave_unfinished(world)
        status = world.client.status()
        os.kill(status.worker_pid, signal.SIGKILL)
        time.sleep(_SETTLING_SECONDS)  # Until the server has seen its connections close.
        world.background.do(_signal_answer(status.address))
        notes[UNHEARD] += " An answer with a correction was signalled while no worker ran."
        store_histories(stored, world, status.address)
        world.client.down()
        store_home(stored, world)
        stored.writestr("home/service/temporal.db", _compacted(world.home / "service/temporal.db"))
        stored.writestr("manifest.json", json.dumps(_manifest(world.home, notes), indent=1))


if __name__ == "__main__":
    record(sys.argv[1])
