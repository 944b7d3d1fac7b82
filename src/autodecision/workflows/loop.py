"""The decision loop: simulate, scrutinize and converge in iterations, then write the brief."""

from typing import Literal

from temporalio import workflow

from autodecision.analysis.answers import AGENT
from autodecision.analysis.council.judge import is_full, next_move, planned_iterations
from autodecision.schemas.brief import Circumstances
from autodecision.schemas.contract import Steer
from autodecision.schemas.gates import Gate, Option
from autodecision.schemas.loop.ending import Ending, EndReason
from autodecision.schemas.loop.finding_out import Telling
from autodecision.schemas.loop.judge import STILL_MOVING, Verdict
from autodecision.schemas.loop.requests import MAX_ITERATIONS, LoopTerms
from autodecision.schemas.loop.steps import (
    ATTACK,
    ATTACK_THE_REST,
    BRIEF_SO_FAR,
    CONVERGE,
    DECIDE,
    EVALUATE_MODEL,
    JOIN_STEERED_FACTS,
    KEEP_STEER,
    POOL,
    REVIEW,
    SIMULATE,
    TAKE_STOCK,
    VARY_ASSUMPTIONS,
    Judging,
)
from autodecision.schemas.modelling import DraftOrder
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.errors import CutShort, NotHeeded
from autodecision.workflows.engine.run import RunWorkflow, confirm_unless_wrapping_up
from autodecision.workflows.finding_out import ask_the_asker, find_out, take_findings
from autodecision.workflows.modelling import Modelling
from autodecision.workflows.people import hear_people
from autodecision.workflows.quick import circumstances, frame

_SCRUTINY = (REVIEW, ATTACK, VARY_ASSUMPTIONS)
GO_ON, FINISH = "continue", "finish"


