"""The commands on any run: list, show, watch, wait, logs, cancel, retry and delete."""

from typing import Annotated

from cyclopts import Parameter

from autodecision.analysis.text.names import one_line
from autodecision.cli.flags import USUAL_LENGTH, Json, Length, RunName, Yes
from autodecision.cli.output import (
    confirm,
    day,
    print_json,
    print_markdown,
    print_table,
    say,
    tell,
)
from autodecision.client.api import Client
from autodecision.client.questions import answers_page
from autodecision.client.results import deliver_and_notify
from autodecision.schemas.deletion import Deletion

DryRun = Annotated[bool, Parameter(help="Show what would be erased, and erase nothing.")]


async def list_command(
    *,
    status: str | None = None,
    protocol: str | None = None,
    match: str = "",
    length: Length = USUAL_LENGTH,
    json: Json = False,
) -> None:
    """List runs, the newest first.

    Example: `autodecision list --status failed --match pricing`

    Parameters
    ----------
    status
        running, waiting, done, unresolved, failed or cancelled.
    protocol
        run, quick, debate and so on; "plugin" for runs of the Claude Code plugin.
        The tribunal's hearings are listed only with "tribunal", and questions with "ask".
    match
        Text that the name or the question must hold.
    """
    client = Client(notify=tell)
    runs = length.cut(
        await client.runs(length.to_fetch, status=status, protocol=protocol, match=match)
    )
    if json:
        print_json(runs)
    elif runs:
        rows = (
            [
                run.name,
                day(run.created),
                run.protocol,
                run.status,
                "" if run.cost_usd is None else run.spent,
                one_line(run.question, 60),
            ]
            for run in runs
        )
        print_table(["Run", "Started", "Protocol", "Status", "Cost", "Question"], rows)
    elif status or protocol or match:
        say("No run matches.")
    else:
        say('There are no runs yet. To start one: autodecision "Should we cut prices by 20%?"')


async def show(run: RunName, /, *, paper: bool = False, json: Json = False) -> None:
    """Print a run's full result, or what it has so far.

    Example: `autodecision show cut-prices --paper`

    Parameters
    ----------
    paper
        Print the two-page decision paper, and not the full brief.
    """
    from autodecision.cli.follow import with_result
    from autodecision.cli.gate_prompts import describe_gate
    from autodecision.cli.people import describe_record

    client = Client(notify=tell)
    state, text = await client.get(run), await client.document(run, paper=paper)
    await deliver_and_notify(client, state)
    details = await client.gate_details(run) if state.gate else None
    decided = await client.recorded(run) if state.finished else None
    if json:
        shown = {"markdown": text, "gate_details": details, "answers": await client.answers(run)}

        record = {"record": decided.record} if decided else {}
        print_json(await with_result(client, state) | shown | record)
        return
    asked = "" if paper else await answers_page(client, run)
    print_markdown("\n".join(filter(None, [text or details, asked])))
    if decided:
        tell(f"\nThe record of the decision\n{describe_record(decided)}")
    if state.status != "done":
        tell(f"{state.name} is {state.status}. {state.error or ''}".strip())
    if state.gate:
        tell(describe_gate(state.gate))


async def watch(run: RunName, /, *, json: Json = False) -> int:
    """Follow a run live, and answer its questions. Ctrl-C leaves the run going.

    Example: `autodecision watch cut-prices`
    """
    from autodecision.cli.follow import attach

    client = Client(notify=tell)
    return await attach(client, await client.get(run), as_json=json)


async def wait(
    run: RunName,
    /,
    *,
    timeout: float | None = None,
    through_gates: bool = False,
    json: Json = False,
) -> int:
    """Wait quietly until a run ends or needs a person. Exits with 4 if it needs one.

    Example: `autodecision wait cut-prices && autodecision open cut-prices`

    Parameters
    ----------
    timeout
        Give up after this many seconds, with exit code 124. The run goes on.
    through_gates
        Keep waiting while somebody else answers the run's gates.
    """
    from autodecision.cli.follow import conclude

    client = Client(notify=tell)
    state = await client.wait(run, timeout=timeout, through_gates=through_gates)
    code = await conclude(client, state, as_json=json)
    if state.status == "running" or (through_gates and not state.finished):
        tell(f"{state.name} is still {state.status}.")
        return 124
    return code


async def cancel(run: RunName, /, *, json: Json = False) -> None:
    """Stop a run. What it paid for stays, and `retry` goes on from there.

    Example: `autodecision cancel cut-prices`
    """
    client = Client(notify=tell)
    await deliver_and_notify(client, state := await client.cancel(run))
    if json:
        print_json(state)
    elif state.finished:
        say(f"{state.name} is {state.status}, having spent {state.spent}.")
    else:
        say(f"{state.name} will stop as soon as a worker takes it up.")


async def retry(run: RunName, /, *, detach: bool = False, json: Json = False) -> int:
    """Go on with a failed or cancelled run. No stored reply is paid for again.

    Example: `autodecision retry cut-prices`

    Parameters
    ----------
    detach
        Go on in the background, and print the run's name.
    """
    from autodecision.cli.follow import attach

    client = Client(notify=tell)
    state = await client.retry(run)
    if not detach:
        return await attach(client, state, as_json=json)
    print_json(state) if json else say(state.name)
    return 0


async def logs(run: RunName, /, *, json: Json = False) -> None:
    """Print what a run did: each call, warning and answer, in order.

    Example: `autodecision logs cut-prices`
    """
    client = Client(notify=tell)
    lines = await client.logs(run)
    await deliver_and_notify(client, await client.get(run))
    if json:
        print_json(lines)
        return
    for line in lines:
        time = f"{line.at.astimezone():%Y-%m-%d %H:%M:%S}"
        say(f"{time}  {line.level:<7}  {line.step:<28}  {line.message}")


async def delete(
    run: str, /, *, yes: Yes = False, dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Erase a run for good, with the runs that it started. A live run is stopped.

    Example: `autodecision delete should-we-cut-prices-by-20`

    Parameters
    ----------
    run
        The run's name. The start of one will do, except with --yes.
    """
    client = Client(notify=tell)
    if yes and not dry_run:
        deletion = await client.delete(run)
    else:
        deletion = await client.delete(run, dry_run=True)
        if not dry_run:
            tell(_describe(deletion))
            if confirm(f"Erase {deletion.run}? This cannot be undone.", yes=False):
                deletion = await client.delete(deletion.run)
    if as_json:
        print_json(deletion)
    else:
        say(_describe(deletion) if deletion.deleted or dry_run else "Nothing was deleted.")


def _describe(deletion: Deletion) -> str:
    if deletion.deleted:
        lines = [f"Deleted {deletion.run}."]
    else:
        lines = [f"To delete: {deletion.run}", f"  {' '.join(deletion.question.split())}"]
    for title, items in (
        ("With it:", deletion.with_runs),
        ("Its row goes from:", deletion.batches),
        ("These runs hold some of its text, and stay until you delete them:", deletion.held_by),
        ("What deleting cannot erase:", deletion.not_reached),
    ):
        lines += [title, *(f"  {item}" for item in items)] if items else []
    return "\n".join(lines)
