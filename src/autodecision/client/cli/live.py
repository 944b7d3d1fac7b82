"""A run's progress on stderr: redrawn in place on a terminal, line by line elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby
from typing import TYPE_CHECKING, Protocol

from autodecision.client.cli.output import tell
from autodecision.logs import printable
from autodecision.schemas.runs import Progress, StepProgress

if TYPE_CHECKING:
    from rich.live import Live

_MARKS = {"running": ("…", "cyan"), "done": ("✓", "green"), "failed": ("✗", "red")}
_MOST_SEATS_SHOWN = 12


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
    """A row for each seat of a phase at work, and one for a whole phase that is done."""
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
