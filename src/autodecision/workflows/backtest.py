"""A backtest: each question is a child workflow, and a few run at a time under one budget."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from temporalio import workflow

from autodecision.analysis.council.pooling import has_quorum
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
from autodecision.workflows.engine.children import run_on_allowance
from autodecision.workflows.engine.concurrency import gather_all, gather_limited
from autodecision.workflows.engine.errors import CutShort, StepFailed
from autodecision.workflows.engine.run import RunWorkflow, continue_as_new
from autodecision.workflows.engine.steps import Steps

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
        reused = set(work.reused)
        if first == 1 and (count := work.questions - len(reused)):
            each = sum(terms.selection.calls_per_question(len(terms.seats)).values())
            await self.confirm("forecast", f"Forecast {count} questions", count * each)
            decisions = (partial(self._decide, key, terms) for key in work.decisions)
            await gather_limited(decisions, terms.at_once)
        to_ask = [number for number in range(first, work.questions + 1) if number not in reused]
        numbers = to_ask[:QUESTIONS_PER_HISTORY]
        await gather_limited((partial(self._forecast, n, terms) for n in numbers), terms.at_once)
        if later := to_ask[QUESTIONS_PER_HISTORY:]:
            ahead = (place_of(QUESTION.name, key=str(number)) for number in later)
            continue_as_new(self, terms.model_copy(update={"first_question": later[0]}), ahead)

    async def _decide(self, key: str, terms: BacktestTerms) -> None:
        self._raise_if_wrapping_up()
        share = 1 / terms.at_once
        end = await self.steps.run(MEMBER, Nothing(), key=key, title="past decision", share=share)
        if end.status != "done":
            raise StepFailed(f"{end.name} is {end.status}. {end.error or ''}")

    async def _forecast(self, number: int, terms: BacktestTerms) -> None:
        self._raise_if_wrapping_up()
        question = QuestionTerms(
            number=number,
            forecasters=terms.selection.forecasters,
            seats=terms.seats,
            retry_seconds=self.start.policy.retry_seconds,
        )
        title, share = f"question {number}", 1 / terms.at_once
        await self.steps.run(QUESTION, question, key=str(number), title=title, share=share)

    def _raise_if_wrapping_up(self) -> None:
        if self.contract.wrap_up:
            raise CutShort("A person asked to wrap up.")


@workflow.defn(name=QUESTION.name)
class QuestionWorkflow:
    """Has each forecaster answer one question, on the allowance that the backtest grants."""

    @workflow.run
    async def run(self, call: StepCall) -> StepResult:
        self._terms = terms = QuestionTerms.model_validate(call.argument)
        possible = [
            *self._council_asks(second_round=False),
            *self._council_asks(second_round=True),
            *self._plain_asks("single", range(1)),
            *self._plain_asks("sample", range(max(_MOST_SAMPLES, 2 * len(terms.seats)))),
        ]
        places = [place_of(FORECAST.name, key=key) for key in possible]
        return await run_on_allowance(
            call, self._outline, places=places, retry_seconds=terms.retry_seconds
        )

    async def _outline(self, steps: Steps) -> Nothing:
        self._steps, terms = steps, self._terms
        made: dict[str, Attempt] = {}
        if "council" in terms.forecasters:
            made[FIRST_ROUND] = first = await self._ask(self._council_asks(second_round=False))
            made["council"] = first  # As in a run, a council without a quorum goes no further.
            if has_quorum(sum(p is not None for p in first.probabilities), len(terms.seats)):
                second = await self._ask(self._council_asks(second_round=True))
                made["council"] = second.model_copy(update={"cost": first.cost + second.cost})
        if "single" in terms.forecasters:
            made["single"] = await self._ask(self._plain_asks("single", range(1)))
        if "samples" in terms.forecasters:
            made["samples"] = await self._samples(made.get("council"))
        result = QuestionResult(number=terms.number, attempts=Attempts(by_forecaster=made))
        return await steps.run(KEEP_FORECASTS, result, key=str(terms.number))

    async def _samples(self, council: Attempt | None) -> Attempt:
        """Makes as many calls as the council's cost buys, or as it made if calls are free."""
        first = await self._ask(self._plain_asks("sample", range(1)))
        count = 2 * len(self._terms.seats)
        if council and first.cost.usd and council.cost.usd:
            count = min(round(council.cost.usd / first.cost.usd), _MOST_SAMPLES)
        rest = await self._ask(self._plain_asks("sample", range(1, count)))
        return Attempt(
            probabilities=first.probabilities + rest.probabilities, cost=first.cost + rest.cost
        )

    async def _ask(self, asks: Mapping[str, ForecastTerms]) -> Attempt:
        """Runs the forecasts side by side, as far as the allowance holds them."""
        forecasts = await gather_all(
            *(
                self._steps.optional(
                    FORECAST,
                    ask,
                    key=key,
                    title=self._terms.seats.get(ask.persona or "", "one call"),
                    share=1 / len(asks),
                )
                for key, ask in asks.items()
            )
        )
        # A call that was lost on the way says nothing of what a forecaster costs.
        costs = (self._steps.reply_costs[place_of(FORECAST.name, key=key)] for key in asks)
        return Attempt(
            probabilities=[each.probability if each else None for each in forecasts],
            cost=sum(costs, Spend()),
        )

    def _council_asks(self, *, second_round: bool) -> dict[str, ForecastTerms]:
        asks = (
            ForecastTerms(number=self._terms.number, persona=persona, second_round=second_round)
            for persona in self._terms.seats
        )
        return {forecast_seat(each): each for each in asks}

    def _plain_asks(self, kind: str, samples: range) -> dict[str, ForecastTerms]:
        ask = ForecastTerms(number=self._terms.number)
        return {f"{ask.number}-{kind}-{n + 1}": ask for n in samples}
