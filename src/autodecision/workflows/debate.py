"""A debate: two advocates and a moderator, in two rounds."""

from itertools import count

from temporalio import workflow

from autodecision.analysis.debate import HINT
from autodecision.schemas.debate import (
    ADVOCATES,
    ARGUE,
    BIND,
    DEBATE_MARKDOWN,
    FRAME_DEBATE,
    LEAVE_TIED,
    OVERRIDE,
    PARTIES,
    REBUT,
    SAVE,
    SAVED_IN,
    SHOW_ROUND_ONE,
    WRITE_DEBATE,
    Answered,
    DebateStanding,
    DebateTerms,
    FramedDebate,
    Party,
    Reframing,
)
from autodecision.schemas.gates import Gate, Option, Text
from autodecision.schemas.opening import QUERIES_BY_EFFORT
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing, Step
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.gates import STOP
from autodecision.workflows.engine.run import RunWorkflow, confirm_unless_wrapping_up
from autodecision.workflows.opening import Opening

_OVERRIDE = Option(
    id=OVERRIDE, label="Override: record a course that you write as the result", takes="text"
)


@workflow.defn(name="debate")
class DebateWorkflow(RunWorkflow):
    _framed: FramedDebate

    @workflow.run
    async def run(self, start: RunStart[DebateTerms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms: DebateTerms) -> Outcome:
        await self._open(terms)
        await self._round(ARGUE, "Hear round 1", *PARTIES)
        await self.steps.run(SHOW_ROUND_ONE, Nothing(), title="Round 1's tables")
        await self._round(REBUT, "Hear round 2", *ADVOCATES)
        if await confirm_unless_wrapping_up(
            self, "decide", "Have the moderator write the result", 1
        ):
            await self.steps.run(BIND, Nothing())
        return await self._conclude(terms)

    async def _open(self, terms: DebateTerms) -> None:
        # Each party searches for itself, so the opening sends no queries of its own.
        opening = Opening(self, terms.opening.model_copy(update={"searches": False}))
        await opening.scope()
        await self.confirm("frame", "Frame the two positions", 1)
        await gather_all(self._frame(), opening.ground())
        if self._framed.reservation:
            decision = await self.gates.ask(reframe_gate(self._framed))
            if decision.option != "keep":
                own = decision.option == "rewrite"
                topic = (
                    Text.model_validate(decision.data).text if own else self._framed.better_topic
                )
                await gather_all(
                    self._frame(topic, suggested=not own), opening.reword(topic, suggested=not own)
                )
        calls = len(PARTIES) * (1 + QUERIES_BY_EFFORT[self.contract.effort])
        if terms.opening.searches and await confirm_unless_wrapping_up(
            self, "research", "Let each party search", calls
        ):
            await opening.research_for(self._framed.angles)
        await opening.write_case()

    async def _frame(self, topic: str | None = None, *, suggested: bool = False) -> None:
        key = "again" if topic else ""
        reframing = Reframing(topic=topic, suggested=suggested)
        self._framed = await self.steps.run(FRAME_DEBATE, reframing, key=key)

    async def _round(self, step: Step[Nothing, Nothing], action: str, *parties: Party) -> None:
        if not await confirm_unless_wrapping_up(self, step.phase, action, len(parties)):
            return
        await gather_all(
            *(self.steps.run(step, Nothing(), key=each, title=PARTIES[each]) for each in parties)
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


def reframe_gate(framed: FramedDebate) -> Gate:
    """Offers to reframe. An unattended run stops only if the wording shows no choice either."""
    hint = f" {HINT}" if framed.turned_back else ""
    suggested = [Option(id="reframe", label=f"Debate this instead: {framed.better_topic}")]
    return Gate(
        id="reframe",
        kind="reframe",
        question=f"{framed.reservation}{hint} Reframe it before the rounds are paid for?"
        " That costs one more call, and holds for the whole debate.",
        options=[
            *(suggested if framed.better_topic else []),
            Option(id="rewrite", label="Debate a topic that you write", takes="text"),
            Option(id="keep", label="Debate it as it is"),
            Option(id=STOP, label="Stop here, keeping what was paid for"),
        ],
        cheapest=STOP,
        unattended=STOP if framed.turned_back and not framed.names_a_choice else "keep",
    )


def tie_gate(standing: DebateStanding) -> Gate:
    courses = [
        Option(id=course, label=f"Settle on {name[0].lower()}{name[1:]}{note}")
        for place, (course, name) in enumerate(standing.courses.items())
        for note in ["" if place else " (the moderator's choice)"]
    ]
    return Gate(
        id="tie",
        kind="tie",
        question="The advocates still differ, and there is no third round. Which course stands?"
        " Choosing costs nothing, and you can override it later.",
        options=[*courses, _OVERRIDE, Option(id=LEAVE_TIED, label="End the debate unresolved")],
        cheapest=LEAVE_TIED,
        unattended=LEAVE_TIED,
        detail_file=DEBATE_MARKDOWN,
    )


def save_gate(number: int, standing: DebateStanding, folder: str) -> Gate:
    file = SAVED_IN[standing.kind]
    action = (
        "Write it under the next number" if standing.kind == "technical" else f"Append it to {file}"
    )
    return Gate(
        id="save" if number == 1 else f"save-{number}",
        kind="save",
        question=f"Save the result to {file} in {folder}? It costs nothing and overwrites nothing.",
        options=[
            Option(id=SAVE, label=action),
            Option(id="skip", label="Keep it in the run's folder only"),
            _OVERRIDE,
        ],
        cheapest="skip",
        unattended="skip",
        detail_file=DEBATE_MARKDOWN,
    )
