"""Staying with a run until it ends, or needs a person and has no terminal to ask on."""

import asyncio
from typing import Any

from autodecision.client.api import Client
from autodecision.client.cli.asking import ask_in_place, describe_gate
from autodecision.client.cli.live import Display, open_display
from autodecision.client.cli.output import interactive, print_json, say, tell
from autodecision.schemas.runs import Run, Status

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


async def attach(client: Client, run: Run, *, as_json: bool) -> int:
    """Show the run live, ask its gates in place, and give the exit code."""
    if not run.finished:
        tell(f"Run {run.name}" + (f"\nTemporal UI: {run.ui_url}" if run.ui_url else ""))
    try:
        while not run.finished:
            run = await _watch(client, run)
            if run.gate and not interactive():
                break
            if run.gate:
                await ask_in_place(client, run)
    except (KeyboardInterrupt, asyncio.CancelledError):
        tell(f"\nDetached; the run goes on. To come back: {_command('watch', run)}")
        if as_json:
            print_json(run)
        return DETACHED
    return await conclude(client, run, as_json=as_json)


async def conclude(client: Client, run: Run, *, as_json: bool) -> int:
    """Print how a run stands, and give the exit code for that."""
    if as_json:
        print_json(await with_result(client, run))
    elif run.status in ("done", "unresolved"):
        say("\n".join([*run.summary, "", f"Cost: {run.spent}"]))
        say(f"{run.folder}/{run.document}" if run.document else run.folder)
    if run.error:
        tell(f"Error: {run.error}\nTo go on from what was paid for: {_command('retry', run)}")
    if run.gate:
        tell(f"{describe_gate(run.gate)}\nTo answer: {_command('answer', run)} OPTION")
    return EXIT_CODES[run.status]


async def with_result(client: Client, run: Run) -> dict[str, Any]:
    """A run as `--json` gives it, with its protocol's result once there is one."""
    ended = run.status in ("done", "unresolved")
    return (await _result(client, run) if ended else {}) | dict(run)


async def _result(client: Client, run: Run) -> dict[str, Any]:
    match run.protocol:
        case "backtest":
            return dict(await client.backtest_report(run.name))
        case "batch":
            return {"runs": await client.batch_rows(run.name)}
        case "challenge":
            return {"challenge": await client.challenge_result(run.name)}
        case "compare":
            return {"comparison": await client.comparison(run.name)}
        case "consensus":
            result = await client.consensus_result(run.name)
            return {"verdict": result.verdict, "next_action": result.next_action, "result": result}
        case "debate":
            return {"result": await client.debate_result(run.name)}
        case "revise":
            return {"revision": await client.revision(run.name)}
    return {}


async def _watch(client: Client, run: Run) -> Run:
    with open_display() as display:
        showing = asyncio.create_task(_show_progress(client, run.name, display))
        telling = asyncio.create_task(_tell_of_waits(client, run.name))
        try:
            return await client.wait(run.name)
        finally:
            showing.cancel()
            telling.cancel()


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
