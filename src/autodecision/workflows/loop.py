"""The decision loop: simulate, scrutinize and converge in iterations, then write the brief."""

from temporalio import workflow

from autodecision.analysis.council.judge import is_full, next_move, planned_iterations
from autodecision.schemas.brief import Circumstances
from autodecision.schemas.gates import Gate, Option
from autodecision.schemas.loop.ending import Ending, EndReason
from autodecision.schemas.loop.judge import STILL_MOVING, Verdict
from autodecision.schemas.loop.requests import LoopTerms
from autodecision.schemas.loop.steps import (
    ATTACK,
    ATTACK_THE_REST,
    BRIEF_SO_FAR,
    CONVERGE,
    DECIDE,
    EVALUATE_MODEL,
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
from autodecision.workflows.engine.errors import CutShort
from autodecision.workflows.engine.run import RunWorkflow, confirm_unless_wrapping_up
from autodecision.workflows.modelling import Modelling
from autodecision.workflows.quick import circumstances, frame

_SCRUTINY = (REVIEW, ATTACK, VARY_ASSUMPTIONS)
GO_ON, FINISH = "continue", "finish"


@workflow.defn(name="run")
class DecisionLoop(RunWorkflow):
    _asked_for: int | None
    _seats: dict[str, str]
    _modelling: Modelling
    _verdict: Verdict | None = None

    @workflow.run
    async def run(self, start: RunStart[LoopTerms]) -> Outcome:
        return await self.conduct(start, self.deliberate)

    async def deliberate(self, terms: LoopTerms, draft: DraftOrder | None = None) -> Outcome:
        self._asked_for = terms.iterations
        self._modelling = Modelling(self.steps, draft, amends=terms.full_model)
        self._seats = await frame(self, terms)
        try:
            try:
                reason = await self._iterate()
            except _WrapUp:
                reason = "wrap-up"
                await self._take_stock()
            return await self._decide(reason)
        except CutShort:
            await self._take_stock()
            return await self._brief_so_far("budget")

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
        await self._simulate(number)
        if full := is_full(before):
            await self.steps.run(POOL, Nothing(), iteration=number)
            await self._scrutinize(number)
        judging = Judging(pooled=full, single_pass=self._planned == 1)
        return await self.steps.run(CONVERGE, judging, iteration=number)

    async def _simulate(self, number: int) -> None:
        calls = len(self._seats) + (number == 1)
        await self._begin_phase("simulate", f"Ask the council, iteration {number}", calls, number)
        await gather_all(
            self.steps.council(SIMULATE, Nothing(), self._seats, iteration=number),
            self._modelling.draft() if number == 1 else self._modelling.complete(number),
        )

    async def _scrutinize(self, number: int) -> None:
        calls = len(_SCRUTINY) + (len(self._seats) + 2) * (number == 1)
        action = "Review the analyses, attack the hypotheses and vary the assumptions"
        await self._begin_phase("critique", action, calls, number)
        if number == 1:
            await gather_all(self._modelling.estimate(self._seats, 1), self._modelling.review())
        await self.steps.run(EVALUATE_MODEL, Nothing(), iteration=number)
        await gather_all(
            *(self.steps.optional(step, Nothing(), iteration=number) for step in _SCRUTINY)
        )

    async def _decide(self, reason: EndReason) -> Outcome:
        if (verdict := self._verdict) is None:
            return await self._brief_so_far(reason)
        if verdict.unattacked:
            action = f"Have the adversary attack {', '.join(verdict.unattacked)}"
            await self.confirm("adversary", action, len(verdict.unattacked), verdict.iteration)
            await self.steps.run(ATTACK_THE_REST, verdict, iteration=verdict.iteration)
        await self.confirm("decide", "Write the brief", 1)
        return await self.steps.run(DECIDE, self._circumstances(reason), share=1)

    async def _begin_phase(self, phase: str, action: str, calls: int, number: int) -> None:
        if not await confirm_unless_wrapping_up(self, phase, action, calls, number):
            raise _WrapUp

    async def _may_go_on(self, verdict: Verdict, *, planned: bool) -> bool:
        if self.contract.ask != "until-blocked" or self.contract.stopping == "user-anytime":
            await self._brief_so_far("in-progress")
        full = is_full(verdict)
        cost = self.steps.estimate(len(self._seats) + len(_SCRUTINY) * full, 1 + full)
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
    def _planned(self) -> int:
        return planned_iterations(self.contract, self._asked_for)


class _WrapUp(Exception):
    """A person asked for the best brief so far. This leaves the loop between two phases."""


def iteration_gate(verdict: Verdict, cost: str, *, planned: bool) -> Gate:
    """Asks to approve a planned iteration, or offers one beyond the plan."""
    done, number = verdict.iteration, verdict.iteration + 1
    state = "has converged" if verdict.converged else "has not converged"
    action = f"Run iteration {number} as planned" if planned else "Run one more than planned"
    lead = (
        f"{verdict.leaders[0]} leads" if len(verdict.leaders) == 1 else "No hypothesis leads alone"
    )
    moving = "".join(f" {each}." for each in verdict.failures)
    return Gate(
        id=f"iteration-{number}",
        kind="iteration",
        question=f"The picture {state} after {done} iterations. {lead}.{moving}"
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
