"""Opens the answer key, scores the forecasts and writes the report."""

import asyncio

from autodecision.activities.runtime import StepContext, implements
from autodecision.activities.signatures.backtest import COUNT_QUESTIONS, SCORE, Scoring, Workload
from autodecision.analysis.backtest.results import backtest_report, changed_since
from autodecision.analysis.backtest.selection import forecasting_models
from autodecision.reports.backtest import backtest_edition, headlines
from autodecision.reports.html import to_html
from autodecision.reports.markdown import to_markdown
from autodecision.schemas.backtest import ANSWER_KEY, ATTEMPTS, BACKTEST_REPORT, BacktestTerms
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing
from autodecision.store.ledger import paid_by_member
from autodecision.store.runs import RunFolder


@implements(COUNT_QUESTIONS)
async def count_questions(step: StepContext, _: Nothing) -> Workload:
    key = await step.folder.load(ANSWER_KEY)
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
    report = await asyncio.to_thread(
        backtest_report, terms.selection, models, key, attempts, decisions_cost, scoring.unreached
    )
    if terms.previous:
        previous = await RunFolder(folder.store, terms.previous).find(BACKTEST_REPORT)
        report = changed_since(report, terms.previous, previous) if previous else report
    await folder.save(BACKTEST_REPORT, report)
    edition = backtest_edition(report)
    await folder.write("BACKTEST.md", to_markdown(edition.outline))
    await folder.write("BACKTEST.html", to_html(edition))
    charts = f"Charts: BACKTEST.html, or: autodecision open {folder.name}"
    return Outcome(document="BACKTEST.md", summary=[*headlines(report), charts])
