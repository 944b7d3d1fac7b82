"""Writes a backtest's report."""

from autodecision.analysis.text.names import one_line
from autodecision.reports.charts.scores import difference_charts, score_charts
from autodecision.reports.layout import PageLayout
from autodecision.reports.outline import Block, Bullets, Grid, Notice, Outline, Prose, Section
from autodecision.schemas.backtest import ASKED_TOO_EARLY, BacktestReport, ForecasterScore, LeftOut
from autodecision.schemas.scores import Difference, Interval

_NAMED_IN_A_LINE, _NAMED_IN_THE_PAGE = 3, 20


def backtest_outline(report: BacktestReport) -> Outline:
    models = f" Models: {', '.join(report.models)}." if report.models else ""
    questions = "1 question" if report.questions == 1 else f"{report.questions:,} questions"
    blocks: list[Block] = [
        *map(Prose, filter(None, [report.verdict])),
        Prose(f"{questions} from {report.source}.{models}"),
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
    if report.measured:
        blocks.append(Section("What This Measures", [Prose(each) for each in report.measured]))
    if report.reused:
        blocks.append(Section("Reused Forecasts", [Bullets(_reused(report))]))
    if lines := _left_out(report, _NAMED_IN_THE_PAGE):
        blocks.append(Section("Left Out", [Bullets(lines)]))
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
    left_out = _left_out(report, _NAMED_IN_A_LINE)
    details = [*scores, *differences, *_changes(report), *_reused(report), *left_out]
    return [report.verdict, *details, *report.cautions]


def left_out_line(left_out: LeftOut, most: int = _NAMED_IN_A_LINE) -> str:
    names = "; ".join(one_line(name, 100) for name in left_out.names[:most])
    more = f"; and {rest:,} more" if (rest := len(left_out.names) - most) > 0 else ""
    flag = f" To take them in: {left_out.flag}" if left_out.flag else ""
    return f"Left out, {left_out.what}: {len(left_out.names):,} ({names}{more}).{flag}"


def _left_out(report: BacktestReport, most: int) -> list[str]:
    counted = (
        f"Left out, {reason}: {count:,}"
        for reason, count in report.skipped.items()
        if reason != ASKED_TOO_EARLY  # `left_out` names these.
    )
    return [*(left_out_line(each, most) for each in report.left_out), *counted]


def _reused(report: BacktestReport) -> list[str]:
    return [
        f"Reused the forecasts for {each.questions:,} of {report.questions:,} questions from"
        f" {each.run}, which paid {each.cost} for them."
        for each in report.reused
    ]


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
    cost += f", and ${score.reused_usd:,.2f} reused" if score.reused_usd else ""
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
