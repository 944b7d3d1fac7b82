"""A batch: each row is a member run, and a few run at a time under one budget."""

from functools import partial

from temporalio import workflow

from autodecision.schemas.batch import AWAIT_SERVICES, TALLY_BATCH, BatchTerms
from autodecision.schemas.lifecycle import MEMBER
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing, StepCall, place_of
from autodecision.workflows.engine.concurrency import gather_limited
from autodecision.workflows.engine.dispatch import dispatch
from autodecision.workflows.engine.errors import StepFailed, Stopped
from autodecision.workflows.engine.run import (
    RunWorkflow,
    confirm_unless_wrapping_up,
    continue_as_new,
)

RUNS_PER_HISTORY = 100


@workflow.defn(name="batch")
class BatchWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[BatchTerms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms: BatchTerms) -> Outcome:
        rows = range(terms.first, terms.runs + 1)
        now, later = rows[:RUNS_PER_HISTORY], rows[RUNS_PER_HISTORY:]
        try:
            await gather_limited((partial(self._decide, row, terms) for row in now), terms.at_once)
        except (StepFailed, Stopped):
            if self.contract.wrap_up:
                self._contract = self.start.policy.contract  # Whoever retries wants the rest.
            await self.steps.run(TALLY_BATCH, Nothing())
            raise
        if later:
            ahead = (place_of(MEMBER.name, key=str(row)) for row in later)
            continue_as_new(self, terms.model_copy(update={"first": later.start}), ahead)
        tally = await self.steps.run(TALLY_BATCH, Nothing())
        if tally.shortfall:
            raise StepFailed(tally.shortfall)
        return tally.outcome

    async def _decide(self, row: int, terms: BatchTerms) -> None:
        title = f"{row} of {terms.runs}"
        # It costs nothing, so it needs no allowance and is no part of the progress.
        call = StepCall(run=self.start.name, key=str(row), round=self.start.course.round)
        await dispatch(AWAIT_SERVICES, call, f"Before run {title}", self.start.policy.retry_seconds)
        if not await confirm_unless_wrapping_up(
            self, "run", f"Start run {title}", terms.calls_each, row
        ):
            raise Stopped("Wrapped up: no further run was started.")
        share = 1 / min(terms.at_once, terms.runs)
        end = await self.steps.run(
            MEMBER, Nothing(), key=str(row), title=title, share=share, calls=terms.calls_each
        )
        if end.no_service:
            raise StepFailed(f"{end.error} No further run was started.")
