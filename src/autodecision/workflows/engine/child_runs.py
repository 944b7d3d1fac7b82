"""A whole run as one step of another, whose allowance is its budget."""

from temporalio import workflow
from temporalio.exceptions import ApplicationError, ChildWorkflowError

from autodecision.schemas.lifecycle import CLOSE_MEMBER, MEMBER, OPEN_MEMBER, ChildStart, Grant
from autodecision.schemas.models import Spend
from autodecision.schemas.steps import Nothing, StepCall, StepResult
from autodecision.workflows.engine.dispatch import heed_cancellation, run_local
from autodecision.workflows.engine.errors import NoService, OutOfAllowance


@workflow.defn(name=MEMBER.name)
class Member:
    @workflow.run
    async def run(self, call: StepCall) -> StepResult:
        opening = await run_local(OPEN_MEMBER, call, Grant(allowance=call.allowance))
        needs, no_service = None, False
        try:
            if opening.child:
                await run_child(opening.child)
        except ChildWorkflowError as error:
            # A member that fails or is cancelled by itself leaves its parent running.
            heed_cancellation()
            needs, cause = _shortfall(error), error.cause
            no_service = isinstance(cause, ApplicationError) and cause.type == NoService.__name__
        end = await run_local(CLOSE_MEMBER, call, Nothing())
        end = end.model_copy(update={"no_service": no_service})
        return StepResult(value=end.model_dump(mode="json"), spent=end.spent, needs=needs)


async def run_child(child: ChildStart) -> None:
    heed_cancellation()
    await workflow.execute_child_workflow(child.protocol, child.start, id=child.name)


def _shortfall(error: BaseException | None) -> Spend | None:
    while error:
        if isinstance(error, ApplicationError) and error.type == OutOfAllowance.CAUSE:
            return Spend.model_validate(error.details[0])
        error = error.__cause__
    return None
