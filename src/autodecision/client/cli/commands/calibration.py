"""`calibration`."""

from pathlib import Path
from typing import TYPE_CHECKING

from autodecision.client.cli.flags import Json
from autodecision.client.cli.output import print_json, print_table, say, tell

if TYPE_CHECKING:
    from autodecision.schemas.journal import Calibration
    from autodecision.schemas.scores import ReliabilityBin

_WIDTH = 50


async def calibration(*, html: Path | None = None, force: bool = False, json: Json = False) -> None:
    """Score the settled forecasts: overall, by persona and by model.

    Example: `autodecision calibration --html calibration.html`

    Parameters
    ----------
    html
        Also write the report to this file, as a page with charts.
    force
        Replace that file even if it is not an unedited page of this command.
    """
    from autodecision.client.api import Client

    client = Client(notify=tell)
    report = await client.calibration()
    if html:
        await client.save_calibration_page(report, html, force=force)
    if json:
        print_json(report)
        return
    say(f"Forecasts: {report.overall.n:,} settled, {report.open:,} open, {report.void:,} void.")
    if report.caution:
        say(report.caution)
    if report.overall.n:
        _print_scores(report)
        _print_chart(report.overall.reliability)
    else:
        tell("To see what can be settled: autodecision due")


def _print_scores(report: "Calibration") -> None:
    scores = {
        "overall": report.overall,
        **{f"persona {name}": each for name, each in report.personas.items()},
        **{f"model {name}": each for name, each in report.models.items()},
    }
    rows = (
        [name, s.n, f"{s.brier:.4f}", s.brier_interval or "too few decisions", f"{s.log_loss:.4f}"]
        for name, s in scores.items()
    )
    say()
    print_table(["", "Scored", "Brier", "95% interval", "Log loss"], rows)
    say("Lower is better. Always saying 50% scores a Brier of 0.25.")


def _print_chart(bins: list["ReliabilityBin"]) -> None:
    say(f"\nSaid {'0%':<{_WIDTH // 2}}50%{'100%':>{_WIDTH // 2}} Came true")
    for each in bins:
        say(f"{each.forecast:4.0%} [{_bar(each)}] {each.observed:.0%} of {each.n}")
    say("     | said   o came true   * both   - 95% interval")


def _bar(forecasts: "ReliabilityBin") -> str:
    shares = (
        forecasts.interval.low,
        forecasts.interval.high,
        forecasts.forecast,
        forecasts.observed,
    )
    low, high, forecast, observed = (round(share * _WIDTH) for share in shares)
    marks = ["-" if low <= at <= high else " " for at in range(_WIDTH + 1)]
    marks[forecast] = "|"
    marks[observed] = "*" if observed == forecast else "o"
    return "".join(marks)
