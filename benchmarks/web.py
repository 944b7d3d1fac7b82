"""The web app as `web` starts it: a slider, 50 people watching, and a home of 10,000 runs."""

import asyncio
import statistics
import sys
import time
from collections.abc import Sequence

import httpx2
import psutil

from autodecision import Client
from autodecision.analysis.decision_model.sliders import sliders
from autodecision.journal.spend import check_cap
from autodecision.schemas.rights import HOME_OWNER
from benchmarks.report import Report
from benchmarks.warm import default_run, warm_world
from tests.support.journals import add_decisions, decision
from tests.support.world import World

_WATCHERS = 50
_SLIDERS, _MOVES = 8, 4


async def seconds_for(web: httpx2.AsyncClient, path: str, **params: str | Sequence[str]) -> float:
    began = time.perf_counter()
    reply = (await web.get(path, params=params)).raise_for_status()
    assert '"tone":"bad"' not in reply.text, reply.text
    return time.perf_counter() - began


async def slide(report: Report, world: World, web: httpx2.AsyncClient) -> None:
    """Moves each of the first sliders of the recorded warehouse run, on top of the one before."""
    name = world.client.example().name
    result, path = world.client.brief(name).decision_model, f"/runs/{name}/what-if"
    first = [each for each in sliders(result.model, result.evaluation) if each.stops][:_SLIDERS]
    await seconds_for(web, path)
    settings, results, switches = {}, [], []
    for slider in first:
        for stop in sorted(slider.stops, key=lambda each: abs(each - slider.base))[1 : _MOVES + 1]:
            settings[f"set.{slider.name}"] = slider.written(stop)
            results.append(await seconds_for(web, f"{path}/result", **settings))
        names = [each.name for each in first]
        switches.append(await seconds_for(web, f"{path}/switches", of=names, **settings))
    report.at_most(
        f"a slider's result, median of {len(results)}", statistics.median(results), 0.3, " s"
    )
    report.at_most("a slider's result, 9 in 10", statistics.quantiles(results, n=10)[-1], 0.3, " s")
    report.note(f"{len(first)} inputs' switch points follow in {statistics.median(switches):.2f} s")


async def watch(web: httpx2.AsyncClient, name: str) -> tuple[int, float]:
    """Returns how many boards came, and when the end did. It reconnects as a browser does."""
    boards, event = 0, ""
    while True:
        async with web.stream("GET", f"/runs/{name}/events") as stream:
            async for line in stream.raise_for_status().aiter_lines():
                if line.startswith("event: "):
                    event = line.removeprefix("event: ")
                    boards += event == "board"
                elif event == "stage" and line.startswith("data: ") and line != "data: running":
                    assert line == "data: done", line
                    return boards, time.time()
        await asyncio.sleep(0.5)


async def crowd(report: Report, world: World, web: httpx2.AsyncClient) -> None:
    name, pages = world.client.start(default_run("watched")).name, []
    watching = asyncio.gather(*(watch(web, name) for _ in range(_WATCHERS)))
    while not watching.done():
        pages.append(await seconds_for(web, "/"))
        await asyncio.sleep(0.5)
    boards, ends = zip(*await watching, strict=True)
    report.at_least(
        f"of {_WATCHERS} watchers, those who saw it move", sum(n > 1 for n in boards), _WATCHERS
    )
    late = max(ends) - world.client.get(name).updated.timestamp()
    report.at_most("until the last of them is told of the end", late, 3, " s")
    report.at_most("the home page meanwhile, median", statistics.median(pages), 0.5, " s")


async def home(report: Report, world: World, web: httpx2.AsyncClient, runs: int) -> None:
    past = [decision(f"run-{n}", f"Should we open branch {n}?", n) for n in range(runs)]
    await asyncio.to_thread(add_decisions, world.home, *past)
    report.note(f"the first home page, which indexes them: {await seconds_for(web, '/'):.1f} s")
    assert f"branch {runs - 1}?" in (await web.get("/")).text
    times = [await seconds_for(web, "/") for _ in range(9)]
    report.at_most(f"the home page with {runs:,} runs, median", statistics.median(times), 0.5, " s")
    began = time.perf_counter()
    await check_cap(Client().session.journal(), HOME_OWNER, cap=1e9, usd=1)
    report.note(f"the monthly cap's check of {runs:,} runs: {time.perf_counter() - began:.2f} s")


async def measure(report: Report, world: World, runs: int) -> None:
    link = httpx2.URL(world.json("web", "--no-browser")["url"])
    options = {"follow_redirects": True, "trust_env": False, "timeout": 300}
    async with httpx2.AsyncClient(base_url=link.join("/"), **options) as web:
        (await web.get(link)).raise_for_status()
        await slide(report, world, web)
        await crowd(report, world, web)
        await home(report, world, web, runs)


def main(runs: int = 10_000) -> None:
    report = Report()
    report.note(f"the machine's load: {psutil.getloadavg()[0]:.1f}")
    with warm_world() as world:
        world.server.delay = 1
        asyncio.run(measure(report, world, runs))
    report.finish()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
