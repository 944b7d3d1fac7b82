"""What a schedule starts. It stays open as long as its work, so that overlaps are skipped."""

from datetime import timedelta

from temporalio import workflow

from autodecision.schemas.schedules import CHECK_DUE, OPEN_FIRING, Firing, FiringTime
from autodecision.schemas.steps import GivesT, Step
from autodecision.workflows.engine.child_runs import run_child


@workflow.defn(name="firing")
class FiringWorkflow:
    @workflow.run
    async def run(self, firing: Firing) -> str:
        time = FiringTime(schedule=firing.schedule, at=workflow.now())
        if firing.kind == "due":
            return f"{(await _do(CHECK_DUE, time)).due} due"
        backtest = await _do(OPEN_FIRING, time)
        await run_child(backtest)
        return backtest.name


async def _do(step: Step[FiringTime, GivesT], time: FiringTime) -> GivesT:
    result: GivesT = await workflow.execute_activity(
        step.name,
        time,
        result_type=step.gives,
        start_to_close_timeout=timedelta(hours=1),
        heartbeat_timeout=timedelta(seconds=10),
    )
    return result
