"""One default run against its path of calls, the worker's memory, and `--help`."""

import statistics
import time
from collections.abc import Callable

import psutil

from benchmarks.report import Report
from benchmarks.warm import CALL_SECONDS, default_run, warm_world, waves


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def main() -> None:
    report = Report()
    with warm_world() as world:
        ratios = []
        for _ in range(3):
            world.server.calls.clear()
            took = seconds(lambda: world.finish(default_run()))
            shape = waves(world.server.calls)
            ratios.append(took / (len(shape) * CALL_SECONDS))
        report.note(f"calls at once, in order: {shape}")
        report.at_most("calls in sequence", len(shape), 10)
        report.at_most("wall time over the path, median of 3", statistics.median(ratios), 1.05, "x")
        request = default_run()
        words = ["run", request.question, "--unattended", "--context", *request.context]
        world.server.calls.clear()
        took = seconds(lambda: world.cli(*words))
        ratio = took / (len(waves(world.server.calls)) * CALL_SECONDS)
        report.note(f"with the start of a new process: {ratio:.3f}x")
        worker = psutil.Process(world.json("status")["worker_pid"])
        report.at_most("worker's memory", worker.memory_info().rss // 2**20, 500, " MB")
        helps = [seconds(lambda: world.cli("--help")) for _ in range(5)]
        report.at_most("--help, median of 5", statistics.median(helps), 0.25, " s")
    report.finish()


if __name__ == "__main__":
    main()
