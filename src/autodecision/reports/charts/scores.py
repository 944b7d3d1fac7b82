"""The charts of scored forecasts."""

from collections.abc import Mapping, Sequence

from autodecision.reports.charts.kinds import Chart, RangeChart, RangeRow, ReliabilityChart
from autodecision.schemas.scores import Difference, Interval, Score

_COIN_TOSS = 0.25
_HOW_TO_READ = (
    "Good forecasts lie on the diagonal. A larger dot holds more forecasts;"
    " its line is a 95% interval."
)


def score_charts(scores: Mapping[str, Score]) -> list[Chart]:
    """Charts the Brier scores side by side, then each forecaster's reliability."""
    rows = [
        RangeRow(name, f"{each.brier:.4f}, n {each.n:,}", _span(each.brier_interval), each.brier)
        for name, each in scores.items()
        if each.brier is not None
    ]
    caption = "With 95% intervals. Lower is better; the dark line is always saying 50%."
    charts: list[Chart] = (
        [RangeChart("Brier scores", caption, rows, "", _COIN_TOSS)] if rows else []
    )
    return charts + [
        ReliabilityChart(f"Reliability: {name}", _HOW_TO_READ, each.reliability)
        for name, each in scores.items()
        if each.reliability
    ]


def difference_charts(differences: Sequence[Difference]) -> list[Chart]:
    rows = [
        RangeRow(
            f"{each.first} less {each.second}",
            f"{each.brier:+.4f}, {each.verdict}",
            _span(each.interval),
            each.brier,
        )
        for each in differences
    ]
    caption = (
        "Left of zero, the first is better. An interval that crosses zero shows no difference."
    )
    return [RangeChart("Differences in Brier score", caption, rows, "", 0)] if rows else []


def _span(interval: Interval | None) -> tuple[float, float] | None:
    return (interval.low, interval.high) if interval else None
