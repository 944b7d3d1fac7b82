"""A debate: two advocates and a moderator, in two rounds."""

from itertools import count

from temporalio import workflow

from autodecision.activities.signatures.debate import (
    ARGUE,
    BIND,
    FRAME_DEBATE,
    REBUT,
    WRITE_DEBATE,
    Answered,
    DebateStanding,
    FramedDebate,
    Reframing,
)
from autodecision.schemas.case import QUERIES_BY_EFFORT
from autodecision.schemas.debate import (
    ADVOCATES,
    LEAVE_TIED,
    OVERRIDE,
    PARTIES,
    DebateTerms,
    Party,
)
from autodecision.schemas.gates import Text
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing, Step
from autodecision.workflows.debate.gates import reframe_gate, save_gate, tie_gate
from autodecision.workflows.engine.concurrency import together
from autodecision.workflows.engine.run import RunWorkflow
from autodecision.workflows.opening import Opening
from autodecision.workflows.pacing import goes_on


@workflow.defn(name="debate")
class DebateWorkflow(RunWorkflow):
    _framed: FramedDebate

    @workflow.run
    async def run(self, start: RunStart[DebateTerms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms: DebateTerms) -> Outcome:
        await self._open(terms)
        await self._round(ARGUE, "Hear round 1", *PARTIES)
        await self._round(REBUT, "Hear round 2", *ADVOCATES)
        if await goes_on(self, "decide", "Have the moderator write the result", 1):
            await self.steps.run(BIND, Nothing())
        return await self._conclude(terms)

    async def _open(self, terms: DebateTerms) -> None:
        # Each party searches for itself, so the opening sends no queries of its own.
        opening = Opening(self, terms.opening.model_copy(update={"searches": False}))
        await opening.scope()
        await self.confirm("frame", "Frame the two positions", 1)
        await together(self._frame(), opening.ground())
        if self._framed.reservation:
            decision = await self.gates.ask(reframe_gate(self._framed))
            if decision.option != "keep":
                own = decision.option == "rewrite"
                topic = (
                    Text.model_validate(decision.data).text if own else self._framed.better_topic
                )
                await together(
                    self._frame(topic, suggested=not own), opening.reword(topic, suggested=not own)
                )
        calls = len(PARTIES) * (1 + QUERIES_BY_EFFORT[self.contract.effort])
        if terms.opening.searches and await goes_on(
            self, "research", "Let each party search", calls
        ):
            await opening.research_for(self._framed.angles)
        await opening.settle()

    async def _frame(self, topic: str | None = None, *, suggested: bool = False) -> None:
        seat = "again" if topic else ""
        reframing = Reframing(topic=topic, suggested=suggested)
        self._framed = await self.steps.run(FRAME_DEBATE, reframing, seat=seat)

    async def _round(self, step: Step[Nothing, Nothing], action: str, *parties: Party) -> None:
        if not await goes_on(self, step.phase, action, len(parties)):
            return
        await together(
            *(self.steps.run(step, Nothing(), seat=each, title=PARTIES[each]) for each in parties)
        )

    async def _conclude(self, terms: DebateTerms) -> Outcome:
        standing = await self._write()
        if not standing.courses:
            return standing.outcome
        if standing.outcome.status == "unresolved":
            if (await self.gates.ask(tie_gate(standing))).option == LEAVE_TIED:
                return standing.outcome
            standing = await self._write()
        for number in count(1):
            gate = save_gate(number, standing, terms.save_folder)
            if (await self.gates.ask(gate)).option != OVERRIDE:
                break
            standing = await self._write()
        return standing.outcome

    async def _write(self) -> DebateStanding:
        return await self.steps.run(WRITE_DEBATE, Answered(decisions=self.gates.decisions))
