"""The commands that operate the product: up, down, status, worker, doctor and mcp."""

from collections import Counter
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter

from autodecision import AutodecisionError
from autodecision.cli.flags import Json
from autodecision.cli.output import (
    drop_typed_ahead,
    interactive,
    print_json,
    print_table,
    prompt,
    say,
    tell,
)
from autodecision.client.api import Client
from autodecision.errors import BadInput
from autodecision.schemas.service import ServiceStatus

Restart = Annotated[
    bool, Parameter(help="Start a new worker with this shell's settings. No call is cut off.")
]
Now = Annotated[bool, Parameter(help="Cut off the calls in flight, which are then paid for again.")]
JsonLogs = Annotated[bool, Parameter(name="--json", negative=(), help="Write the logs as JSON.")]
Live = Annotated[
    bool, Parameter(help="Send one short call to each model in use, and one search. Costs cents.")
]


async def up(*, restart: Restart = False, as_json: Json = False) -> None:
    """Start the local Temporal server and worker. Any command that needs them does so too.

    Example: `autodecision up --restart`
    """
    _show(await Client(notify=tell).up(restart=restart), as_json=as_json)


async def down(*, now: Now = False, as_json: Json = False) -> None:
    """Stop the local server, worker, model and web app. Unfinished runs wait for the next start.

    Model calls in flight are waited for. On a terminal, it asks first.

    Example: `autodecision down`
    """
    client = Client(notify=tell)
    with suppress(AutodecisionError):  # A store that cannot be read must not keep it running.
        if not now and interactive() and (calls := await client.calls_in_flight()):
            drop_typed_ahead()
            question = f"Calls in flight: {calls}. Wait, so that none is paid for twice? (y/n)"
            now = prompt(question, "y").lower() in ("n", "no")
    _show(await client.down(now=now), as_json=as_json)


async def status(*, as_json: Json = False) -> None:
    """Show what is running and what runs wait for. A process that died is restarted.

    Example: `autodecision status --json`
    """
    _show(await Client(notify=tell).status(), as_json=as_json)


def worker(*, as_json: JsonLogs = False) -> None:
    """Run a worker in the foreground. On SIGTERM or Ctrl-C it lets its calls end, and exits.

    Example: `TEMPORAL_ADDRESS=localhost:7233 autodecision worker`
    """
    Client(notify=tell, log_format="json" if as_json else None).serve()
    if as_json:
        print_json({"status": "stopped"})


def _show(status: ServiceStatus, *, as_json: bool) -> None:
    if as_json:
        print_json(status)
        return
    if status.address is None:
        say("The local service is stopped. The next run, or `autodecision up`, starts it.")
    for label, value in _rows(status):
        if value:
            say(f"{label:<9}{value}")
    for run, people in status.awaited.items():
        say(f"{run} waits for: {', '.join(people)}")
    for (run, reason), steps in Counter((s.run, s.reason) for s in status.stalls).items():
        say(f"{run} is held up ({steps} step{'s' * (steps > 1)}): {reason}")


def _rows(status: ServiceStatus) -> list[tuple[str, object]]:
    at_gates = f"{status.waiting} waiting for a person"
    at_gates += " (see: autodecision inbox)" if status.waiting else ""
    web = ("Web app", status.web_pid and f"{status.web_url}, pid {status.web_pid}")
    if status.address is None:
        return [web, ("Runs", status.waiting and at_gates)]
    if status.local:
        processes: list[tuple[str, object]] = [
            ("Server", f"{status.address}, pid {status.server_pid}"),
            ("Worker", f"pid {status.worker_pid}"),
            ("Ollama", status.ollama_pid and f"pid {status.ollama_pid}"),
        ]
    else:
        idle = "none, so runs wait. Start one: autodecision worker"
        processes = [
            ("Cluster", f"{status.address}, namespace {status.namespace}"),
            ("Workers", ", ".join(status.workers) or idle),
        ]
    runs = f"{status.running} running, {at_gates}"
    return [*processes, web, ("UI", status.ui_url), ("Logs", status.logs), ("Runs", runs)]


async def doctor(*, live: Live = False, as_json: Json = False) -> int:
    """Check the home, the store, Temporal, the model and search. Exits with 1 on a problem.

    Nothing is installed, and without --live nothing is called.

    Example: `autodecision doctor --live`
    """
    findings = await Client(notify=tell).doctor(live=live)
    sound = all(each.level != "problem" for each in findings)
    if as_json:
        print_json({"ok": sound, "findings": findings})
    else:
        print_table(
            ["Check", "Result", "Detail"], [(f.subject, f.level, f.detail) for f in findings]
        )
    return 0 if sound else BadInput.exit_code


async def mcp(*, json: Json = False) -> None:
    """Serve the Model Context Protocol on stdin and stdout, which are JSON in any case.

    Example: `claude mcp add autodecision -- autodecision mcp`
    """
    from autodecision.mcp_server import build_server

    await build_server(Client(notify=tell)).run_stdio_async()