@workflow.defn(name="run")
class DecisionLoop(RunWorkflow):
    _seats: dict[str, str]
    _modelling: Modelling
    _verdict: Verdict | None = None
    _stage: Literal["opening", "iterating", "closing", "writing"] = "opening"
    _heeding = False
    _seated = 0
    """The last iteration whose seats have been asked."""

    @workflow.run
    async def run(self, start: RunStart[LoopTerms]) -> Outcome:
        return await self.conduct(start, self.deliberate)

    async def deliberate(self, terms: LoopTerms, draft: DraftOrder | None = None) -> Outcome:
        self._modelling = Modelling(self.steps, draft, amends=terms.full_model)
        self._seats = await frame(self, terms, self._take_steered_facts)
        try:
            try:
                reason = await self._iterate()
                await self._ask_last_questions()
            except _WrapUp:
                reason = "wrap-up"
                await self._take_stock()
            return await self._decide(reason)
        except CutShort:
            await self._take_stock()
            await self._stop_heeding()
            return await self._brief_so_far("budget")

    async def heed(self, steer: Steer) -> list[str]:
        if not self.has_council:
            return await super().heed(steer)
        fact, direction = steer.fact.strip(), steer.direction.strip()
        if self._stage == "writing":
            raise NotHeeded(
                "It is too late: the brief is being written. Revise the run afterwards."
            )
        last = 1 if self._planned == 1 else MAX_ITERATIONS
        if direction and (self._stage == "closing" or self._seated >= last):
            raise NotHeeded("It is too late for a direction: no seat will be asked again.")
        told = [self._fate_of_fact()] * bool(fact) + [self._fate_of_direction()] * bool(direction)
        by_agent, now = steer.by == AGENT, workflow.now()
        self._heeding = True
        try:
            telling = Telling(fact=fact, direction=direction, by_agent=by_agent, at=now)
            await self.steps.run(KEEP_STEER, telling)
            if fact and self._stage != "opening":
                await self.steps.run(JOIN_STEERED_FACTS, Nothing())
        finally:
            self._heeding = False
        return told

    def _fate_of_fact(self) -> str:
        if self._stage == "opening":
            return "The fact joins the case when the opening ends."
        if self._stage == "closing":
            return "The fact joins the case for the writer. No seat will weigh it."
        return "The fact joins the case for every call that has not begun."

    def _fate_of_direction(self) -> str:
        is_planned = self._seated < self._planned and not self.contract.wrap_up
        seats = f"the seats from iteration {self._seated + 1} on"
        unplanned = "" if is_planned else " No further iteration is planned."
        return f"The direction reaches {seats}, and any finding out that has not begun.{unplanned}"

    async def _take_steered_facts(self) -> None:
        self._stage = "iterating"
        await workflow.wait_condition(lambda: not self._heeding)
        await self.steps.run(JOIN_STEERED_FACTS, Nothing())

    async def _stop_heeding(self) -> None:
        self._stage = "writing"
        await workflow.wait_condition(lambda: not self._heeding)

    async def _iterate(self) -> EndReason:
        while True:
            self._verdict = verdict = await self._iteration(self._verdict)
            match move := next_move(self.contract, self._asked_for, verdict):
                case "go-on":
                    if self.contract.stopping == "user-anytime":
                        await self._brief_so_far("in-progress")
                case "seek-approval" | "offer-more":
                    if not await self._may_go_on(verdict, planned=move == "seek-approval"):
                        return "wrap-up" if self.contract.wrap_up else "declined"
                case _:
                    return move

    async def _iteration(self, before: Verdict | None) -> Verdict:
        number = before.iteration + 1 if before else 1
        if before:
            await hear_people(self, before.iteration)
        await self._simulate(number, estimates=before is not None and await self._find_out(before))
        if full := is_full(before):
            await self.steps.run(POOL, Nothing(), iteration=number)
            await self._scrutinize(number)
        judging = Judging(pooled=full, single_pass=self._planned == 1)
        return await self.steps.run(CONVERGE, judging, iteration=number)

    async def _find_out(self, verdict: Verdict) -> bool:
        """Finds out what is open, and says whether the seats have inputs to estimate again."""
        if verdict.worth_finding_out is None:
            return False
        await self._begin_phase("find-out", "Find out what is open", 1, verdict.iteration)
        return await find_out(self, verdict.iteration)

    async def _ask_last_questions(self) -> None:
        """Asks what the asker has not been asked, in a run that will not find out again."""
        self._stage, verdict = "closing", self._verdict
        if verdict is None or verdict.worth_finding_out is None or self.contract.wrap_up:
            return
        done = verdict.iteration
        if not await ask_the_asker(self, done, ending=True):
            return
        if await take_findings(self, done):
            await self._begin_phase("estimate", "Estimate from the answers", len(self._seats), done)
            await self._modelling.estimate(self._seats, done + 1)
        await self._take_stock()

    async def _simulate(self, number: int, *, estimates: bool) -> None:
        calls = len(self._seats) * (1 + estimates) + (number == 1)
        await self._begin_phase("simulate", f"Ask the council, iteration {number}", calls, number)
        self._seated = number
        await gather_all(
            self.steps.council(SIMULATE, Nothing(), self._seats, iteration=number),
            self._modelling.draft() if number == 1 else self._modelling.complete(number),
            *([self._modelling.estimate(self._seats, number)] if estimates else []),
        )

    async def _scrutinize(self, number: int) -> None:
        calls = len(_SCRUTINY) + (len(self._seats) + 2) * (number == 1)
        action = "Review the analyses, attack the hypotheses and vary the assumptions"
        await self._begin_phase("critique", action, calls, number)
        if number == 1:
            await gather_all(self._modelling.estimate(self._seats, 1), self._modelling.review())
            await hear_people(self, 0)
        await self.steps.run(EVALUATE_MODEL, Nothing(), iteration=number)
        await gather_all(
            *(self.steps.optional(step, Nothing(), iteration=number) for step in _SCRUTINY)
        )

    async def _decide(self, reason: EndReason) -> Outcome:
        self._stage = "closing"
        if self._verdict and await hear_people(self, self._verdict.iteration, last=True):
            await self._take_stock()
        if (verdict := self._verdict) is None:
            await self._stop_heeding()
            return await self._brief_so_far(reason)
        if verdict.unattacked:
            action = f"Have the adversary attack {', '.join(verdict.unattacked)}"
            await self.confirm("adversary", action, len(verdict.unattacked), verdict.iteration)
            await self.steps.run(ATTACK_THE_REST, verdict, iteration=verdict.iteration)
        await self.confirm("decide", "Write the brief", 1)
        await self._stop_heeding()
        return await self.steps.run(DECIDE, self._circumstances(reason), share=1)

    async def _begin_phase(self, phase: str, action: str, calls: int, number: int) -> None:
        if not await confirm_unless_wrapping_up(self, phase, action, calls, number):
            raise _WrapUp

    async def _may_go_on(self, verdict: Verdict, *, planned: bool) -> bool:
        if self.contract.ask != "until-blocked" or self.contract.stopping == "user-anytime":
            await self._brief_so_far("in-progress")
        full, seeks = is_full(verdict), bool(verdict.worth_finding_out)
        calls = len(self._seats) + len(_SCRUTINY) * full + seeks
        calls += len(self._seats) * (seeks and self._modelling.has_estimates)
        cost = self.steps.estimate(calls, 1 + full + seeks)
        decision = await self.gates.ask(iteration_gate(verdict, cost, planned=planned))
        return decision.option == GO_ON

    async def _take_stock(self) -> None:
        stock = await self.steps.run(TAKE_STOCK, Judging(single_pass=self._planned == 1))
        self._verdict = stock.verdict

    async def _brief_so_far(self, reason: EndReason) -> Outcome:
        return await self.steps.run(BRIEF_SO_FAR, self._circumstances(reason))

    def _circumstances(self, reason: EndReason) -> Circumstances:
        iterated = self._planned > 1 or (self._verdict and self._verdict.iteration > 1)
        ending = Ending(reason=reason, planned=self._planned)
        return circumstances(self, "full" if iterated else "medium", ending)

    @property
    def has_council(self) -> bool:
        return True

    @property
    def _asked_for(self) -> int | None:
        terms: LoopTerms = self.start.terms
        return terms.iterations

    @property
    def _planned(self) -> int:
        return planned_iterations(self.contract, self._asked_for)


