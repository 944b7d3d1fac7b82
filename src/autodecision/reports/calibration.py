"""Writes the report on how good the journal's forecasts were."""

from collections.abc import Mapping

from autodecision.reports.charts.scores import score_charts
from autodecision.reports.layout import PageLayout
from autodecision.reports.outline import Block, Grid, Notice, Outline, Prose, Section
from autodecision.schemas.journal import Calibration, RangeCalibration
from autodecision.schemas.scores import Score

RANGE_HEADINGS = ["80% ranges", "Held", "95% interval", "Came in under", "Came in over"]
RANGE_SCALE = "About 80% should hold. Fewer means that the ranges were too narrow or off centre."


def calibration_layout(report: Calibration) -> PageLayout:
    charted = {
        "Overall": {"pooled": report.overall} if report.overall.n else {},
        "By Persona": report.personas,
        "By Model": report.models,
    }
    charts = {heading: score_charts(scores) for heading, scores in charted.items() if scores}
    return PageLayout(calibration_outline(report), charts=charts)


def calibration_outline(report: Calibration) -> Outline:
    counts = (
        f"Forecasts: {report.overall.n:,} settled, {report.open:,} open, {report.void:,} void."
        f" Decisions with a settled forecast: {report.decisions:,}."
    )
    blocks: list[Block] = [Prose(counts), *([Notice(report.caution)] if report.caution else [])]
    blocks += map(Notice, awaiting_choice(report))
    ranges: list[Block] = []
    if report.ranges:
        caution = [Notice(report.ranges.caution)] if report.ranges.caution else []
        table = Grid(RANGE_HEADINGS, range_rows(report.ranges))
        ranges = [Section("80% Ranges", [Prose(RANGE_SCALE), *caution, table])]
    if not report.overall.n:
        return Outline("Calibration", [*blocks, *ranges])
    scale = "Lower is better. Always saying 50% scores a Brier of 0.25 and a log loss of 0.69."
    blocks.append(
        Section("Overall", [Prose(scale), _scores("Forecast", {"pooled": report.overall})])
    )
    for name, scores in (("Persona", report.personas), ("Model", report.models)):
        if scores:
            blocks.append(Section(f"By {name}", [_scores(name, scores)]))
    blocks.append(Section("Reliability", [_reliability(report.overall)]))
    return Outline("Calibration", [*blocks, *ranges])


def awaiting_choice(report: Calibration) -> list[str]:
    return [
        f"Not scored until the choice is known: {count:,} of {run}."
        f" Record it: autodecision review {run} --chose OPTION"
        for run, count in report.awaiting_choice.items()
    ]


def range_rows(ranges: RangeCalibration) -> list[list[str]]:
    groups = {
        "pooled": ranges.overall,
        **{f"persona {name}": each for name, each in ranges.personas.items()},
        **{f"model {name}": each for name, each in ranges.models.items()},
        **{f"person {name}": each for name, each in ranges.people.items()},
    }
    return [
        [
            name,
            f"{each.held:,} of {each.n:,} ({each.held / each.n:.0%})",
            f"{each.interval.low:.0%} to {each.interval.high:.0%}",
            f"{each.below:,}",
            f"{each.above:,}",
        ]
        for name, each in groups.items()
    ]


def _scores(heading: str, scores: Mapping[str, Score]) -> Grid:
    rows = [
        [
            name,
            f"{each.n:,}",
            f"{each.brier:.4f}",
            str(each.brier_interval or "too few decisions"),
            f"{each.log_loss:.4f}",
        ]
        for name, each in scores.items()
    ]
    return Grid([heading, "Scored", "Brier", "95% interval", "Log loss"], rows)


def _reliability(score: Score) -> Grid:
    rows = [
        [
            f"{each.forecast:.0%}",
            f"{each.observed:.0%}",
            f"{each.interval.low:.0%} to {each.interval.high:.0%}",
            f"{each.n:,}",
        ]
        for each in score.reliability
    ]
    return Grid(["Forecast", "Came true", "95% interval", "Scored"], rows)
