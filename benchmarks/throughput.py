"""100 default runs at once, against a bare workflow of the same shape on the same server."""

import asyncio
import subprocess
import sys
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import cycle

import psutil
from temporalio.client import Client as TemporalClient

from benchmarks.bare import QUEUE
from benchmarks.report import Report
from benchmarks.retrieval import rows_of
from benchmarks.warm import CALL_SECONDS, default_run, warm_world, waves
from tests.support.temporal import temporal_server
from tests.support.world import World

Side = Callable[[], Awaitable[None]]


async def at_once(runs: int, one: Side) -> float:
    began = time.perf_counter()
    await asyncio.gather(*(one() for _ in range(runs)))
    return time.perf_counter() - began


def cpu_seconds(*pids: int | None) -> list[float]:
    return [sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids]


def stolen_seconds() -> float:
    """What a virtual machine's host gave to others. Only Linux tells."""
    return getattr(psutil.cpu_times(), "steal", 0.0)


@contextmanager
def bare_side(world: World, address: str, shape: list[int]) -> Iterator[tuple[Side, int]]:
    """One bare run, and the process of its warm worker."""
    temporal = world.background.do(TemporalClient.connect(address))

    async def bare(seconds: float = CALL_SECONDS) -> None:
        name = uuid.uuid4().hex
        await temporal.execute_workflow("Bare", args=[shape, seconds], id=name, task_queue=QUEUE)

    with subprocess.Popen([sys.executable, "-m", "benchmarks.bare", address]) as worker:
        try:
            world.background.do(bare(0))
            yield bare, worker.pid
        finally:
            worker.kill()


def main(runs: int = 100) -> None:
    report = Report()
    # All different, or the runs would share prompts and vectors as real ones do not.
    questions = cycle(dict.fromkeys(each for row in rows_of("tuning-1") for each in row))

    async def product() -> None:
        client = world.client.inner
        started = await client.start(default_run(uuid.uuid4().hex, next(questions)))
        run = await client.wait(started.name)
        assert run.status == "done", run.error

    def measure(label: str, one: Side, worker_pid: int | None = None) -> float:
        status = world.json("status")
        pids = (status["server_pid"], worker_pid or status["worker_pid"], None)
        before, stolen = cpu_seconds(*pids), stolen_seconds()
        took: float = world.background.do(at_once(runs, one), 900)
        server, worker, own = (a - b for a, b in zip(cpu_seconds(*pids), before, strict=True))
        report.note(
            f"{label}: {took:.1f} s; CPU of the local server {server:.1f} s,"
            f" worker {worker:.1f} s, client and model server {own:.1f} s;"
            f" taken by the host {stolen_seconds() - stolen:.1f} s"
        )
        return took

    with warm_world() as world:
        world.finish(default_run())
        shape = waves(world.server.calls)
        world.server.keep_calls, calls = False, world.server.count
        with bare_side(world, world.json("status")["address"], shape) as bare:
            # Before and after, so that a machine whose speed drifts slows both sides.
            first, own = measure("bare", *bare), measure("product", product)
            usual = (first + measure("bare", *bare)) / 2
        report.note(f"calls at once: {shape}; per run: {(world.server.count - calls) / runs:.1f}")
        report.note(f"throughput of {runs} runs over bare: {usual / own:.2f}")

        # The local server leaves a core to the worker, which a bare worker has no use for.
        with (
            temporal_server(database=world.folder / "unrestricted.db", all_cores=True) as address,
            bare_side(world, address, shape) as bare,
        ):
            report.note(f"over that: {measure('bare, server on all cores', *bare) / own:.3f}")

        world.set(embeddings=True)
        world.finish(default_run())
        recalling = measure("product, searching its journal by meaning", product)
        report.note(f"that over bare: {usual / recalling:.3f}")
    report.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
