"""Follows a run on the terminal until it ends, or needs a person who is not there."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import groupby
from typing import TYPE_CHECKING, Any, Protocol

from autodecision.cli.gate_prompts import ask_in_place, describe_gate
from autodecision.cli.output import interactive, print_json, print_markdown, say, tell
from autodecision.client.api import Client
from autodecision.client.results import deliver_and_notify, find_paper, interim_pages
from autodecision.errors import StoreUnavailable
from autodecision.logs import printable
from autodecision.registry import find_protocol
from autodecision.schemas.paper import PAPER_MARKDOWN
from autodecision.schemas.runs import Progress, Run, Status, StepProgress
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from rich.live import Live

_MARKS = {"running": ("…", "cyan"), "done": ("✓", "green"), "failed": ("✗", "red")}
_MOST_SEATS_SHOWN = 12
EXIT_CODES: dict[Status, int] = {
    "done": 0,
    "running": 0,
    "unresolved": 2,
    "failed": 3,
    "cancelled": 3,
    "waiting": 4,
}
DETACHED = 130
_REFRESH_SECONDS = 1
_MISSES_BEFORE_WARNING = 3
_LOOK_FOR_WAITS_SECONDS = 3


class Display(Protocol):
    def show(self, progress: Progress) -> None: ...


@contextmanager
def open_display() -> Iterator[Display]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield _Board(live)


class _Lines:
    def __init__(self) -> None:
        self._told: set[tuple[int, datetime]] = set()

    def show(self, progress: Progress) -> None:
        for row, step in enumerate(progress.steps):
            # A long run's rows start over with each new history.
            if step.state != "running" and (row, step.started) not in self._told:
                self._told.add((row, step.started))
                tell(f"{step.label}: {step.state} in {_time([step])}; {progress.spent} so far")


class _Board:
    def __init__(self, live: "Live") -> None:
        self._live = live

    def show(self, progress: Progress) -> None:
        from rich.text import Text

        board = Text(no_wrap=True, overflow="ellipsis")
        for state, label, time in board_rows(progress.steps):
            mark, colour = _MARKS[state]
            board.append(f"{mark} ", colour).append(f"{printable(label):<56}")
            board.append(f"{time:>9}\n", "dim")
        total = f"{_time(progress.steps)}, {progress.spent} of ${progress.limit.usd:,.2f}"
        self._live.update(board.append(f"{total}. Ctrl-C detaches.", "dim"), refresh=True)


def board_rows(steps: list[StepProgress]) -> Iterator[tuple[str, str, str]]:
    """Yields a row for each seat of a phase at work, and one for a phase that is done."""
    order = list(dict.fromkeys((step.phase, step.iteration) for step in steps))
    ordered = sorted(steps, key=lambda step: order.index((step.phase, step.iteration)))
    for (phase, iteration), grouped in groupby(ordered, lambda step: (step.phase, step.iteration)):
        group = list(grouped)
        name = phase.capitalize() + (f", iteration {iteration}" if iteration else "")
        done = sum(step.state == "done" for step in group)
        if done == len(group):
            yield "done", name, _time(group)
        elif len(group) > _MOST_SEATS_SHOWN:
            yield "running", f"{name}: {done} of {len(group)}", _time(group)
        else:
            yield from ((step.state, step.label, _time([step])) for step in group)


def _time(steps: list[StepProgress]) -> str:
    now = datetime.now(UTC)
    start = min((step.started for step in steps), default=now)
    end = max((step.ended or now for step in steps), default=now)
    minutes, seconds = divmod(max(0, round((end - start).total_seconds())), 60)
    return f"{minutes} m {seconds:02} s" if minutes else f"{seconds} s"


async def attach(client: Client, run: Run, *, as_json: bool) -> int:
    """Shows the run live, asks its gates in place, and returns the exit code."""
    if not run.finished:
        tell(f"Run {run.name}" + (f"\nTemporal UI: {run.ui_url}" if run.ui_url else ""))
    told: set[str] = set()
    invited = run.invited
    try:
        while not run.finished:
            run = await _watch(client, run, told)
            await _tell_new_pages(client, run, told)
            if run.gate and not interactive():
                break
            if run.gate:
                await ask_in_place(client, run)
    except (KeyboardInterrupt, asyncio.CancelledError):
        tell(f"\nDetached; the run goes on. To come back: {_command('watch', run)}")
        if as_json:
            print_json(run)
        return DETACHED
    return await conclude(client, run.model_copy(update={"invited": invited}), as_json=as_json)


async def conclude(client: Client, run: Run, *, as_json: bool) -> int:
    """Delivers what is due, prints how the run stands, and returns the exit code for that."""
    await deliver_and_notify(client, run)
    if as_json:
        print_json(await with_result(client, run))
    elif run.document and (spec := find_protocol(run.protocol)) and spec.prints_document:
        print_markdown(await client.document(run.name) or "")
        tell(f"Cost: {run.spent}")
    elif run.status in ("done", "unresolved"):
        say("\n".join([*run.summary, "", f"Cost: {run.spent}"]))
        if await find_paper(RunFolder(client.session.store, run.name)):
            say(f"{run.folder}/{PAPER_MARKDOWN}")
        say(f"{run.folder}/{run.document}" if run.document else run.folder)
    if run.error:
        tell(f"Error: {run.error}\nTo go on from what was paid for: {_command('retry', run)}")
    if run.gate:
        tell(f"{describe_gate(run.gate)}\nTo answer: {_command('answer', run)} OPTION")
    return EXIT_CODES[run.status]


async def with_result(client: Client, run: Run) -> dict[str, Any]:
    """Returns a run as `--json` gives it, with its protocol's result once there is one."""
    own = {name: value for name, value in run if value or name != "invited"}
    return (await client.result(run.name) if run.finished else {}) | own


