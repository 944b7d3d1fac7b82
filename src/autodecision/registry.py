"""The table of protocols, and the record that each of them fills in.

Every layer may read the table. A protocol's module is imported only when its record is asked for,
so `--help` imports none, and a command on one run imports one.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from autodecision.errors import BadInput

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Mapping, Sequence
    from pathlib import Path

    from pydantic import BaseModel

    from autodecision.journal.events import Findings
    from autodecision.protocols.base import Design
    from autodecision.schemas.base import File
    from autodecision.schemas.deletion import Tombstone
    from autodecision.schemas.requests import Request
    from autodecision.schemas.runs import RunConfig, RunState
    from autodecision.session import Session
    from autodecision.store.runs import RunFolder
    from autodecision.verification.audit import Checks

RequestT = TypeVar("RequestT", bound="Request")
ResultT = TypeVar("ResultT", bound="BaseModel")


@dataclass(frozen=True)
class Entry:
    """A protocol's line in the table. A module's name that starts with a dot is in this package."""

    module: str
    """The module that defines `PROTOCOL`, the protocol's `ProtocolSpec`."""
    command: str | None = None
    """The module that defines its command, as a function with the protocol's name."""
    help: str = ""
    """The command's line in `--help`."""
    group: Literal["Decide", "Learn"] = "Decide"
    shortcut: str | None = None
    """A module whose `run_without_parser` serves the plainest command lines sooner."""
    listed: bool = True
    """Whether `list` shows its runs without being asked for this protocol."""


# The key also names the protocol's workflow, its command and its MCP tool.
PROTOCOLS: dict[str, Entry] = {
    "run": Entry(".protocols.loop", ".cli.loop", "Have a council of models weigh a decision"),
    "quick": Entry(".protocols.quick", ".cli.loop", "Have one analyst weigh it, for far less"),
    "compare": Entry(
        ".protocols.compare", ".cli.compare", "Set two options, or two finished runs, side by side"
    ),
    "revise": Entry(
        ".protocols.revise",
        ".cli.revise",
        "Run again with one thing changed, reusing what still holds",
    ),
    "ask": Entry(".protocols.ask", ".cli.ask", "Put a question to a finished run", listed=False),
    "challenge": Entry(
        ".protocols.challenge", ".cli.challenge", "Find out how a planned action could fail"
    ),
    "debate": Entry(
        ".protocols.debate", ".cli.debate", "Have two advocates argue, and a moderator decide"
    ),
    "consensus": Entry(
        ".protocols.consensus",
        ".cli.consensus",
        "Have two models agree on a design or a code change",
    ),
    "tribunal": Entry(
        ".protocols.tribunal",
        ".cli.tribunal",
        "Settle a yes/no question read from stdin",
        shortcut=".cli.piped",
        listed=False,
    ),
    "batch": Entry(
        ".protocols.batch", ".cli.batch", "Start one run for each line or row of a file"
    ),
    "backtest": Entry(
        ".protocols.backtest",
        ".cli.backtest",
        "Score forecasters on questions with known answers",
        group="Learn",
    ),
    "review": Entry(".protocols.review"),
}


@dataclass(frozen=True, kw_only=True)
class ProtocolSpec(Generic[RequestT, ResultT]):
    """All that shared code knows about a protocol. Only `request` and `design` are required."""

    request: type[RequestT]
    design: Callable[[Session, RequestT], Awaitable[Design]]
    """Checks a request and plans its run. It calls no model and writes nothing."""
    public: bool = True
    """People and agents start it: it gets an MCP tool, and joins the tests of all protocols."""

    # The result.
    document: str | None = None
    """The main document in the run's folder."""
    prints_document: bool = False
    """The document is short, so a command prints it in the place of the run's summary."""
    interim_pages: Sequence[str] = ()
    """Pages that its steps write on the way, which whoever follows the run is shown."""
    result: File[ResultT] | None = None
    """The file that holds the result as data."""
    is_unresolved: Callable[[ResultT], bool] | None = None
    """Tells whether the result leaves the question open. It is read to rebuild a damaged state."""
    json_fields: Callable[[RunFolder], Awaitable[Mapping[str, Any]]] | None = None
    """Returns the fields that `--json` adds for a finished run. The default is `result`."""
    checks: Callable[[], Checks] | None = None
    """Returns the checks of the result for `verify`. It imports them, since they are heavy."""

    # What follows the end.
    journal: Literal["recalled", "listed", "left out"] = "recalled"
    """Whether its runs enter the journal, and whether later runs can then recall them."""
    findings: Callable[[ResultT], Findings] | None = None
    """Returns what the journal keeps of the result. The default is the run's summary."""
    delivery: Callable[[RunFolder, RunState], Awaitable[Callable[[], Path] | None]] | None = None
    """Returns a function that writes the result into the person's folders, once that is due."""

    # Its ties to other runs.
    members_keep_contract: Callable[[RunConfig], bool] | None = None
    """Tells whether the work is done by member runs, which a steer of this run does not reach."""
    was_told_of_others: Callable[[RunFolder], Awaitable[bool]] | None = None
    """Tells whether it holds recalled decisions elsewhere than in the facts of its own case."""
    copied_files: Sequence[str] = ()
    """Its own files that hold text of other runs. `delete` names the runs that have such copies."""
    belongs_to: Callable[[RunFolder], Awaitable[str | None]] | None = None
    """Returns the name of the run with which this one is deleted."""
    rows: Rows | None = None


@dataclass(frozen=True)
class Rows:
    """Reads and edits a protocol's list of runs, each of which can be deleted by itself."""

    names: Callable[[RunFolder], Awaitable[list[str]]]
    remove: Callable[[RunFolder, Mapping[str, Tombstone]], Awaitable[None]]


def find_protocol(name: str) -> ProtocolSpec[Any, Any] | None:
    """Returns a protocol's record, or None for a run of the plugin or of another version."""
    if name not in PROTOCOLS:
        return None
    spec: ProtocolSpec[Any, Any] = load_module(PROTOCOLS[name].module).PROTOCOL
    return spec


def get_protocol(name: str) -> ProtocolSpec[Any, Any]:
    """Returns a protocol's record. Raises if the table has no such protocol."""
    if (spec := find_protocol(name)) is None:
        raise BadInput(f"There is no protocol {name!r}. There are: {', '.join(PROTOCOLS)}.")
    return spec


def public_protocols() -> dict[str, ProtocolSpec[Any, Any]]:
    """Returns the protocols that people and agents start. This imports every protocol."""
    return {name: spec for name in PROTOCOLS if (spec := get_protocol(name)).public}


def load_module(name: str) -> ModuleType:
    """Imports a module that an `Entry` names."""
    return import_module(name, __package__)
