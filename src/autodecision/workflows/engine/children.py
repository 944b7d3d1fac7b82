"""Child workflows that run as one step of their parent, on that step's allowance.

A child makes the allowance the limit of its own `Budget`, and runs its work through `Steps`. When
that raises `OutOfAllowance`, the child returns `StepResult.needs`, as an activity does. The parent
then finds the money and starts the child again, whose stored replies cost nothing.
"""

from collections.abc import Awaitable, Callable

from temporalio import workflow
from temporalio.exceptions import ApplicationError, ChildWorkflowError

from autodecision.schemas.base import Record
from autodecision.schemas.lifecycle import (
    CLOSE_MEMBER,
    MEMBER,
    OPEN_MEMBER,
    READ_COSTS,
    CallKeys,
    ChildStart,
    Grant,
)
from autodecision.schemas.models import Spend
from autodecision.schemas.steps import Nothing, StepCall, StepResult, place_of
from autodecision.workflows.engine.budget import Budget
from autodecision.workflows.engine.dispatch import raise_if_cancelled, run_local
from autodecision.workflows.engine.errors import NoService, OutOfAllowance, StepFailed
from autodecision.workflows.engine.steps import Steps


async def run_on_allowance(
    call: StepCall,
    work: Callable[[Steps], Awaitable[Record]],
    *,
    places: list[str],
    retry_seconds: float,
) -> StepResult:
    """Runs the `work` of a child workflow that shares its parent's folder and ledger.

    `places` are those of all the paid steps that it may run, each of which makes one call.
    """
    paid = {}
    if call.paid not in (None, Spend()):
        paid = (await run_local(READ_COSTS, call, CallKeys(keys=places))).by_key
    budget = Budget(call.allowance, paid, spent=call.paid)
    payer = place_of(workflow.info().workflow_type, call.iteration, call.key)
    base = StepCall(run=call.run, round=call.round, effort=call.effort, payer=payer)
    try:
        value = await work(Steps(budget, lambda: base, retry_seconds))
    except OutOfAllowance as short:
        return StepResult(spent=budget.spent, needs=short.needs)
    except StepFailed as failure:
        raise ApplicationError(str(failure), budget.spent) from None
    return StepResult(value=value.model_dump(mode="json"), spent=budget.spent)


@workflow.defn(name=MEMBER.name)
class Member:
    """Runs a member: a whole run with a folder of its own, whose state says what it `needs`."""

    @workflow.run
    async def run(self, call: StepCall) -> StepResult:
        opening = await run_local(OPEN_MEMBER, call, Grant(allowance=call.allowance))
        no_service = False
        try:
            if opening.child:
                await run_child(opening.child)
        except ChildWorkflowError as error:
            # A member that fails or is cancelled by itself leaves its parent running.
            raise_if_cancelled()
            cause = error.cause
            no_service = isinstance(cause, ApplicationError) and cause.type == NoService.__name__
        end = await run_local(CLOSE_MEMBER, call, Nothing())
        end = end.model_copy(update={"no_service": no_service})
        return StepResult(value=end.model_dump(mode="json"), spent=end.spent, needs=end.needs)


async def run_child(child: ChildStart) -> None:
    raise_if_cancelled()
    await workflow.execute_child_workflow(child.protocol, child.start, id=child.name)
