"""Consensus: two models open blind, then take turns until one accepts the other's proposal."""

from temporalio import workflow

from autodecision.schemas.consensus import (
    CHECK_CLAIMS,
    HINDSIGHT,
    JUDGE_TURNS,
    TAKE_TURN,
    WRITE_DECISION,
    ConsensusTerms,
    Moved,
)
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.run import RunWorkflow, confirm_unless_wrapping_up


@workflow.defn(name="consensus")
class ConsensusWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[ConsensusTerms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms: ConsensusTerms) -> Outcome:
        await self.confirm("open", "Hear both openings", 2)
        await gather_all(self._turn(terms, 1), self._turn(terms, 2))
        agreed = await self._take_turns(terms)
        if (
            not agreed
            and terms.judge
            and await confirm_unless_wrapping_up(self, "judge", "Have the judge decide", 1)
        ):
            await self.steps.run(JUDGE_TURNS, Nothing())
        if terms.checks_claims and await confirm_unless_wrapping_up(
            self, "check", "Check the claims against their quotations", 1
        ):
            await self.steps.run(CHECK_CLAIMS, Nothing())
        standing = await self.steps.run(WRITE_DECISION, Nothing())
        if standing.wants_hindsight and await confirm_unless_wrapping_up(
            self, "hindsight", "Ask for hindsight", 1
        ):
            await self.steps.run(HINDSIGHT, Nothing())
            standing = await self.steps.run(WRITE_DECISION, Nothing())
        return standing.outcome

    async def _take_turns(self, terms: ConsensusTerms) -> bool:
        """Runs the turns after the openings, and says if a proposal was accepted."""
        for number in range(3, terms.max_turns + 1):
            if not await confirm_unless_wrapping_up(
                self, "turn", f"Take turn {number} of {terms.max_turns}", 1, number
            ):
                break
            moved = await self._turn(terms, number)
            if moved.accepted or moved.impasse:
                return moved.accepted
        return False

    async def _turn(self, terms: ConsensusTerms, number: int) -> Moved:
        title = f"{number}, side {terms.side_at(number)}"
        return await self.steps.run(TAKE_TURN, Nothing(), key=str(number), title=title)
