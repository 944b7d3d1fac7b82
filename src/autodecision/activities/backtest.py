"""The steps of a backtest: forecasting its questions, and scoring the forecasts."""

import asyncio
from dataclasses import replace

from autodecision.activities.runtime import StepContext, implements
from autodecision.analysis.backtest import backtest_report, changed_since
from autodecision.analysis.backtest_questions import forecasting_models, without_addresses
from autodecision.analysis.council.summary import range_of_votes
from autodecision.analysis.text.tokens import count_tokens
from autodecision.calls.stored import stored_reply
from autodecision.prompts.compose import compose, prompts_hash
from autodecision.reports.backtest import backtest_layout, headlines
from autodecision.reports.html import to_html
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.backtest import (
    ANSWER_KEY,
    ATTEMPTS,
    BACKTEST_REPORT,
    COUNT_QUESTIONS,
    FORECAST,
    KEEP_FORECASTS,
    POSED,
    REUSE,
    SCORE,
    BacktestTerms,
    Forecast,
    ForecastReply,
    ForecastTerms,
    Posed,
    QuestionResult,
    Scoring,
    SeatForecastReply,
    VotingForecastReply,
    Workload,
    forecast_seat,
)
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import STATE, Outcome
from autodecision.schemas.steps import Nothing, place_of
from autodecision.store.ledger import paid_by_member
from autodecision.store.runs import RunFolder, member_config

_TWO_PROCEDURES = (
    "This backtest began under other prompts than it ended with, so its forecasts may come from"
    " two procedures."
)


@implements(FORECAST)
async def forecast(step: StepContext, terms: ForecastTerms) -> Forecast:
    posed, config = await step.folder.load(POSED.at(number=terms.number)), step.config
    seated = {persona.id: (position, persona) for position, persona in enumerate(config.personas)}
    position, persona = seated.get(terms.persona or "", (0, None))
    model = config.casting.seat(persona.id, position) if persona else config.casting.models[0]
    first = await _first_round(step, terms.number) if terms.second_round else {}
    voting = terms.second_round and model.profile.reads_detail
    prompt = compose(
        "backtest/forecast",
        model=model,
        seats=len(seated) if persona else 0,
        posed=posed,
        background=_cut_to(posed.material, model.profile.background_tokens),
        analysis=await _analysis(step, posed) if persona else "",
        persona=persona,
        voting=voting,
        summary=_summary([each.probability / 100 for each in first.values()]),
        earlier=first.get(persona.id) if persona and voting else None,
    )
    schema = VotingForecastReply if voting else SeatForecastReply if persona else ForecastReply
    # No look-ups are offered, since a search would find what happened.
    reply = await step.models.ask(
        model, replace(prompt, today=posed.asked), schema, max_tokens=3000
    )
    return Forecast(probability=reply.probability / 100)


@implements(KEEP_FORECASTS)
async def keep_forecasts(step: StepContext, result: QuestionResult) -> Nothing:
    await step.folder.save(ATTEMPTS.at(number=result.number), result.attempts)
    return Nothing()


async def _first_round(step: StepContext, number: int) -> dict[str, ForecastReply]:
    replies = {}
    for persona in step.config.personas:
        seat = forecast_seat(ForecastTerms(number=number, persona=persona.id))
        call = place_of(FORECAST.name, key=seat)
        if reply := await stored_reply(step.folder, call, ForecastReply):
            replies[persona.id] = reply
    return replies


def _summary(votes: list[float]) -> str:
    if not votes:
        return ""
    # As in a run, votes that agree are not told, since their range would be the median.
    low, high = min(votes), max(votes)
    return range_of_votes("the chance of yes", low, high) if low < high else "Nothing is disputed."


async def _analysis(step: StepContext, posed: Posed) -> str:
    if posed.decision is None:
        return ""
    member = await member_config(step.folder, posed.decision)
    state = await RunFolder(step.folder.store, member.name).load(STATE)
    return without_addresses("\n".join(state.summary))


def _cut_to(material: str, tokens: int) -> str:
    length = count_tokens(material)
    if length <= tokens:
        return material
    return f"{material[: len(material) * tokens // length]}… (the rest is left out for length)"


@implements(COUNT_QUESTIONS)
async def count_questions(step: StepContext, _: Nothing) -> Workload:
    key = await step.folder.load(ANSWER_KEY)
    if reuse := await step.folder.find(REUSE):
        return Workload(questions=len(key.rows), decisions=reuse.decisions, reused=[*reuse.taken])
    return Workload(questions=len(key.rows), decisions=key.decisions)


@implements(SCORE)
async def score(step: StepContext, scoring: Scoring) -> Outcome:
    folder, terms = step.folder, BacktestTerms.model_validate(step.config.terms)
    key = await folder.load(ANSWER_KEY)
    attempts = [await folder.find(ATTEMPTS.at(number=n + 1)) for n in range(len(key.rows))]
    forecasting = forecasting_models(
        terms.selection,
        step.config.casting,
        step.config.personas,
        has_decisions=bool(key.decisions),
    )
    models = [model.id for model in forecasting]
    decisions_cost = sum((await paid_by_member(folder)).values(), Spend())
    taken = reuse.taken if (reuse := await folder.find(REUSE)) else {}
    if models and step.config.prompts_hash != prompts_hash():
        key = key.model_copy(update={"cautions": [*key.cautions, _TWO_PROCEDURES]})
    report = await asyncio.to_thread(
        backtest_report,
        terms.selection,
        models,
        key,
        attempts,
        decisions_cost,
        scoring.unreached,
        taken,
    )
    if terms.previous:
        previous = await RunFolder(folder.store, terms.previous).find(BACKTEST_REPORT)
        report = changed_since(report, terms.previous, previous) if previous else report
    await folder.save(BACKTEST_REPORT, report)
    page_layout = backtest_layout(report)
    await folder.write("BACKTEST.md", to_markdown(page_layout.outline))
    await folder.write("BACKTEST.html", to_html(page_layout))
    charts = f"Charts: BACKTEST.html, or: autodecision open {folder.name}"
    return Outcome(document="BACKTEST.md", summary=[*headlines(report), charts])
