"""Writes a backtest's report."""

from autodecision.reports.charts.scores import difference_charts, score_charts
from autodecision.reports.layout import PageLayout
from autodecision.reports.outline import Block, Bullets, Grid, Notice, Outline, Prose, Section
from autodecision.schemas.backtest import BacktestReport, ForecasterScore
from autodecision.schemas.scores import Difference, Interval


def backtest_outline(report: BacktestReport) -> Outline:
    models = f" Models: {', '.join(report.models)}." if report.models else ""
    blocks: list[Block] = [
        Prose(f"{report.questions:,} questions from {report.source}.{models}"),
        *map(Notice, report.cautions),
        Section("Scores", _scores(report)),
    ]
    if report.differences:
        method = "The first's Brier score less the second's, on the questions that both forecast."
        columns = ["First", "Second", "Questions", "Difference", "95% interval", "Reading"]
        grid = Grid(columns, [_difference_row(each) for each in report.differences])
        blocks.append(Section("Differences", [Prose(method), grid]))
    if report.previous:
        blocks.append(Section("Since the Last Backtest", [Bullets(_changes(report))]))
    if report.skipped:
        reasons = [f"{reason}: {count:,}" for reason, count in report.skipped.items()]
        blocks.append(Section("Left Out", [Bullets(reasons)]))
    return Outline("Backtest", blocks)


def backtest_layout(report: BacktestReport) -> PageLayout:
    charts = {
        "Scores": score_charts(report.forecasters),
        "Differences": difference_charts(report.differences),
    }
    return PageLayout(backtest_outline(report), charts)


def headlines(report: BacktestReport) -> list[str]:
    scores = (
        f"{name}: Brier {_figure(each.brier)}, log loss {_figure(each.log_loss)},"
        f" n {each.n}, failed {each.failed}"
        for name, each in report.forecasters.items()
    )
    differences = (str(each) for each in report.differences)
    skipped = (f"Left out, {reason}: {count:,}" for reason, count in report.skipped.items())
    return [*scores, *differences, *_changes(report), *skipped, *report.cautions]


def _span(interval: Interval | None) -> str:
    return str(interval or "too few questions")


def _scores(report: BacktestReport) -> list[Block]:
    columns = ["Forecaster", "Scored", "Failed", "Brier", "95% interval", "Log loss", "Cost"]
    return [
        Prose("Lower is better. Always saying 50% scores a Brier of 0.25 and a log loss of 0.69."),
        Grid(columns, [_score_row(name, each) for name, each in report.forecasters.items()]),
    ]


def _score_row(name: str, score: ForecasterScore) -> list[str]:
    cost = "unknown" if score.cost_usd is None else f"${score.cost_usd:,.2f}"
    figures = [_figure(score.brier), _span(score.brier_interval), _figure(score.log_loss)]
    return [name, f"{score.n:,}", f"{score.failed:,}", *figures, cost]


def _difference_row(each: Difference) -> list[str]:
    figures = [f"{each.n:,}", f"{each.brier:+.4f}", _span(each.interval)]
    return [each.first, each.second, *figures, each.verdict]


def _changes(report: BacktestReport) -> list[str]:
    if not report.previous:
        return []
    return [
        f"{report.previous} had {report.previous_questions:,} questions.",
        *(
            f"The Brier score of {name} changed by {each.brier_change:+.4f}."
            for name, each in report.forecasters.items()
            if each.brier_change is not None
        ),
    ]


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.4f}"
