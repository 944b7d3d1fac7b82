"""`show`, `watch`, `wait`, `cancel` and `retry`."""

import sys

from autodecision.client.cli.flags import Json
from autodecision.client.cli.output import print_json, say, tell
from autodecision.logs import printable


async def show(run: str, /, *, json: Json = False) -> None:
    """Print a run's document, or the picture so far.

    Example: `autodecision show cut-prices`
    """
    from autodecision.client.api import Client
    from autodecision.client.cli.asking import describe_gate
    from autodecision.client.cli.attach import with_result

    client = Client(notify=tell)
    state, text = await client.get(run), await client.document(run)
    details = await client.gate_details(run) if state.gate else None
    if json:
        print_json(await with_result(client, state) | {"markdown": text, "gate_details": details})
        return
    _print_markdown(text or details or "")
    if state.status != "done":
        tell(f"{state.name} is {state.status}. {state.error or ''}".strip())
    if state.gate:
        tell(describe_gate(state.gate))


async def watch(run: str, /, *, json: Json = False) -> int:
    """Follow a run live, and answer its gates in place. Ctrl-C detaches.

    Example: `autodecision watch cut-prices`
    """
    from autodecision.client.api import Client
    from autodecision.client.cli.attach import attach

    client = Client(notify=tell)
    return await attach(client, await client.get(run), as_json=json)


async def wait(
    run: str, /, *, timeout: float | None = None, through_gates: bool = False, json: Json = False
) -> int:
    """Wait quietly until a run ends or needs a person. The exit code says which.

    Example: `autodecision wait cut-prices && autodecision open cut-prices`

    Parameters
    ----------
    timeout
        Give up after this many seconds, with exit code 124. The run goes on.
    through_gates
        Keep waiting while somebody else answers the run's gates.
    """
    from autodecision.client.api import Client
    from autodecision.client.cli.attach import conclude

    client = Client(notify=tell)
    state = await client.wait(run, timeout=timeout, through_gates=through_gates)
    code = await conclude(client, state, as_json=json)
    if state.status == "running" or (through_gates and not state.finished):
        tell(f"{state.name} is still {state.status}.")
        return 124
    return code


async def cancel(run: str, /, *, json: Json = False) -> None:
    """Stop a run. What it paid for stays, and `retry` goes on from there.

    Example: `autodecision cancel cut-prices`
    """
    from autodecision.client.api import Client

    state = await Client(notify=tell).cancel(run)
    if json:
        print_json(state)
    elif state.finished:
        say(f"{state.name} is {state.status}, having spent {state.spent}.")
    else:
        say(f"{state.name} will stop as soon as a worker takes it up.")


async def retry(run: str, /, *, detach: bool = False, json: Json = False) -> int:
    """Go on with a failed or cancelled run. No stored reply is paid for again.

    Example: `autodecision retry cut-prices`

    Parameters
    ----------
    detach
        Print the run's name and return.
    """
    from autodecision.client.api import Client
    from autodecision.client.cli.attach import attach

    client = Client(notify=tell)
    state = await client.retry(run)
    if not detach:
        return await attach(client, state, as_json=json)
    print_json(state) if json else say(state.name)
    return 0


def _print_markdown(text: str) -> None:
    if not sys.stdout.isatty():
        say(text.rstrip())
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(printable(text), hyperlinks=False))
