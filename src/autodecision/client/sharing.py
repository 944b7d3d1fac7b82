"""The client's methods that render a run's document and send it elsewhere."""

import asyncio
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, get_args

from autodecision.analysis.text.names import one_line
from autodecision.client.results import find_paper, interim_pages, required_paper
from autodecision.decoding import from_system, system_path
from autodecision.errors import BadInput, DamagedFile, FileInTheWay, PublishFailed, not_one_of
from autodecision.schemas.runs import CONFIG, STATE
from autodecision.store.case import find_case

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.publishing.base import Publishable
    from autodecision.reports.formats import Manuscript
    from autodecision.schemas.journal import Transfer
    from autodecision.schemas.publishing import Publication, TargetName
    from autodecision.schemas.rendering import FormatName, Rendered, RenderedFile
    from autodecision.store.runs import RunFolder

SUMMARY = "SUMMARY"
_SO_FAR = "PICTURE-SO-FAR"
_OPENED = "opened"
"""Holds the copies that are made only for the browser."""
_TITLE_CHARACTERS = 150


async def render(
    client: "Client", run: str, to: "FormatName", *, summary: bool = False, paper: bool = False
) -> "Rendered":
    """Renders a run's document as md, html or pdf; a decision brief also as xlsx or pptx.

    html, pdf and pptx open with the decision paper if the run has one. `paper` gives that alone,
    as docx always does. `summary` renders the one-pager. Calls no model and writes no file.
    """
    from autodecision.reports.formats import Manuscript, render
    from autodecision.schemas.rendering import FormatName

    if to not in get_args(FormatName):
        raise not_one_of("format", to, get_args(FormatName))
    paper = paper or to == "docx"
    if paper and summary:
        raise BadInput("Ask for the summary or for the paper, not both. docx is always the paper.")
    if paper and to == "xlsx":
        raise BadInput("The paper renders to md, html, pdf, pptx and docx. xlsx needs no --paper.")
    folder = await client.session.folder(run)
    if paper:
        manuscript = await _paper_manuscript(client, folder)
    elif summary:
        manuscript = Manuscript(folder.name, SUMMARY, await client.summarize(folder.name))
    else:
        manuscript = await _manuscript(client, folder)
    return await asyncio.to_thread(render, manuscript, to)


async def manuscript_of(client: "Client", run: str) -> "Manuscript":
    """Returns a run's document with the data behind it, from which every format is made."""
    return await _manuscript(client, await client.session.folder(run))


async def render_to_file(
    client: "Client",
    run: str,
    to: "FormatName",
    out: str | Path | None = None,
    *,
    paper: bool = False,
    force: bool = False,
) -> "RenderedFile":
    """Renders into the run's folder, or to `out`: a file, or a folder that exists.

    Without `force`, raises `FileInTheWay` for any file but this run's own unedited output.
    """
    from autodecision.schemas.rendering import RenderedFile

    folder = await client.session.folder(run)
    rendered = await client.render(folder.name, to, paper=paper)
    if out is None:
        path, warnings = await _write_in_run(folder, rendered, force=force)
    else:
        path, warnings = await _write_out(folder, rendered, Path(out), force=force)
    return RenderedFile(run=folder.name, to=to, path=from_system(path), warnings=warnings)


async def render_for_browser(client: "Client", run: str) -> "RenderedFile":
    """Writes the HTML to a file on this machine, even where the store is a bucket."""
    from autodecision.schemas.rendering import RenderedFile

    folder = await client.session.folder(run)
    page = await client.render(folder.name, "html")
    try:
        path, _ = await _write_in_run(folder, page, force=False)
    except FileInTheWay:
        await folder.write(f"{_OPENED}/{page.filename}", page.content)
        path = folder.location(f"{_OPENED}/{page.filename}")
    if not system_path(path).is_file():
        client.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy = client.settings.home / _OPENED / f"{folder.name}.html"
        path, _ = await _write_out(folder, page, copy, force=True)
    return RenderedFile(run=folder.name, to="html", path=from_system(path), warnings=page.warnings)


