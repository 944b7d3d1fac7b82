"""Prints for commands. Results go to stdout, all else to stderr, and text stays text."""

import json
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from autodecision.errors import BadInput
from autodecision.logs import printable
from autodecision.schemas.autonomy import ContractChange
from autodecision.schemas.contract import Contract, ContractLayer

_KEY_SECONDS = 0.05
MEANINGS = {
    "effort": {
        "minimal": "1 iteration",
        "balanced": "2 iterations",
        "thorough": "3 iterations, more searches",
        "exhaustive": "5 iterations, the most searches",
    },
    "stopping": {
        "criteria-met": "stop when the council's view holds still",
        "diminishing-returns": "stop when an iteration changes little",
        "budget": "stop at the last iteration or the cost limit",
        "user-anytime": "as criteria-met, with a brief after every iteration",
    },
    "ask": {
        "forks-only": "ask where the run could go two ways",
        "every-step": "also confirm each phase that costs money",
        "until-blocked": "ask only when the run cannot go on",
    },
}


def say(text: object = "") -> None:
    print(printable(text))


def tell(text: object = "") -> None:
    """Prints progress, a warning or a hint on stderr."""
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    heads = (Column(Text(printable(column)), overflow="fold") for column in columns)
    table = Table(*heads, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def drop_typed_ahead() -> None:
    """Keys that were pressed before a question was shown do not answer it."""
    if not sys.stdin.isatty():
        return
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        with suppress(OSError, termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)


class Withdrawn(Exception):
    """A question on the terminal needs no answer any more."""


def prompt(question: str, default: str = "") -> str:
    """Reads one line from the terminal. Its end of input counts as Ctrl-C."""
    _put_question(question, default)
    # asyncio's own handler would hold Ctrl-C back until a line had been typed.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return _read_line(default)
    finally:
        signal.signal(signal.SIGINT, handler)


def prompt_until(withdrawn: threading.Event, question: str, default: str = "") -> str:
    """Reads one line, in a thread. Raises `Withdrawn` if the event is set before a line comes."""
    _put_question(question, default)
    while not withdrawn.is_set():
        if not sys.stdin.isatty() or _is_typed():
            return _read_line(default)
        withdrawn.wait(_KEY_SECONDS)
    raise Withdrawn


def _put_question(question: str, default: str) -> None:
    hint = f" [{default}]" if default else ""
    print(printable(f"{question}{hint}: "), end="", file=sys.stderr, flush=True)


def _is_typed() -> bool:
    if sys.platform == "win32":
        import msvcrt

        return msvcrt.kbhit()
    return bool(select.select([sys.stdin], [], [], 0)[0])


def _read_line(default: str) -> str:
    if not (line := sys.stdin.readline()):
        raise KeyboardInterrupt
    return line.strip() or default


def confirm(question: str, *, yes: bool) -> bool:
    if yes:
        return True
    if not interactive():
        raise BadInput("There is no terminal to ask on. Add --yes to agree.")
    drop_typed_ahead()
    return prompt(f"{question} (y/n)", "n").lower() in ("y", "yes")


def day(moment: datetime) -> str:
    """Formats a date, or gives "" for the epoch, where the plugin's undated runs stand."""
    return f"{moment.astimezone():%Y-%m-%d}" if moment.timestamp() > 0 else ""


def contract_fields(contract: Contract) -> dict[str, dict[str, str]]:
    return {
        name: {"value": getattr(contract, name), "source": contract.sources.get(name, "default")}
        for name in ContractLayer.model_fields
    }


def show_change(change: ContractChange, write: Callable[[str], None]) -> None:
    """Writes a line for each field: its value, its source, its meaning, and what it was."""
    for name, field in contract_fields(change.after).items():
        value, old = field["value"], getattr(change.before, name)
        wraps_up = name == "stopping" and change.after.wrap_up
        meaning = "write the best brief so far, now" if wraps_up else MEANINGS[name][value]
        was = "" if old == value else f" (was {old})"
        write(f"{name:<10}{value:<21}{field['source']:<13}{meaning}{was}")


def print_markdown(text: str) -> None:
    if not sys.stdout.isatty():
        say(text.rstrip())
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(printable(text), hyperlinks=False))
