"""A question to a finished run: one step answers it."""

from temporalio import workflow

from autodecision.schemas.ask import ANSWER_QUESTION
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing
from autodecision.workflows.engine.run import RunWorkflow


@workflow.defn(name="ask")
class AskWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[Nothing]) -> Outcome:
        return await self.conduct(start, self._answer)

    async def _answer(self, terms: Nothing) -> Outcome:
        await self.confirm("answer", "Answer the question", 2)
        return await self.steps.run(ANSWER_QUESTION, terms, share=1)
