"""`batch`: one run for each line or row of a file."""

from pathlib import Path
from typing import Any

from autodecision.cli.flags import RunFlags
from autodecision.cli.follow import conclude
from autodecision.cli.launch import launch
from autodecision.cli.loop import Template, Tilt
from autodecision.cli.output import tell
from autodecision.client.api import Client
from autodecision.schemas.batch import Batch


async def batch(
    file: Path,
    /,
    *,
    at_once: int | None = None,
    quick: bool = False,
    iterations: int | None = None,
    template: Template = None,
    tilt: Tilt = None,
    wait_at_gates: bool = False,
    flags: RunFlags = RunFlags(),
) -> int:
    """Start one run for each line or row, under one budget. Started again, it skips what is done.

    Example: autodecision batch questions.csv --quick --at-once 8 --max-cost 20

    Parameters
    ----------
    file
        Text with a question on each line, or CSV or xlsx with a column headed "question". Further
        columns: name, mode, template, tilt, iterations, options, context.
    at_once
        How many runs at a time; 4 by default.
    quick
        Give each question to one analyst, as `quick` does, and not to the council.
    iterations
        How many passes of the council to plan for each run, from 1 to 5.
    wait_at_gates
        A row that needs a person waits in the inbox. By default it is set aside and reported.
    """
    client = Client(notify=tell)
    if not (flags.dry_run or flags.detach) and (earlier := await client.live_batch(file)):
        tell(f"{earlier.name} is still at this file. Waiting for it first.")
        if not (earlier := await client.wait(earlier.name)).finished:
            return await conclude(client, earlier, as_json=flags.json)
    fields: dict[str, Any] = {"template": template, "tilt": tilt, "iterations": iterations}
    fields |= {"at_once": at_once, "quick": quick, "wait_at_gates": wait_at_gates}
    return await launch(Batch, flags, file=file, **fields)
