"""The client's methods that read, check and deliver what a run came to."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autodecision.decoding import read_text
from autodecision.errors import BadInput, UnknownRun
from autodecision.registry import find_protocol
from autodecision.schemas.plugin import PLUGIN
from autodecision.schemas.runs import CONFIG, EXAMPLE_NOTICE, STATE, Run, RunState
from autodecision.store.runs import RunFolder

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.schemas.brief import Brief
    from autodecision.schemas.checking import Explanation, Verification
    from autodecision.schemas.decision_model import DecisionModel
    from autodecision.schemas.documents import Document
    from autodecision.schemas.model_results import Evaluation
    from autodecision.schemas.paper import Paper

_ENDED = ("done", "unresolved")
_MAX_MODEL_BYTES = 2**20


async def document(client: "Client", run: str, *, paper: bool = False) -> str | None:
    """Returns a run's main document as Markdown, else the picture so far, else None.

    `paper` gives the two-page decision paper instead, and raises `BadInput` if there is none.
    """
    from autodecision.reports.brief.document import brief_outline
    from autodecision.reports.markdown import to_markdown
    from autodecision.reports.paper import paper_outline
    from autodecision.schemas.paper import PAPER_MARKDOWN

    folder = await client.session.folder(run)
    state = await client.session.run(folder)
    if paper:
        found = await required_paper(client, folder)
        return await folder.read_text(PAPER_MARKDOWN) or to_markdown(paper_outline(found))
    if state.document:
        return await folder.read_text(state.document)
    brief = None if state.protocol == PLUGIN else await _brief_of(folder, state)
    if brief:
        return to_markdown(brief_outline(brief))
    return "\n".join(await interim_pages(client, state)) or None


async def interim_pages(client: "Client", run: RunState) -> list[str]:
    """Returns the pages that the run has written on its way, such as a debate's framing."""
    spec, folder = find_protocol(run.protocol), RunFolder(client.session.store, run.name)
    pages = [await folder.read_text(path) for path in (spec.interim_pages if spec else ())]
    return [page for page in pages if page]


async def brief(client: "Client", run: str) -> "Brief":
    """Returns a run's brief. While the run goes on it is the picture so far, and not `is_final`."""
    folder, state = await _own_run(client, run)
    if state.status in ("failed", "cancelled"):
        raise BadInput(
            f"{state.name} is {state.status} and has no brief."
            f" To go on with it: autodecision retry {state.name}"
        )
    if brief := await _brief_of(folder, state):
        return brief
    why = f"is a {state.protocol} run, which has no" if state.finished else "has as yet no"
    raise BadInput(f"{state.name} {why} decision brief.")


async def paper(client: "Client", run: str) -> "Paper":
    """Returns a finished run's two-page decision paper. Raises `BadInput` if it has none."""
    return await required_paper(client, await client.session.folder(run))


async def verify(client: "Client", run: str) -> "Verification":
    """Recomputes a run's figures from its stored replies, and rechecks its quotations."""
    from autodecision.verification.ask import verify_with_answers
    from autodecision.verification.run import verify_run

    folder, state = await _own_run(client, run)
    if state.status == "running":
        raise BadInput(f"{state.name} is still running. First: autodecision wait {state.name}")
    return await verify_with_answers(folder, await verify_run(folder, state))


async def explain(client: "Client", run: str, tag: str) -> "Explanation":
    """Returns a tag's quotation in its surroundings, and what rests on it."""
    from autodecision.schemas.numbers_only import EARLIER, NEW_NUMBERS
    from autodecision.verification.ask import explain_with_answers

    folder, state = await _own_run(client, run)
    if tag.startswith(EARLIER) and (numbers := await folder.find(NEW_NUMBERS)):
        return await client.explain(numbers.parent, tag.removeprefix(EARLIER))
    await _tell_if_example(client, folder)
    document = await client.document(folder.name)
    return await explain_with_answers(folder, tag, await _brief_of(folder, state), document or "")


async def summarize(client: "Client", run: str) -> str:
    """Returns one page of Markdown on a finished run. It calls no model."""
    from autodecision.protocols.earlier_runs import finished_run
    from autodecision.reports.markdown import to_markdown
    from autodecision.reports.summary import brief_summary, paper_summary, result_summary
    from autodecision.schemas.brief import BRIEF

    folder, state = await finished_run(client.session, run)
    if paper := await find_paper(folder):
        return to_markdown(paper_summary(paper))
    brief = await folder.find(BRIEF)
    return to_markdown(brief_summary(brief) if brief else result_summary(state))


async def decision_model(
    client: "Client",
    source: "str | Path | Mapping[str, Any] | DecisionModel",
    pins: Mapping[str, float | str | Sequence[float | str]] | None = None,
    *,
    draws: int | None = None,
    seed: int | None = None,
) -> "DecisionModel":
    """Returns the model in a file, a run or a mapping, with the inputs in `pins` set."""
    from autodecision.analysis.decision_model.setting import pinned
    from autodecision.analysis.decision_model.text import checked_model, read_model

    if isinstance(source, str | Path):
        name, text = await _model_text(client, source)
        try:
            source = read_model(text)
        except BadInput as error:
            raise BadInput(f"{name}: {error}") from None
    sampling = {"draws": draws, "seed": seed}
    given = {key: value for key, value in sampling.items() if value is not None}
    return pinned(checked_model(dict(source) | given), pins or {})


