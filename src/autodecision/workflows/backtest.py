"""A backtest: each question is a child workflow, and a few run at a time under one budget."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from temporalio import workflow
from temporalio.exceptions import ApplicationError

from autodecision.schemas.backtest import (
    COUNT_QUESTIONS,
    FIRST_ROUND,
    FORECAST,
    KEEP_FORECASTS,
    QUESTION,
    SCORE,
    Attempt,
    Attempts,
    BacktestTerms,
    Forecast,
    ForecastTerms,
    QuestionResult,
    QuestionTerms,
    Scoring,
    forecast_seat,
)
from autodecision.schemas.lifecycle import MEMBER
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import Outcome, RunStart
from autodecision.schemas.steps import Nothing, StepCall, StepResult, place_of
from autodecision.workflows.engine.concurrency import in_turns, together
from autodecision.workflows.engine.dispatch import dispatch, run_local
from autodecision.workflows.engine.errors import CutShort, NoReply, StepFailed
from autodecision.workflows.engine.run import RunWorkflow, continue_as_new

QUESTIONS_PER_HISTORY = 200
_MOST_SAMPLES = 40


@workflow.defn(name="backtest")
class BacktestWorkflow(RunWorkflow):
    @workflow.run
    async def run(self, start: RunStart[BacktestTerms]) -> Outcome:
        return await self.conduct(start, self._outline)

    async def _outline(self, terms: BacktestTerms) -> Outcome:
        self.steps.can_wrap_up = True
        if terms.selection.needs_model:
            with suppress(CutShort):
                await self._forecast_all(terms)
        unreached = "wrapped up" if self.contract.wrap_up else "budget spent"
        return await self.steps.run(SCORE, Scoring(unreached=unreached))

    async def _forecast_all(self, terms: BacktestTerms) -> None:
        work, first = await self.steps.run(COUNT_QUESTIONS, Nothing()), terms.first_question
        if first == 1:
            each = sum(terms.selection.calls_per_question(len(terms.seats)).values())
            action = f"Forecast {work.questions} questions"
            await self.confirm("forecast", action, work.questions * each)
            decisions = (partial(self._decide, seat, terms) for seat in work.decisions)
            await in_turns(decisions, terms.at_once)
        numbers = range(first, work.questions + 1)[:QUESTIONS_PER_HISTORY]
        await in_turns((partial(self._forecast, n, terms) for n in numbers), terms.at_once)
        if later := range(numbers.stop, work.questions + 1):
            ahead = (place_of(QUESTION.name, seat=str(number)) for number in later)
            continue_as_new(self, terms.model_copy(update={"first_question": later.start}), ahead)

    async def _decide(self, seat: str, terms: BacktestTerms) -> None:
        self._unless_wrapping_up()
        share = 1 / terms.at_once
        end = await self.steps.run(MEMBER, Nothing(), seat=seat, title="past decision", share=share)
        if end.status != "done":
            raise StepFailed(f"{end.name} is {end.status}. {end.error or ''}")

    async def _forecast(self, number: int, terms: BacktestTerms) -> None:
        self._unless_wrapping_up()
        question = QuestionTerms(
            number=number,
            forecasters=terms.selection.forecasters,
            seats=terms.seats,
            retry_seconds=self.start.policy.retry_seconds,
        )
        title, share = f"question {number}", 1 / terms.at_once
        await self.steps.run(QUESTION, question, seat=str(number), title=title, share=share)

    def _unless_wrapping_up(self) -> None:
        if self.contract.wrap_up:
            raise CutShort("A person asked to wrap up.")


class _Short(Exception):
    def __init__(self, needs: Spend) -> None:
        self.needs = needs


@workflow.defn(name=QUESTION.name)
class QuestionWorkflow:
    @workflow.run
    async def run(self, call: StepCall) -> StepResult:
        self._call, self._spent = call, call.paid or Spend()
        self._terms = terms = QuestionTerms.model_validate(call.argument)
        made: dict[str, Attempt] = {}
        try:
            if "council" in terms.forecasters:
                made[FIRST_ROUND] = first = await self._council(second_round=False)
                second = await self._council(second_round=True)
                made["council"] = second.model_copy(update={"cost": first.cost + second.cost})
            if "single" in terms.forecasters:
                made["single"] = await self._repeat("single", range(1))
            if "samples" in terms.forecasters:
                made["samples"] = await self._samples(made.get("council"))
        except _Short as short:
            return StepResult(spent=self._spent, needs=short.needs)
        result = QuestionResult(number=terms.number, attempts=Attempts(by_forecaster=made))
        await run_local(KEEP_FORECASTS, call, result)
        return StepResult(value={}, spent=self._spent)

    async def _council(self, *, second_round: bool) -> Attempt:
        asks = (
            ForecastTerms(number=self._terms.number, persona=persona, second_round=second_round)
            for persona in self._terms.seats
        )
        return await self._at_once({forecast_seat(each): each for each in asks})

    async def _samples(self, council: Attempt | None) -> Attempt:
        """As many calls as the council's money buys; as many as it made, where calls are free."""
        first, count = await self._repeat("sample", range(1)), 2 * len(self._terms.seats)
        if council and first.cost.usd and council.cost.usd:
            count = min(round(council.cost.usd / first.cost.usd), _MOST_SAMPLES)
        rest = await self._repeat("sample", range(1, count))
        return Attempt(
            probabilities=first.probabilities + rest.probabilities, cost=first.cost + rest.cost
        )

    async def _repeat(self, kind: str, samples: range) -> Attempt:
        ask = ForecastTerms(number=self._terms.number)
        return await self._at_once({f"{ask.number}-{kind}-{n + 1}": ask for n in samples})

    async def _at_once(self, asks: Mapping[str, ForecastTerms]) -> Attempt:
        """As many calls at a time as the allowance holds, each with an equal part of it."""
        results = await self._stored(asks)
        unmade = [seat for seat in asks if seat not in results or results[seat].needs]
        width = len(unmade)
        while unmade:
            wave = unmade[:width]
            paid = {seat: results[seat].spent if seat in results else Spend() for seat in wave}
            part = (self._call.allowance - self._spent).times(1 / len(wave))
            made = await together(
                *(self._ask(seat, asks[seat], paid[seat] + part) for seat in wave)
            )
            results |= zip(wave, made, strict=True)
            self._spent += sum((results[seat].spent - paid[seat] for seat in wave), Spend())
            unmade = [seat for seat in unmade if seat not in results or results[seat].needs]
            if shortfalls := [each.needs - each.spent for each in made if each.needs]:
                width = self._room_for(shortfalls, len(unmade))
        values = (results[seat].value for seat in asks)
        return Attempt(
            probabilities=[
                Forecast.model_validate(each).probability if each else None for each in values
            ],
            # A call that was lost on the way says nothing of what a forecaster costs.
            cost=sum((each.spent - each.written_off for each in results.values()), Spend()),
        )

    def _room_for(self, shortfalls: list[Spend], calls: int) -> int:
        """How many such calls the allowance holds at once. Raises `_Short` if it holds none."""
        most = Spend(
            usd=max(each.usd for each in shortfalls),
            unpriced_tokens=max(each.unpriced_tokens for each in shortfalls),
        )
        left = self._call.allowance - self._spent
        # The margin keeps a part from falling just short when it is rounded.
        each = most.times(1.001)
        if not left.covers(each):
            raise _Short(self._spent + each)
        return max(count for count in range(1, calls + 1) if left.covers(each.times(count)))

    async def _stored(self, asks: Mapping[str, ForecastTerms]) -> dict[str, StepResult]:
        """What each call has had and paid already. With no allowance, none can pay more."""
        if self._call.paid in (None, Spend()):
            return {}
        results = await together(*(self._ask(seat, ask, Spend()) for seat, ask in asks.items()))
        return dict(zip(asks, results, strict=True))

    async def _ask(self, seat: str, ask: ForecastTerms, allowance: Spend) -> StepResult:
        call = self._call.model_copy(
            update={
                "seat": seat,
                "allowance": allowance,
                "paid": None,
                "payer": place_of(QUESTION.name, seat=self._call.seat),
                "argument": ask.model_dump(mode="json"),
            }
        )
        label = f"Forecast: {self._terms.seats.get(ask.persona or '', 'one call')}"
        try:
            return await dispatch(FORECAST, call, label, self._terms.retry_seconds)
        except NoReply as failure:
            return StepResult(spent=failure.spent or Spend())
        except StepFailed as failure:
            raise ApplicationError(str(failure)) from None
