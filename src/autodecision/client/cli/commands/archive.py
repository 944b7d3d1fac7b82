"""`export` and `import`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from autodecision.client.cli.flags import Json
from autodecision.client.cli.output import print_json, say, tell

if TYPE_CHECKING:
    from autodecision.schemas.journal import Transfer


async def export(
    file: Path | None = None,
    /,
    *,
    force: Annotated[bool, Parameter(alias="--overwrite")] = False,
    json: Json = False,
) -> None:
    """Write the runs, the journal and the tribunal's log to one zip file.

    Example: `autodecision export decisions.zip`

    Parameters
    ----------
    file
        By default autodecision-DATE.zip in this folder.
    force
        Replace the file if it exists.
    """
    from autodecision.client.api import Client

    path = file or f"autodecision-{datetime.now().astimezone():%Y-%m-%d}.zip"
    written = await Client(notify=tell).export_archive(path, overwrite=force)
    print_json(written) if json else say(f"Wrote {_counts(written)} to {written.path}")


async def import_command(file: Path, /, *, skip_taken: bool = False, json: Json = False) -> None:
    """Restore an archive. What is here already stays as it is.

    Example: `autodecision import decisions.zip`

    Parameters
    ----------
    skip_taken
        Leave out the runs whose names belong to other runs here.
    """
    from autodecision.client.api import Client

    added = await Client(notify=tell).import_archive(file, skip_taken=skip_taken)
    if added.skipped:
        tell(f"Left out: {', '.join(added.skipped)}.")
    if json:
        print_json(added)
    else:
        say(f"Added {_counts(added)}." if added.files or added.events else "Nothing was new.")


def _counts(transfer: "Transfer") -> str:
    counts = {"run": transfer.runs, "journal event": transfer.events}
    return " and ".join(f"{n:,} {name}{'' if n == 1 else 's'}" for name, n in counts.items())