async def evaluate(
    client: "Client",
    source: "str | Path | Mapping[str, Any] | DecisionModel",
    pins: Mapping[str, float | str | Sequence[float | str]] | None = None,
) -> "Evaluation":
    """Evaluates a model: `await client.evaluate("model.yaml", {"churn": 0.05})`."""
    from autodecision.analysis.decision_model.evaluation import evaluate

    return await asyncio.to_thread(evaluate, await client.decision_model(source, pins))


async def read(client: "Client", file: str | Path) -> "Document":
    """Returns a file's passages and tables. Calls no model and starts nothing."""
    from autodecision.documents.reading import read_document

    client.session.check_file(file)
    return await asyncio.to_thread(read_document, Path(file))


async def result(client: "Client", run: str) -> dict[str, Any]:
    """Returns the fields that `--json` adds for a finished run of any protocol, or else none."""
    folder = await client.session.folder(run)
    state = await client.session.state(folder)
    if state.status not in _ENDED or not (spec := find_protocol(state.protocol)):
        return {}
    if spec.json_fields:
        return dict(await spec.json_fields(folder))
    return {"result": await folder.load(spec.result)} if spec.result else {}


async def deliver(client: "Client", run: str) -> Path | None:
    """Writes what the run was asked to leave in the person's folders, and returns where.

    That is a consensus run's `out`, or a debate that was saved at its gate. It returns None if
    nothing is due yet, if it was written before, or if another home started the run.
    """
    from autodecision.protocols.delivery import deliver_once

    folder = await client.session.folder(run)
    try:
        return await deliver_once(folder, await client.session.state(folder), client.settings.home)
    except OSError as error:
        raise BadInput(str(error)) from None


async def deliver_and_notify(client: "Client", run: Run) -> None:
    """Delivers for the command line and MCP, where a failure must not hide the run's result."""
    try:
        if path := await client.deliver(run.name):
            client.notify(f"Saved to {path}")
    except BadInput as error:
        client.notify(
            f"The result is only in {run.folder}: {str(error).rstrip('.')}."
            f" To try again: autodecision wait {run.name}"
        )


async def find_paper(folder: RunFolder) -> "Paper | None":
    """Returns the paper that belongs to the run's finished brief."""
    from autodecision.schemas.brief import BRIEF_MARKDOWN
    from autodecision.schemas.paper import PAPER

    state = await folder.find(STATE)
    return await folder.find(PAPER) if state and state.document == BRIEF_MARKDOWN else None


async def required_paper(client: "Client", folder: RunFolder) -> "Paper":
    """Raises `BadInput`, with the reason and the remedy, if the run has no paper."""
    from autodecision.schemas.brief import BRIEF_MARKDOWN

    if paper := await find_paper(folder):
        return paper
    state = await client.session.run(folder)
    name, instead = state.name, f"To see what it has: autodecision show {state.name}"
    if state.status not in _ENDED:
        raise BadInput(f"{name} is {state.status} and has no decision paper. {instead}")
    if state.document == BRIEF_MARKDOWN:
        raise BadInput(
            f"{name} has a brief but no decision paper, since an earlier version finished it."
            f" {instead}"
        )
    raise BadInput(
        f"{name} is a {state.protocol} run. Only run, quick and revise write a decision paper."
        f" {instead}"
    )


async def _own_run(client: "Client", run: str) -> tuple[RunFolder, RunState]:
    folder = await client.session.folder(run)
    return folder, await client.session.own_state(folder)


async def _tell_if_example(client: "Client", folder: RunFolder) -> None:
    """Labels what is shown without the run's documents, which carry the label themselves."""
    if (config := await folder.find(CONFIG)) and config.example:
        client.notify(EXAMPLE_NOTICE)


async def _brief_of(folder: RunFolder, state: RunState) -> "Brief | None":
    from autodecision.activities.loop.brief import picture_so_far
    from autodecision.schemas.brief import BRIEF, BRIEF_MARKDOWN

    if state.document == BRIEF_MARKDOWN:
        return await folder.load(BRIEF)
    if state.status in ("done", "unresolved"):
        return await folder.find(BRIEF)
    return await picture_so_far(folder, state)


async def _model_text(client: "Client", source: str | Path) -> tuple[str, str]:
    """Returns what to call the model in messages, and its text. A file wins over a run."""
    from autodecision.schemas.model_results import MODEL_RESULT, MODEL_YAML

    # To someone who has signed in, text names a run, whichever files the server has.
    path, may_be_file = Path(source), isinstance(source, Path) or client.session.account is None
    if may_be_file:
        client.session.check_file(path)
    if may_be_file and os.path.isfile(path / MODEL_YAML):
        path /= MODEL_YAML
    looks_like_a_file = len(path.parts) > 1 or path.suffix in (".yaml", ".yml", ".json")
    if may_be_file and (isinstance(source, Path) or looks_like_a_file or os.path.isfile(path)):
        return str(path), read_text(path, _MAX_MODEL_BYTES)
    try:
        folder = await client.session.folder(str(source))
    except UnknownRun as error:
        raise UnknownRun(f"There is no file {source!r}. {error}") from None
    if (text := await folder.read_text(MODEL_YAML)) is not None:
        await _tell_if_example(client, folder)
        return folder.location(MODEL_YAML), text
    result = await folder.find(MODEL_RESULT)
    reason = result.reason if result else "A full run has one after its first iteration."
    raise BadInput(f"{folder.name} has no decision model. {reason}")
