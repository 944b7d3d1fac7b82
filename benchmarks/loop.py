"""`run`, `quick` and `revise --numbers-only` against their paths; memory; `--help`.

The runs read the warehouse case's five files and search its articles. `--once` times one default
run in place of three.
"""

import statistics
import sys
import time
from collections.abc import Callable

import psutil

from autodecision.schemas.loop.requests import Quick
from autodecision.schemas.requests import Request
from autodecision.schemas.revise import Revise
from autodecision.store.ledger import all_entries
from benchmarks.report import Report
from benchmarks.sequence import Shape, shape_of
from benchmarks.warm import CALL_SECONDS, warm_world
from tests.support.cases import CASES
from tests.support.council import seat_reply
from tests.support.defaults.paper import paper
from tests.support.model_server import ModelServer, asking
from tests.support.world import World

CASE = CASES["warehouse"]
STEPS = (
    "read-document",
    "search",
    "reconcile",
    "draft-model",
    "mend-model",
    "find-out",
    "decide--paper-check",
)
"""A default run without one of these would meet its target too easily."""
_LOOKED_UP = "# What you have looked up"


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def script_longest_path(server: ModelServer) -> None:
    """A look-up, a fault in the model to mend, a new option to attack, and a paper to check."""
    look_up = asking(("search_documents", "covenant"))
    server.on("ReconcileReply", lambda call: None if _LOOKED_UP in call.prompt else look_up)
    server.on("ModelReviewReply", {"findings": [{"place": "H3", "problem": "It omits a cost."}]})
    server.on("SeatReply", seat_reply(proposes=["Sublet a part"]))
    server.on("PaperReply", lambda call: paper(call, reasons="It earns {model.H1.expected}."))


def ledger_of(world: World, name: str) -> list:
    folder = world.background.do(world.client.session.folder(name))
    return world.background.do(all_entries(folder))


def timed(world: World, request: Request) -> tuple[Shape, float]:
    """Returns a run's shape, and its time over that of its path."""
    took = seconds(lambda: world.finish(request))
    shape = shape_of(ledger_of(world, request.name))
    return shape, took / (shape.path * CALL_SECONDS)


def main() -> None:
    report, times = Report(), 1 if "--once" in sys.argv else 3
    with warm_world(CASE.request(name="warm-up")) as world:
        script_longest_path(world.server)
        runs = [timed(world, CASE.request(name=f"run-{n}")) for n in range(times)]
        shape = max((shape for shape, _ in runs), key=lambda each: each.in_sequence)
        called = {each.call for each in ledger_of(world, "run-0")}
        missing = [step for step in STEPS if not any(each.startswith(step) for each in called)]
        report.holds(f"run: steps left out: {', '.join(missing) or 'none'}", not missing)
        report.at_most("run: calls in sequence", shape.in_sequence, 14)
        report.note(str(shape))
        ratio = statistics.median(ratio for _, ratio in runs)
        report.at_most(f"run: wall time over the path, median of {times}", ratio, 1.05, "x")

        numbers = {"numbers_only": True, "pins": {"churn": 0.2}, "ask": "until-blocked"}
        for label, request, most in (
            ("quick", CASE.request(Quick, name="quick"), 8),
            ("revise --numbers-only", Revise(run="run-0", name="numbers", **numbers), 3),
        ):
            shape, ratio = timed(world, request)
            if isinstance(request, Revise):
                report.at_most(f"{label}: calls", shape.calls, most)
            else:
                report.at_most(f"{label}: calls in sequence", shape.in_sequence, most)
            report.note(f"{shape}; {ratio:.3f}x its path")

        request = CASE.request(name="command")
        words = ["run", request.question, "--name", request.name, "--search", request.search]
        took = seconds(lambda: world.cli(*words, "--unattended", "--context", *request.context))
        ratio = took / (shape_of(ledger_of(world, request.name)).path * CALL_SECONDS)
        report.note(f"run, with the start of a new process: {ratio:.3f}x")
        worker = psutil.Process(world.json("status")["worker_pid"])
        report.at_most("worker's memory", worker.memory_info().rss // 2**20, 500, " MB")
        helps = [seconds(lambda: world.cli("--help")) for _ in range(5)]
        report.at_most("--help, median of 5", statistics.median(helps), 0.25, " s")
    report.finish()


if __name__ == "__main__":
    main()
