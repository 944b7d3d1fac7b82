"""The commands that take results elsewhere: summarize, render, open, publish, export and import."""

import webbrowser
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from autodecision.cli.flags import Json, Yes
from autodecision.cli.output import confirm, print_json, say, tell
from autodecision.client.api import Client
from autodecision.client.results import deliver_and_notify
from autodecision.schemas.publishing import Publication, TargetName
from autodecision.schemas.rendering import FormatName, RenderedFile

if TYPE_CHECKING:
    from autodecision.schemas.journal import Transfer


async def summarize(run: str, /, *, json: Json = False) -> None:
    """Print one page of Markdown on a finished run. It calls no model and adds no figure.

    Example: autodecision summarize should-we-cut > summary.md

    Parameters
    ----------
    run
        A run's name, or a unique start of it.
    """
    client = Client(notify=tell)
    page = await client.summarize(run)
    if json:
        await deliver_and_notify(client, state := await client.get(run))
        print_json({"name": state.name, "summary": page})
    else:
        say(page.rstrip())


async def render(
    run: str,
    /,
    *,
    to: FormatName,
    out: Path | None = None,
    paper: bool = False,
    force: bool = False,
    json: Json = False,
) -> None:
    """Write a run's document as Markdown, HTML, PDF, a workbook, slides or Word. Calls no model.

    Example: autodecision render cut-prices --to pdf --out brief.pdf

    Parameters
    ----------
    run
        A run's name, or a unique start of it.
    to
        The format. xlsx and pptx need a decision brief. docx is the decision paper alone.
    out
        A file, or a folder that exists. By default the run's folder.
    paper
        Only the two-page decision paper, without the full brief after it.
    force
        Replace a file that is not this run's own unedited output.
    """
    _report(await Client(notify=tell).render_to_file(run, to, out, paper=paper, force=force), json)


async def open_command(run: str, /, *, json: Json = False) -> None:
    """Show a run's document in the browser.

    Example: autodecision open cut-prices

    Parameters
    ----------
    run
        A run's name, or a unique start of it.
    """
    page = await Client(notify=tell).render_for_browser(run)
    _report(page, json)
    if not webbrowser.open(Path(page.path).absolute().as_uri()):
        tell("No browser could be started. Open that file in one.")


def _report(file: RenderedFile, json: bool) -> None:
    for warning in file.warnings:
        tell(f"Warning: {warning}")
    if json:
        print_json(file)
    else:
        say(file.path)


async def publish(
    run: str,
    /,
    *,
    to: TargetName,
    dest: str | None = None,
    recipient: tuple[str, ...] = (),
    public: bool = False,
    summary: bool = False,
    paper: bool = False,
    brief: bool = False,
    force: bool = False,
    yes: Yes = False,
    json: Json = False,
) -> int:
    """Send a run's document somewhere. Repeating the command posts nothing twice.

    Example: autodecision publish cut-prices --to slack --dest C0123456789

    Parameters
    ----------
    run
        A run's name, or a unique start of it.
    to
        Where to send it.
    dest
        A folder (local, email), a channel's ID (slack), the parent page's link (notion) or
        REMOTE:FOLDER (drive).
    recipient
        An address for the e-mail draft. May be repeated.
    public
        Make the gist public.
    summary
        Send the one page that `summarize` gives, and not the whole document.
    paper
        Send the decision paper alone, also where files could carry the brief with it.
    brief
        Send the full brief as the text, and not the decision paper.
    force
        Replace a file that is not this run's own unedited output.
    """
    warned: list[str] = []

    def agree(plan: Publication) -> bool:
        tell(f'"{plan.title}"\nSends {", ".join(plan.files)} to {plan.destination}.')
        for warning in plan.warnings:
            tell(f"Warning: {warning}")
        warned.extend(plan.warnings)
        return confirm("Send it?", yes=yes)

    result = await Client(notify=tell).publish(
        run,
        to,
        dest,
        recipients=recipient,
        public=public,
        summary=summary,
        paper=paper,
        brief=brief,
        force=force,
        agree=agree,
    )
    for warning in result.warnings[len(warned) :]:
        tell(f"Warning: {warning}")
    if json:
        print_json(result)
    elif result.status == "declined":
        tell("Nothing was sent.")
    else:
        tell("Published." if result.status == "published" else "It was published before.")
        say(result.url)
    return int(result.status == "declined")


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
        The file to write. By default autodecision-DATE.zip in this folder.
    force
        Replace the file if it exists.
    """
    path = file or f"autodecision-{datetime.now().astimezone():%Y-%m-%d}.zip"
    written = await Client(notify=tell).export_archive(path, overwrite=force)
    print_json(written) if json else say(f"Wrote {_counts(written)} to {written.path}")


async def import_command(file: Path, /, *, skip_taken: bool = False, json: Json = False) -> None:
    """Restore an archive. What is here already stays as it is.

    Example: `autodecision import decisions.zip`

    Parameters
    ----------
    file
        A zip file that `export` wrote.
    skip_taken
        Leave out the runs whose names belong to other runs here.
    """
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
