"""A challenge: grounding and the adversary alone."""

from temporalio import workflow

from autodecision.schemas.challenge import CHALLENGE, ChallengeTerms
from autodecision.schemas.loop.ending import Ending
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.workflows.engine.run import RunWorkflow, note_if_wrapped_up
from autodecision.workflows.opening import open_case
from autodecision.workflows.quick import circumstances


@workflow.defn(name="challenge")
class ChallengeWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[ChallengeTerms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms: ChallengeTerms) -> Outcome:
        await open_case(self, terms.opening)
        await self.confirm("adversary", "Have the adversary attack the action", 1)
        ending = Ending(reason="single-pass")
        outcome = await self.steps.run(CHALLENGE, circumstances(self, "quick", ending))
        return note_if_wrapped_up(self, outcome)
