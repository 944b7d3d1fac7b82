"""delete."""

from typing import Annotated

from cyclopts import Parameter

from autodecision import Client
from autodecision.client.cli.flags import Json, Yes
from autodecision.client.cli.output import confirm, print_json, say, tell
from autodecision.schemas.deletion import Deletion

DryRun = Annotated[bool, Parameter(help="Show what would be erased, and erase nothing.")]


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
        ("Out of reach:", deletion.not_reached),
    ):
        lines += [title, *(f"  {item}" for item in items)] if items else []
    return "\n".join(lines)
