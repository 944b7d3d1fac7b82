"""A comparison: one opening, two quick runs at once, and a call that weighs them."""

from temporalio import workflow

from autodecision.schemas.compare import SHARE_EVIDENCE, SIDES, WEIGH_SIDES, CompareTerms
from autodecision.schemas.lifecycle import MEMBER
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.errors import StepFailed
from autodecision.workflows.engine.run import RunWorkflow, note_if_wrapped_up
from autodecision.workflows.opening import open_case

_CALLS_OF_A_SIDE = 3


@workflow.defn(name="compare")
class CompareWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[CompareTerms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms: CompareTerms) -> Outcome:
        if terms.opening:
            await open_case(self, terms.opening)
            await self.steps.run(SHARE_EVIDENCE, Nothing())
            await self.confirm("run", "Analyse both courses", _CALLS_OF_A_SIDE * len(SIDES))
            await gather_all(*map(self._analyse, SIDES))
        await self.confirm("compare", "Weigh one against the other", 1)
        return note_if_wrapped_up(self, await self.steps.run(WEIGH_SIDES, terms))

    async def _analyse(self, side: str) -> None:
        end = await self.steps.run(
            MEMBER,
            Nothing(),
            key=side.lower(),
            title=f"course {side}",
            share=1 / len(SIDES),
            calls=_CALLS_OF_A_SIDE,
        )
        if end.status != "done":
            raise StepFailed(f"The run of course {side} is {end.status}. {end.error or ''}".strip())
