"""`render` and `open`: a run's document as a file to read or to hand on."""

import webbrowser
from pathlib import Path

from autodecision.client.api import Client
from autodecision.client.cli.flags import Json
from autodecision.client.cli.output import print_json, say, tell
from autodecision.schemas.rendering import FormatName, RenderedFile


async def render(
    run: str, /, *, to: FormatName, out: Path | None = None, force: bool = False, json: Json = False
) -> None:
    """Write a run's document as Markdown, HTML, PDF, a workbook or slides. No model is called.

    Example: autodecision render cut-prices --to pdf --out brief.pdf

    Parameters
    ----------
    run
        A run's name, or the start of it.
    to
        The format. xlsx and pptx need a decision brief.
    out
        A file, or a folder that exists. By default the run's folder.
    force
        Replace a file that is not this run's own unedited output.
    """
    _report(await Client(notify=tell).render_to_file(run, to, out, force=force), json)


async def open_command(run: str, /, *, json: Json = False) -> None:
    """Show a run's document in the browser.

    Example: autodecision open cut-prices

    Parameters
    ----------
    run
        A run's name, or the start of it.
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
