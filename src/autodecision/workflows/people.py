"""Waits for the colleagues who are invited, and takes their answers."""

from contextlib import suppress
from datetime import timedelta

from temporalio import workflow

from autodecision.schemas.gates import Gate, Option
from autodecision.schemas.people import (
    GO_WITHOUT,
    HEAR_PEOPLE,
    LOOK_FOR_PEOPLE,
    Awaited,
    Moment,
)
from autodecision.workflows.engine.run import RunWorkflow

_LOOK_AGAIN = timedelta(seconds=30)
"""A sender signals before and after it stores an answer, and may die before the second signal."""
_LOOK_UNASKED = timedelta(hours=1)
"""Both signals are lost while Temporal is down. More looks would fill a month's history."""


async def hear_people(run: RunWorkflow, after: int, *, last: bool = False) -> bool:
    """Holds the sitting after this iteration, and says whether it took an answer."""
    gate_id, awaited, seen = f"people-{after}", Awaited(), -1
    looked_again_after = -1

    async def look() -> Gate | None:
        nonlocal awaited, seen
        while True:
            seen, moment = run.people_signals, Moment(now=workflow.now())
            awaited = await run.steps.run(LOOK_FOR_PEOPLE, moment, iteration=after)
            if awaited.people and not run.contract.wrap_up:
                return people_gate(gate_id, awaited)
            if seen == run.people_signals:
                run.hears_people = not last
                return None

    async def until_news() -> None:
        nonlocal looked_again_after
        assert awaited.first_deadline
        pause = _LOOK_UNASKED if looked_again_after == seen else _LOOK_AGAIN
        looked_again_after = seen
        left = min(awaited.first_deadline - workflow.now(), pause).total_seconds()
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: (
                    seen != run.people_signals or run.gates.has_messages or run.contract.wrap_up
                ),
                timeout=max(left, 0.001),
            )

    await run.gates.hold(gate_id, look, until_news)
    run.hears_people = not last
    if not awaited.invitations:
        return False
    return (await run.steps.run(HEAR_PEOPLE, awaited, iteration=after)).answers > 0


def people_gate(gate_id: str, awaited: Awaited) -> Gate:
    """No contract, tribunal or agent answers it, since a person chose to ask these people."""
    names = ", ".join(awaited.people)
    return Gate(
        id=gate_id,
        kind="people",
        question=f"Waiting for {names}. The run goes on by itself when all have answered, and at"
        f" the latest on {awaited.last_deadline:%Y-%m-%d at %H:%M} UTC.",
        options=[Option(id=GO_WITHOUT, label="Go on now, with the answers so far")],
        cheapest=GO_WITHOUT,
        reversible=False,
    )
