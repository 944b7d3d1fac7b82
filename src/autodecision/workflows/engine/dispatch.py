"""Schedules one step as an activity, and tells its failures apart."""

import asyncio
from collections.abc import Awaitable
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import (
    ActivityError,
    ApplicationError,
    ChildWorkflowError,
    is_cancelled_exception,
)

from autodecision.errors import AccountRefused, NoUsableReply, Outage
from autodecision.schemas.models import Spend
from autodecision.schemas.steps import GivesT, Step, StepCall, StepResult, TakesT, place_of
from autodecision.workflows.engine.errors import NoReply, NoService, StepFailed

# A killed worker's steps move to another one after this long.
_HEARTBEAT_TIMEOUT = timedelta(seconds=10)
# Calls have their own time limit, which starts when their turn at the provider comes.
_LONGEST_STEP = timedelta(hours=12)
_LONGEST_LOCAL_STEP = timedelta(minutes=5)
_LONGEST_BACKOFF = 30
_FAILURES_BY_TYPE = {
    NoUsableReply.__name__: NoReply,
    AccountRefused.__name__: NoService,
    Outage.__name__: NoService,
}


def raise_if_cancelled() -> None:
    """Raises if the workflow was cancelled, which a step that ended well has swallowed."""
    if workflow.cancellation_reason() is not None:
        raise asyncio.CancelledError


async def dispatch(
    step: Step[Any, Any], call: StepCall, label: str, retry_seconds: float
) -> StepResult:
    """Returns the step's result. Raises `StepFailed`, which a child workflow must not let out."""
    if not step.local:
        raise_if_cancelled()
    # Attempts are not limited here: the step itself waits out a provider's failures, or gives up.
    first = timedelta(seconds=retry_seconds)
    retry = RetryPolicy(initial_interval=first, maximum_interval=first * _LONGEST_BACKOFF)
    summary = label.encode()[:190].decode(errors="ignore")
    try:
        handle: Awaitable[StepResult]
        if step.child:
            handle = workflow.execute_child_workflow(
                step.name,
                call,
                id=f"{call.run}/{place_of(step.name, call.iteration, call.key)}",
                result_type=StepResult,
                static_summary=summary,
            )
        elif step.local:
            handle = workflow.start_local_activity(
                step.name,
                call,
                result_type=StepResult,
                start_to_close_timeout=_LONGEST_LOCAL_STEP,
                retry_policy=retry,
                summary=summary,
            )
        else:
            handle = workflow.start_activity(
                step.name,
                call,
                result_type=StepResult,
                start_to_close_timeout=_LONGEST_STEP,
                heartbeat_timeout=_HEARTBEAT_TIMEOUT,
                retry_policy=retry,
                summary=summary,
            )
        result: StepResult = await handle
    except (ActivityError, ChildWorkflowError, ApplicationError) as error:
        if is_cancelled_exception(error):
            raise asyncio.CancelledError from None
        raise _failure(error if isinstance(error, ApplicationError) else error.cause) from None
    return result


async def run_local(step: Step[TakesT, GivesT], call: StepCall, argument: TakesT) -> GivesT:
    """Runs a local step of a child workflow, at the place of the `call` that started it."""
    own = call.model_copy(update={"argument": argument.model_dump(mode="json")})
    try:
        return step.gives.model_validate((await dispatch(step, own, step.name, 1)).value)
    except StepFailed as failure:
        raise ApplicationError(str(failure)) from None


def _failure(cause: BaseException | None) -> StepFailed:
    if not isinstance(cause, ApplicationError):
        return StepFailed(str(cause))
    kind = _FAILURES_BY_TYPE.get(cause.type or "", StepFailed)
    return kind(cause.message, Spend.model_validate(cause.details[0]) if cause.details else None)