async def publish(
    client: "Client",
    run: str,
    to: "TargetName",
    dest: str | None = None,
    *,
    recipients: Sequence[str] = (),
    public: bool = False,
    summary: bool = False,
    paper: bool = False,
    brief: bool = False,
    force: bool = False,
    agree: Callable[["Publication"], bool] = lambda _: True,
) -> "Publication":
    """Sends a run's document to a target. Repeating the call posts nothing twice.

    A run with a decision paper sends that, and a target that takes files gets the brief too.
    `paper`, `brief` or `summary` sends only that one. A target that takes files also gets a PDF.
    `force` lets it replace files that are not this run's own unedited output.
    `agree` sees what would go where before anything leaves this machine, and may stop it.
    """
    from autodecision.publishing.targets import open_target
    from autodecision.schemas.paper import PAPER_MARKDOWN
    from autodecision.schemas.publishing import Publication

    if summary + paper + brief > 1:
        raise BadInput("Choose one of --summary, --paper and --brief.")
    folder = await client.session.folder(run)
    target = open_target(to, dest, recipients=recipients, public=public, force=force)
    publishable = await _publishable(client, folder, summary=summary)
    if paper or (not (summary or brief) and await find_paper(folder)):
        record = publishable.files if target.takes_attachments and not paper else {}
        markdown = await client.document(folder.name, paper=True) or ""
        publishable = replace(
            publishable, filename=PAPER_MARKDOWN, markdown=markdown, attachments=record
        )
    warnings = await _warnings(folder, publishable) if to != "local" else []
    if to != "local":
        warnings += await _privacy_warnings(folder, publishable)
    if target.takes_attachments:
        pdf = await client.render(folder.name, "pdf", summary=summary, paper=paper)
        attachments = {**publishable.attachments, pdf.filename: pdf.content}
        publishable = replace(publishable, attachments=attachments)
        warnings += pdf.warnings
    plan = Publication(
        run=folder.name,
        target=to,
        destination=target.destination,
        title=publishable.title,
        files=list(publishable.files),
        warnings=warnings,
    )
    if target.outward and not agree(plan):
        return plan.model_copy(update={"status": "declined"})
    with _publishing_alone(client, folder.name):
        return await target.deliver(publishable, folder, plan)


async def export_archive(
    client: "Client", path: str | Path, *, overwrite: bool = False
) -> "Transfer":
    """Writes the runs, the journal and the tribunal's log to one zip file."""
    from autodecision.journal.archive import write_archive
    from autodecision.publishing.outputs import check_free

    target = system_path(path).expanduser().absolute()
    # Not even an earlier archive is replaced: it may hold runs that were deleted since.
    check_free(target, force=overwrite)
    return await write_archive(client.session.journal(), target)


async def import_archive(
    client: "Client", path: str | Path, *, skip_taken: bool = False
) -> "Transfer":
    """Adds what an archive holds and the store lacks."""
    from autodecision.journal.archive import restore_archive

    source = system_path(path).expanduser().absolute()
    added = await restore_archive(client.session.journal(), source, skip_taken=skip_taken)
    await client.runs(limit=1)  # The index is built now, and not by the next command.
    return added


async def _manuscript(client: "Client", folder: "RunFolder") -> "Manuscript":
    from autodecision.reports.brief.document import markdown_files
    from autodecision.reports.formats import Manuscript
    from autodecision.schemas.backtest import BACKTEST_REPORT
    from autodecision.schemas.brief import BRIEF_MARKDOWN

    # A run that the Claude Code plugin made has no state, and only Markdown.
    state = await folder.find(STATE)
    document = state.document if state else BRIEF_MARKDOWN
    stem = PurePosixPath(document).stem if document else _SO_FAR
    has_pages = state and not state.finished and await interim_pages(client, state)
    if state and (document == BRIEF_MARKDOWN or not (document or has_pages)):
        brief = await client.brief(folder.name)
        text = markdown_files(brief)[BRIEF_MARKDOWN]
        return Manuscript(folder.name, stem, text, brief, paper=await find_paper(folder))
    if not (markdown := await client.document(folder.name)):
        raise DamagedFile(f"{folder.location(document or '')} is missing or empty.")
    case = await find_case(folder) if state else None
    report = await folder.find(BACKTEST_REPORT)
    return Manuscript(folder.name, stem, markdown, report, case.facts if case else ())


async def _paper_manuscript(client: "Client", folder: "RunFolder") -> "Manuscript":
    from autodecision.reports.markdown import to_markdown
    from autodecision.reports.paper import paper_outline
    from autodecision.schemas.paper import PAPER_MARKDOWN

    markdown = to_markdown(paper_outline(await required_paper(client, folder)))
    whole, stem = await _manuscript(client, folder), PurePosixPath(PAPER_MARKDOWN).stem
    return replace(whole, stem=stem, markdown=markdown, paper_only=True)