async def _watch(client: Client, run: Run, told: set[str]) -> Run:
    with open_display() as display:
        showing = asyncio.create_task(_show_progress(client, run.name, display))
        telling = asyncio.create_task(_tell_of_waits(client, run.name))
        reading = asyncio.create_task(_follow_pages(client, run, told))
        try:
            return await client.wait(run.name)
        finally:
            showing.cancel()
            telling.cancel()
            reading.cancel()


async def _follow_pages(client: Client, run: Run, told: set[str]) -> None:
    while True:
        await asyncio.sleep(_REFRESH_SECONDS)
        await _tell_new_pages(client, run, told)


async def _tell_new_pages(client: Client, run: Run, told: set[str]) -> None:
    with suppress(StoreUnavailable):
        for page in await interim_pages(client, run):
            from autodecision.reports.markdown_reader import parse_blocks, plain_text

            if page not in told:
                told.add(page)
                tell(f"\n{plain_text(parse_blocks(page)).strip()}\n")


async def _tell_of_waits(client: Client, name: str) -> None:
    """Says once why a run has stopped moving, or an outage would look like a hang."""
    while True:
        await asyncio.sleep(_LOOK_FOR_WAITS_SECONDS)
        if reasons := await client.held_up(name):
            tell(f"Held up: {reasons[0]}")
            while await client.held_up(name):
                await asyncio.sleep(_LOOK_FOR_WAITS_SECONDS)


async def _show_progress(client: Client, name: str, display: Display) -> None:
    misses = 0
    while True:
        await asyncio.sleep(_REFRESH_SECONDS / 2)
        progress = await client.progress(name)
        misses = 0 if progress else misses + 1
        if progress:
            display.show(progress)
        elif misses == _MISSES_BEFORE_WARNING:
            tell("No worker answers for this run, so it waits. See: autodecision status")
        await asyncio.sleep(_REFRESH_SECONDS / 2)


def _command(verb: str, run: Run) -> str:
    return f"autodecision {verb} {run.name}"
