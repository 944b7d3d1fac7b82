"""One question of a backtest, put to each forecaster within the allowance that it was given."""

from collections.abc import Mapping

from temporalio import workflow
from temporalio.exceptions import ApplicationError

from autodecision.activities.signatures.backtest import (
    FORECAST,
    KEEP_FORECASTS,
    QUESTION,
    Forecast,
    ForecastTerms,
    QuestionResult,
    QuestionTerms,
    forecast_seat,
)
from autodecision.schemas.backtest import FIRST_ROUND, Attempt, Attempts
from autodecision.schemas.models import Spend
from autodecision.schemas.steps import StepCall, StepResult, place_of
from autodecision.workflows.engine.concurrency import together
from autodecision.workflows.engine.dispatch import dispatch, run_local
from autodecision.workflows.engine.endings import NoReply, StepFailed

_MOST_SAMPLES = 40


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
        """Each call that is still to be made gets an equal part of what is left."""
        results = await self._stored(asks)
        unmade = [seat for seat in asks if seat not in results or results[seat].needs]
        paid = {seat: results[seat].spent if seat in results else Spend() for seat in unmade}
        before, shortfalls = self._spent, []
        part = (self._call.allowance - before).times(1 / max(len(unmade), 1))
        made = await together(*(self._ask(seat, asks[seat], paid[seat] + part) for seat in unmade))
        for seat, result in zip(unmade, made, strict=True):
            results[seat] = result
            self._spent += result.spent - paid[seat]
            if result.needs:
                shortfalls.append(result.needs - paid[seat])
        if shortfalls:
            most = Spend(
                usd=max(each.usd for each in shortfalls),
                unpriced_tokens=max(each.unpriced_tokens for each in shortfalls),
            )
            raise _Short(before + most.times(len(unmade) * 1.001))
        values = (results[seat].value for seat in asks)
        return Attempt(
            probabilities=[
                Forecast.model_validate(each).probability if each else None for each in values
            ],
            # A call that was lost on the way says nothing of what a forecaster costs.
            cost=sum((each.spent - each.written_off for each in results.values()), Spend()),
        )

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
