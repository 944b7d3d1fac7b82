"""The client's methods that put questions to a finished run."""

from typing import TYPE_CHECKING, Any

from autodecision.errors import AutodecisionError

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.schemas.ask import FollowUpAnswer
    from autodecision.schemas.runs import RunState


async def ask(client: "Client", run: str, question: str, **options: Any) -> "FollowUpAnswer":
    """Answers a question from a finished run, and keeps the answer with it.

    `options` are fields of `FollowUp`, such as `max_cost`. Raises if the question fails or needs
    more than its budget; the message says how to go on.
    """
    from autodecision.schemas.ask import ANSWER, FollowUp

    fields = {"run": run, "question": question, "ask": "until-blocked", **options}
    state = await client.wait((await client.start(FollowUp.model_validate(fields))).name)
    if state.status == "done":
        return await (await client.session.folder(state.name)).load(ANSWER)
    why, verb = (state.gate.question, "watch") if state.gate else (state.error, "retry")
    raise AutodecisionError(
        f"The question is {state.status}. {why} To go on: autodecision {verb} {state.name}"
    )


async def answers(client: "Client", run: str) -> "list[FollowUpAnswer]":
    """Returns the answers to the questions that were put to a run, the oldest first."""
    from autodecision.store.questions import stored_answers

    return await stored_answers(await client.session.folder(run))


async def open_questions(client: "Client", run: str) -> "list[RunState]":
    """Returns the runs of the questions to a run that have no answer yet, the oldest first."""
    from autodecision.schemas.runs import STATE
    from autodecision.store.questions import question_folders

    folders = await question_folders(await client.session.folder(run))
    states = [await each.find(STATE) for each in folders]
    return [each for each in states if each and each.status != "done"]


async def answers_page(client: "Client", run: str) -> str:
    """Returns a run's questions and answers as Markdown, or "" if it has none."""
    if not (found := await client.answers(run)):
        return ""
    from autodecision.reports.ask import answers_outline
    from autodecision.reports.markdown import to_markdown

    return to_markdown(answers_outline(found[0].run, found))
