"""The workflow that a schedule starts. It lasts as long as its work, so overlaps are skipped."""

from datetime import timedelta

from temporalio import workflow

from autodecision.schemas.schedules import (
    CHECK_DUE,
    CREATE_SCHEDULED_RUN,
    SCHEDULED_WORKFLOW,
    ScheduledTime,
    ScheduledWork,
)
from autodecision.schemas.steps import GivesT, Step
from autodecision.workflows.engine.children import run_child


@workflow.defn(name=SCHEDULED_WORKFLOW)
class ScheduledWorkflow:
    @workflow.run
    async def run(self, scheduled: ScheduledWork) -> str:
        time = ScheduledTime(schedule=scheduled.schedule, at=workflow.now())
        if scheduled.kind == "due":
            return f"{(await _run_activity(CHECK_DUE, time)).due} due"
        backtest = await _run_activity(CREATE_SCHEDULED_RUN, time)
        await run_child(backtest)
        return backtest.name


async def _run_activity(step: Step[ScheduledTime, GivesT], time: ScheduledTime) -> GivesT:
    result: GivesT = await workflow.execute_activity(
        step.name,
        time,
        result_type=step.gives,
        start_to_close_timeout=timedelta(hours=1),
        heartbeat_timeout=timedelta(seconds=10),
    )
    return result
