"""One yes/no question: a hearing and, if the caller waits, a person's answer to a defer."""

from temporalio import workflow

from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing
from autodecision.schemas.tribunal import (
    CONCLUDE_HEARING,
    OWN_HEARING,
    WORD_DEFERRAL,
    Conclusion,
    HearingTerms,
)
from autodecision.workflows.engine.hearing import hear
from autodecision.workflows.engine.run import RunWorkflow


@workflow.defn(name="tribunal")
class TribunalWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[HearingTerms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms: HearingTerms) -> Outcome:
        seconds, answer = self.start.policy.tribunal_seconds, None
        result = await hear(self.steps, OWN_HEARING, seconds, sits=terms.sits)
        if result.verdict == "defer" and terms.wait:
            answer = await self.gates.ask(await self.steps.run(WORD_DEFERRAL, Nothing()))
        return await self.steps.run(CONCLUDE_HEARING, Conclusion(answer=answer))
