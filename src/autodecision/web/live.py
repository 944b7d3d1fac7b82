"""The live view of a run. However many watch it, it is read and rendered once in a second."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakValueDictionary

from fastapi.sse import format_sse_event

from autodecision.client.api import Client
from autodecision.client.results import interim_pages
from autodecision.errors import AutodecisionError, DamagedFile, UnknownRun
from autodecision.reports.markdown_reader import parse_blocks
from autodecision.schemas.base import File
from autodecision.schemas.look_ups import LOOK_UP_TURN, LookUpResult, LookUpTurn
from autodecision.schemas.runs import Progress, Run, StepProgress
from autodecision.store.runs import RunFolder
from autodecision.web.pages import templates
from autodecision.web.wording import PHASES, TOOLS

REFRESH_SECONDS = 1.0
_STREAM_SECONDS = 20
"""The browser then connects again. A proxy may cut off a stream that is silent for longer."""
_LOOK_FOR_STALLS_SECONDS = 5
_MISSES_BEFORE_WARNING = 3


@dataclass(frozen=True)
class Phase:
    name: str
    steps: Sequence[StepProgress]

    def seat(self, step: StepProgress) -> str:
        """Returns a step's label less the phase and the iteration, or "" if that is all of it."""
        return step.label.removesuffix(f", iteration {step.iteration}").partition(": ")[2]

    def count(self, state: str) -> int:
        return sum(step.state == state for step in self.steps)

    @property
    def state(self) -> str:
        return "running" if self.count("running") else "done" if self.count("done") else "failed"

    @property
    def time(self) -> str:
        ends = [step.ended for step in self.steps if step.ended]
        if len(ends) < len(self.steps):
            return ""
        seconds = round((max(ends) - min(step.started for step in self.steps)).total_seconds())
        if not seconds:
            return ""
        return f"{seconds // 60} min {seconds % 60} s" if seconds >= 60 else f"{seconds} s"


def phases_of(steps: Sequence[StepProgress]) -> list[Phase]:
    grouped: dict[str, list[StepProgress]] = {}
    for step in steps:
        name = PHASES.get(step.phase, step.phase.capitalize())
        name += f", iteration {step.iteration}" if step.iteration else ""
        grouped.setdefault(name, []).append(step)
    return [Phase(name, group) for name, group in grouped.items()]


def stage_of(run: Run) -> str:
    """Returns a text that changes whenever the run's page needs other forms."""
    return f"{run.status} {run.gate.id}" if run.gate else run.status


class Board:
    """One run's phases, seats and look-ups as HTML. It is the same for all who may see the run."""

    def __init__(self, name: str) -> None:
        self.name, self.html, self.stage = name, "", ""
        self._lock = asyncio.Lock()
        self._fresh_until = self._stalls_fresh_until = 0.0
        self._progress: Progress | None = None
        self._misses = 0
        self._stalls: list[str] = []
        self._look_ups: dict[str, list[LookUpResult]] = {}

    async def refresh(self, client: Client) -> None:
        """Whoever first finds the board stale reads the run for all."""
        async with self._lock:
            if time.monotonic() >= self._fresh_until:
                try:
                    await self._read(client)
                finally:
                    self._fresh_until = time.monotonic() + REFRESH_SECONDS

    async def _read(self, client: Client) -> None:
        run = await client.get(self.name)
        folder, stage = RunFolder(client.session.store, run.name), stage_of(run)
        # Nothing moves behind an open gate, and a page may be left open on one for days.
        if not (run.finished or (run.gate and stage == self.stage and self._progress)):
            await self._read_progress(client)
        await self._read_look_ups(folder)
        self.html = templates.get_template("run_board.html").render(
            run=run,
            progress=self._progress,
            phases=phases_of(self._progress.steps if self._progress else []),
            no_worker=self._misses >= _MISSES_BEFORE_WARNING,
            stalls=self._stalls,
            look_ups=[each for turn in self._look_ups.values() for each in turn],
            pages=[parse_blocks(each) for each in await interim_pages(client, run)],
            tools=TOOLS,
        )
        self.stage = stage

    async def _read_progress(self, client: Client) -> None:
        progress = await client.progress(self.name)
        self._misses = 0 if progress else self._misses + 1
        self._progress = progress or self._progress
        if progress and time.monotonic() >= self._stalls_fresh_until:
            self._stalls = await client.held_up(self.name)
            self._stalls_fresh_until = time.monotonic() + _LOOK_FOR_STALLS_SECONDS

    async def _read_look_ups(self, folder: RunFolder) -> None:
        for path in await folder.paths(LOOK_UP_TURN.path.partition("/")[0]):
            if path not in self._look_ups:
                with suppress(DamagedFile):
                    self._look_ups[path] = (await folder.load(File(path, LookUpTurn))).results


_BOARDS = WeakValueDictionary[str, Board]()


def board_of(run: Run) -> Board:
    """Returns the run's board, which lives for as long as somebody watches."""
    return _BOARDS.setdefault(f"{run.folder} {run.created}", Board(run.name))


async def events(
    client: Client, run: Run, may_watch: Callable[[], Awaitable[bool]]
) -> AsyncIterator[bytes]:
    """Yields `board` and `stage` whenever they change, as long as the visitor has the right."""
    board, until, shown = board_of(run), time.monotonic() + _STREAM_SECONDS, ""
    yield format_sse_event(event="stage", data_str=(stage := stage_of(run)), retry=500)
    while not run.finished and time.monotonic() < until:
        news = {}
        try:
            await board.refresh(client)
            # The board may be older than this watcher's page, so a new stage is read anew.
            run = run if board.stage in ("", stage) else await client.get(run.name)
            html = board.html
            if html != shown or stage_of(run) != stage:
                # Another watcher may have read the board, so that proves no right.
                if not await may_watch():
                    raise UnknownRun(run.name)
                news = {"board": html} if html != shown else {}
                news |= {"stage": stage_of(run)} if stage_of(run) != stage else {}
                shown, stage = html, stage_of(run)
        except UnknownRun:
            yield format_sse_event(event="stage", data_str="gone")
            return
        except AutodecisionError:
            pass  # The store or the server may be back by the next look.
        for event, data in news.items():
            yield format_sse_event(event=event, data_str=data)
        await asyncio.sleep(REFRESH_SECONDS / 2)
