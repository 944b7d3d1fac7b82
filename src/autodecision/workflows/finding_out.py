"""Finding out after an iteration: one call with look-ups, and one gate."""

from autodecision.schemas.gates import Gate, Option
from autodecision.schemas.loop.finding_out import Asking
from autodecision.schemas.loop.steps import (
    FIND_OUT,
    PUT_QUESTIONS,
    SEND,
    TAKE_ANSWERS,
    TAKE_FINDINGS,
    Putting,
    questions_gate_id,
)
from autodecision.schemas.opening import KEEP_SEARCHES
from autodecision.schemas.steps import Nothing
from autodecision.workflows.engine.run import RunWorkflow
from autodecision.workflows.queries import search_approved

SKIP, ANSWER = "skip", "answer"


async def find_out(run: RunWorkflow, iteration: int) -> bool:
    """Seeks, asks and evaluates the model anew. Says whether there are inputs to estimate again."""
    await run.steps.optional(FIND_OUT, Nothing(), iteration=iteration)
    await ask_the_asker(run, iteration, ending=False)
    return await take_findings(run, iteration)


async def ask_the_asker(run: RunWorkflow, iteration: int, *, ending: bool) -> bool:
    """Opens the gate if there is something to ask, and says whether it did.

    A run that is `ending` does not wait for queries alone, which no seat would see.
    """
    putting = Putting(attended=run.contract.ask != "until-blocked")
    asking = await run.steps.run(PUT_QUESTIONS, putting, iteration=iteration)
    if not (asking.questions or (asking.queries and not ending)):
        return False
    gate = questions_gate(iteration, asking)
    decision = await run.gates.ask(gate)
    if queries := (await run.steps.run(TAKE_ANSWERS, decision, iteration=iteration)).queries:
        await run.steps.run(
            KEEP_SEARCHES, await search_approved(run, queries, gate.id), key=gate.id
        )
    return True


async def take_findings(run: RunWorkflow, iteration: int) -> bool:
    return (await run.steps.run(TAKE_FINDINGS, Nothing(), iteration=iteration)).to_estimate


def questions_gate(iteration: int, asking: Asking) -> Gate:
    """The gate has no `yes_no`, so no tribunal answers it. Only a person can send queries."""
    count, queries = len(asking.questions), asking.queries
    lines, options = [], [Option(id=SKIP, label="Send nothing, and go on")]
    if count:
        asked = "a question" if count == 1 else f"{count} questions"
        lines.append(f"The choice may turn on {asked} that only you can answer.")
        unsent = ", and send nothing" * bool(queries)
        options = [
            Option(id=SKIP, label=f"I don't know: go on with estimates{unsent}"),
            Option(id=ANSWER, label=f"Answer what you know{unsent}", takes="answers"),
        ]
    if queries:
        lines.append(
            "Models that have seen the case ask to search the web. Their queries may give away what"
            f" they read, and sending cannot be undone: {'; '.join(f'“{q}”' for q in queries)}"
        )
        label = "Send the queries, or your own instead" + ", and answer what you know" * bool(count)
        options.append(Option(id=SEND, label=label, takes="answers", sends=True))
    return Gate(
        id=questions_gate_id(iteration),
        kind="find-out",
        question=" ".join(lines),
        options=options,
        cheapest=SKIP,
        unattended=SKIP,
        questions=[each.question for each in asking.questions],
    )
