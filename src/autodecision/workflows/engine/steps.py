"""Runs steps within a budget: alone, side by side, or as a council."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from temporalio import workflow

from autodecision.schemas.gates import NewLimit
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import LostStep, StepProgress
from autodecision.schemas.steps import GivesT, Step, StepCall, StepResult, TakesT, place_of
from autodecision.workflows.engine.budget import FIRST_SHARE, WRAP_UP, Budget
from autodecision.workflows.engine.concurrency import gather_all
from autodecision.workflows.engine.dispatch import dispatch
from autodecision.workflows.engine.errors import (
    CutShort,
    NoReply,
    OutOfAllowance,
    StepFailed,
    Stopped,
)
from autodecision.workflows.engine.gates import Gates


class Steps:
    """Holds an allowance for each step, runs the step, and finds more if it reports a shortfall.

    When the budget has no more, it asks a person through `budget_gates`. A child workflow has
    none, so it raises `OutOfAllowance`, and the shortfall goes up to the parent.
    """

    def __init__(
        self,
        budget: Budget,
        base_call: Callable[[], StepCall],
        retry_seconds: float,
        *,
        losses: "Losses | None" = None,
        budget_gates: Gates | None = None,
    ) -> None:
        self.budget = budget
        self.losses = losses or Losses()
        self.progress: list[StepProgress] = []
        self.reply_costs: dict[str, Spend] = {}
        """What each step has paid, by place, less what was written off for lost calls."""
        self.can_wrap_up = False
        """Set by a protocol once it can answer `CutShort` with a result."""
        self._base_call = base_call
        self._retry_seconds = retry_seconds
        self._budget_gates = budget_gates
        self._asking_for_money = asyncio.Lock()
        self._refusal: Stopped | None = None
        self._calls_at: dict[str, int] = {}

    @property
    def lost(self) -> list[LostStep]:
        return list(self.losses.by_place.values())

    async def run(
        self,
        step: Step[TakesT, GivesT],
        argument: TakesT,
        *,
        iteration: int = 0,
        key: str = "",
        title: str = "",
        may_ask: bool = True,
        share: float = FIRST_SHARE,
        calls: int = 1,
    ) -> GivesT:
        """Runs a step. `key` tells steps of one kind apart, and must be fit for a file's name.

        Its first allowance is `share` of the limit. Without `may_ask`, a step that the budget
        cannot hold fails and opens no gate. `calls` is how many it counts for in estimates.
        """
        label = step.phase.capitalize() + (f": {title}" if title else "")
        label += f", iteration {iteration}" if iteration else ""
        own = {"iteration": iteration, "key": key, "argument": argument.model_dump(mode="json")}
        call = self._base_call().model_copy(update=own)
        if step.local:
            result = await dispatch(step, call, label, self._retry_seconds)
            return step.gives.model_validate(result.value)
        shown = StepProgress(
            phase=step.phase,
            label=label,
            iteration=iteration,
            state="running",
            started=workflow.now(),
        )
        row, state = len(self.progress), "failed"
        self.progress.append(shown)
        done_without = list(self.losses.recent)
        try:
            result = await self._run_funded(step, call, label, share, may_ask)
            state = "done"
            self.losses.make_final(done_without)
            # A member that an earlier batch finished costs nothing, which says nothing of the next.
            if step.phase != "tribunal" and not (step.child and result.spent == Spend()):
                self._calls_at[place_of(step.name, iteration, key)] = calls
        finally:
            with suppress(Exception):  # There is no clock while a workflow leaves the cache.
                ended = {"state": state, "ended": workflow.now()}
                self.progress[row] = shown.model_copy(update=ended)
        return step.gives.model_validate(result.value)

    async def optional(
        self,
        step: Step[TakesT, GivesT],
        argument: TakesT,
        *,
        iteration: int = 0,
        key: str = "",
        title: str = "",
        share: float = FIRST_SHARE,
    ) -> GivesT | None:
        """Runs a step that the protocol can do without. If its model fails, it joins `lost`."""
        place = place_of(step.name, iteration, key)
        if place in self.losses.by_place:
            return None
        try:
            return await self.run(
                step, argument, iteration=iteration, key=key, title=title, share=share
            )
        except NoReply as failure:
            self.losses.add(LostStep(place=place, seat=key, reason=str(failure)))
            return None

    async def council(
        self,
        step: Step[TakesT, GivesT],
        argument: TakesT,
        seats: Mapping[str, str],
        *,
        iteration: int = 0,
    ) -> dict[str, GivesT]:
        """Runs every seat (id: title) at once. Raises `NoReply` unless a majority answers."""
        results = await gather_all(
            *(
                self.optional(step, argument, iteration=iteration, key=seat, title=title)
                for seat, title in seats.items()
            )
        )
        answered = {s: got for s, got in zip(seats, results, strict=True) if got is not None}
        if len(answered) * 2 <= len(seats):
            places = {place_of(step.name, iteration, seat) for seat in seats}
            reason = next(lost.reason for lost in self.lost if lost.place in places)
            self.losses.forget(places)  # Or `retry` could never find a majority.
            raise NoReply(f"Only {len(answered)} of {len(seats)} seats answered. {reason}")
        return answered

    def estimate(self, calls: int, in_sequence: int = 1) -> str:
        """Estimates more calls from the steps so far: "about $0.40 and 2 minutes"."""
        typical = [each for each in self.progress if each.phase != "tribunal"]
        times = [(each.ended - each.started).total_seconds() for each in typical if each.ended]
        if not self._calls_at:
            return "1 model call" if calls == 1 else f"{calls} model calls"
        seconds = max(1, round(sum(times) / len(times) * in_sequence))
        time = f"{round(seconds / 60)} minutes" if seconds >= 90 else f"{seconds} s"
        spent = sum((self.budget.paid[place] for place in self._calls_at), Spend())
        return f"about {spent.times(calls / sum(self._calls_at.values()))} and {time}"

    async def _run_funded(
        self, step: Step[Any, Any], call: StepCall, label: str, share: float, may_ask: bool
    ) -> StepResult:
        place, needs, skip_optional = place_of(step.name, call.iteration, call.key), None, False
        while True:
            allowance, paid = self.budget.hold(place, share, needs), self.budget.paid.get(place)
            terms = {"allowance": allowance, "paid": paid, "skip_optional": skip_optional}
            result = await self._spend(step, call.model_copy(update=terms), label, place)
            if (needs := result.needs) is None:
                return result
            if result.optional:
                skip_optional = not await self._wait_for_funds(place, needs)
            elif may_ask:
                await self._find_money(place, needs)
            elif not await self._wait_for_funds(place, needs):
                raise StepFailed("The budget has no room for the call.")

    async def _spend(
        self, step: Step[Any, Any], call: StepCall, label: str, place: str
    ) -> StepResult:
        """Runs a step that holds an allowance, and releases that however it ends."""
        spent = None
        try:
            result = await dispatch(step, call, label, self._retry_seconds)
            spent = result.spent
            self.reply_costs[place] = spent - result.written_off
        except StepFailed as failure:
            spent = failure.spent
            self.reply_costs[place] = spent or Spend()
            raise
        finally:
            self.budget.release(place, spent)
        return result

    async def _wait_for_funds(self, place: str, needs: Spend) -> bool:
        """Waits for other steps to give back what they did not spend. Says if that is enough."""

        def fits() -> bool:
            return self.budget.available_for(place).covers(needs)

        while not fits() and not self.budget.idle:
            await workflow.wait_condition(lambda: fits() or self.budget.idle)
        return fits()

    async def _find_money(self, place: str, needs: Spend) -> None:
        async with self._asking_for_money:
            while not await self._wait_for_funds(place, needs):
                if self._refusal:
                    raise self._refusal
                try:
                    await self._ask_for_more(place, needs)
                except Stopped as refusal:
                    self._refusal = refusal

    async def _ask_for_more(self, place: str, needs: Spend) -> None:
        if (gates := self._budget_gates) is None:
            raise OutOfAllowance(self.budget.limit_for(place, needs))
        suggestion = self.budget.suggestion(place, needs)
        number = 1 + sum(decision.kind == "budget" for decision in gates.decisions)
        gate = self.budget.gate(number, suggestion, can_wrap_up=self.can_wrap_up)
        decision = await gates.ask(gate)
        if decision.option == WRAP_UP:
            raise CutShort("The budget is spent.")
        usd = NewLimit.model_validate(decision.data).max_cost or suggestion.usd
        self.budget.limit = suggestion.model_copy(update={"usd": usd})


class Losses:
    """The steps that failed and that the run went on without.

    A loss is final once a later reply, or an answer at a gate, was given without the step. Until
    then a run that fails forgets the loss, so that `retry` runs the step again.
    """

    def __init__(
        self, earlier: Iterable[LostStep] = (), count_answers: Callable[[], int] = lambda: 0
    ) -> None:
        self._count_answers = count_answers
        self.by_place = {lost.place: lost for lost in earlier}
        self.recent: dict[str, int] = {}
        """The losses that no reply builds on yet, with the number of answers given before each."""

    def add(self, lost: LostStep) -> None:
        self.by_place[lost.place], self.recent[lost.place] = lost, self._count_answers()

    def make_final(self, places: Iterable[str]) -> None:
        for place in places:
            self.recent.pop(place, None)

    def forget(self, places: Collection[str]) -> None:
        self.by_place = {at: lost for at, lost in self.by_place.items() if at not in places}

    def forget_recent(self) -> None:
        answers = self._count_answers()
        self.forget([place for place, before in self.recent.items() if before == answers])
