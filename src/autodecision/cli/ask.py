"""`ask`: a question to a finished run."""

from autodecision.cli.flags import Json, RunFlags
from autodecision.cli.launch import launch
from autodecision.cli.output import print_json, print_markdown, say, tell
from autodecision.client.api import Client
from autodecision.client.questions import answers_page
from autodecision.schemas.ask import FollowUp


async def ask(
    run: str,
    question: str | None = None,
    /,
    *,
    model: str | None = None,
    effort: str | None = None,
    max_cost: float | None = None,
    dry_run: bool = False,
    detach: bool = False,
    json: Json = False,
) -> int:
    """Answer a question from a finished run's documents, facts and decision model.

    Example: autodecision ask should-we-cut "What if churn doubles?"

    Parameters
    ----------
    run
        A finished run. Its documents stay as they are.
    question
        Your question. Without one, the earlier questions and answers are printed.
    model
        PROVIDER:NAME. By default the model that wrote the run's documents.
    effort
        How much it may look up: minimal, balanced (the default), thorough or exhaustive.
    max_cost
        The limit in dollars; 5 by default. It asks you before a call could pass it.
    dry_run
        Print the planned calls and an estimate of their cost, and call nothing.
    detach
        Print the name of the question's own run and return.
    """
    if question is None:
        return await _print_answers(run, as_json=json)
    flags = RunFlags(
        model=[model] if model else None,
        effort=effort,
        max_cost=max_cost,
        dry_run=dry_run,
        detach=detach,
        json=json,
        unattended=True,
    )
    return await launch(FollowUp, flags, run=run, question=question)


async def _print_answers(run: str, *, as_json: bool) -> int:
    client = Client(notify=tell)
    if as_json:
        print_json(await client.answers(run))
    elif page := await answers_page(client, run):
        print_markdown(page)
    else:
        say(f'Nothing has been asked yet. To ask: autodecision ask {run} "Why not wait?"')
    return 0