class _WrapUp(Exception):
    """A person asked for the best brief so far. This leaves the loop between two phases."""


def iteration_gate(verdict: Verdict, cost: str, *, planned: bool) -> Gate:
    """Asks to approve a planned iteration, or offers one beyond the plan."""
    done, number = verdict.iteration, verdict.iteration + 1
    state = "has converged" if verdict.converged else "has not converged"
    action = f"Run iteration {number} as planned" if planned else "Run one more than planned"
    moving = "".join(f" {each}." for each in verdict.failures)
    if (worth := verdict.worth_finding_out) is not None:
        listed = f"Still worth finding out: {'; '.join(worth)}"
        moving += f" {listed if worth else 'Nothing is left that is worth finding out'}."
    return Gate(
        id=f"iteration-{number}",
        kind="iteration",
        question=f"The picture {state} after {done} iterations. {_lead(verdict)}.{moving}"
        f" {action}, for {cost}? Spending cannot be undone.",
        options=[
            Option(id=GO_ON, label=f"Run iteration {number}: {cost}"),
            Option(id=FINISH, label=f"Write the brief now, from {done} iterations"),
        ],
        cheapest=FINISH,
        unattended=GO_ON if planned else FINISH,
        yes_no=(GO_ON, FINISH),
        detail_file=STILL_MOVING.format(iteration=done),
    )


def _lead(verdict: Verdict) -> str:
    leaders, out = verdict.leaders, verdict.passed_over
    if out and not leaders:
        return "Every hypothesis breaks a hard constraint"
    lead = f"{leaders[0]} leads" if len(leaders) == 1 else "No hypothesis leads alone"
    return f"{lead}, with {' and '.join(out)} ruled out" if out else lead
