"""A review: one call proposes which forecasts an outcome settles. A person confirms it later."""

from temporalio import workflow

from autodecision.schemas.review import READ_OUTCOME
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing
from autodecision.workflows.engine.run import RunWorkflow


@workflow.defn(name="review")
class ReviewWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[Nothing]) -> Outcome:
        return await self.conduct(start, lambda terms: self.steps.run(READ_OUTCOME, terms))