async def _write_in_run(
    folder: "RunFolder", rendered: "Rendered", *, force: bool
) -> tuple[str, list[str]]:
    """Returns the file's place, and the warnings."""
    from autodecision.publishing.outputs import Outputs, in_the_way
    from autodecision.schemas.paper import PAPER_MARKDOWN

    name, outputs = rendered.filename, Outputs.of(folder)
    path, found = folder.location(name), await folder.store.get(folder.key(name))
    state = await folder.find(STATE)
    is_the_runs = state is None or name in (state.document, PAPER_MARKDOWN)
    if found and not force and name.endswith(".md") and is_the_runs:
        kept = f"{name} differs from the run's data, and stays as it is. For a fresh one: --out."
        return path, rendered.warnings if found == rendered.content else [kept]
    if not (force or await outputs.may_replace(found, rendered.content)):
        raise in_the_way(path)
    await outputs.remember([rendered.content])
    await folder.write(name, rendered.content)
    return path, rendered.warnings


async def _write_out(
    folder: "RunFolder", rendered: "Rendered", out: Path, *, force: bool
) -> tuple[str, list[str]]:
    from autodecision.publishing.outputs import Outputs

    out, outputs = out.expanduser().absolute(), Outputs.of(folder)
    if not os.path.isdir(system_path(out)):
        await outputs.write({out: rendered.content}, force=force)
        return str(out), rendered.warnings
    usual = out / rendered.filename
    named = usual.with_stem(f"{usual.stem}-{folder.name}")
    path = await outputs.write_either(usual, named, rendered.content, force=force)
    taken = [f"The name {usual.name} was taken, so this one is {named.name}."]
    return str(path), rendered.warnings + (taken if path == named else [])


async def _publishable(client: "Client", folder: "RunFolder", *, summary: bool) -> "Publishable":
    from autodecision.publishing.base import Publishable

    state = await client.session.own_state(folder)
    if not state.finished or state.document is None:
        raise BadInput(f"{state.name} is {state.status} and has no document to publish.")
    if not (markdown := await folder.read_text(state.document)):
        raise DamagedFile(f"{folder.location(state.document)} is missing or empty.")
    title = one_line(state.question, _TITLE_CHARACTERS) or state.name
    if summary:
        return Publishable(state.name, title, f"{SUMMARY}.md", await client.summarize(state.name))
    return Publishable(state.name, title, PurePosixPath(state.document).name, markdown)


@contextmanager
def _publishing_alone(client: "Client", run: str) -> Iterator[None]:
    """Locks the run, or two commands at once would each find no receipt, and both post."""
    from filelock import FileLock, Timeout

    locks = client.settings.home / "locks"
    client.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    locks.mkdir(exist_ok=True)
    # A lock's file outlives its run, whose name is made of the question's words.
    name = hashlib.sha256(run.encode()).hexdigest()[:16]
    try:
        with FileLock(locks / f"publish-{name}.lock", timeout=0):
            yield
    except Timeout:
        raise PublishFailed(f"Another command is publishing {run}. Wait for it.") from None


async def _cites(folder: "RunFolder", publishable: "Publishable", letter: str) -> bool:
    """Finds a kind of tag in the text, or behind the paper's footnotes, which print none."""
    from autodecision.schemas.paper import PAPER

    paper = await folder.find(PAPER)
    noted = (tag for each in (paper.footnotes if paper else []) for tag in each.tags)
    printed = re.search(rf"(?:[\[(]|\d, ){letter}\d+\b", publishable.markdown)
    return bool(printed) or any(tag.startswith(letter) for tag in noted)


async def _warnings(folder: "RunFolder", publishable: "Publishable") -> list[str]:
    names = ", ".join(each.name for each in (await folder.load(CONFIG)).attachments)
    if await _cites(folder, publishable, "D"):
        return [f"{publishable.filename} quotes attached documents{': ' * bool(names)}{names}."]
    return (
        [f"{publishable.filename} may repeat what attached documents say: {names}."]
        if names
        else []
    )


async def _privacy_warnings(folder: "RunFolder", publishable: "Publishable") -> list[str]:
    from autodecision.protocols.earlier_runs import was_told_of_others

    warnings = []
    if (await folder.load(CONFIG)).confidential:
        warnings.append(f"{folder.name} is confidential.")
    if await was_told_of_others(folder):
        tells = "quotes" if await _cites(folder, publishable, "J") else "may repeat"
        warnings.append(f"{publishable.filename} {tells} earlier decisions and their outcomes.")
    return warnings
