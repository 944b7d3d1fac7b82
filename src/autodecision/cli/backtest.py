"""`backtest` and `backtest score`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from autodecision.cli.flags import Json, RunFlags, command_app
from autodecision.cli.output import print_json, print_table, say, tell

backtest = command_app("backtest")


@Parameter(name="*", group="Backtest")
@dataclass(frozen=True, kw_only=True)
class BacktestFlags:
    forecasters: Annotated[list[str] | None, Parameter(name="--forecaster")] = None
    """council, single, samples, crowd or base-rate; repeatable. By default the first two."""
    limit: int | None = None
    """Take only this many questions, the same ones every time."""
    at_once: int | None = None
    """How many questions run at the same time; 4 by default."""
    keep_known: bool = False
    """Keep, and mark, questions asked before a model's training cutoff, and models with none."""
    keep_undated: bool = False
    """Show the forecasters evidence and documents that have no date."""
    show_crowd: bool = False
    """Tell the forecasters the market's price."""

    def request_fields(self) -> dict[str, Any]:
        names = [name.strip() for each in self.forecasters or [] for name in each.split(",")]
        return vars(replace(self, forecasters=names or None))


@backtest.default
async def run(
    path: str, /, *, own: BacktestFlags = BacktestFlags(), flags: RunFlags = RunFlags()
) -> int:
    """Score forecasters on questions whose answers are known.

    Example: `autodecision backtest questions.csv --forecaster council --forecaster single`

    Parameters
    ----------
    path
        A ForecastBench folder, a CSV, xlsx or JSON Lines file, or "journal".
    """
    from autodecision.cli.launch import launch
    from autodecision.schemas.backtest import Backtest

    return await launch(Backtest, flags, path=path, **own.request_fields())


@backtest.command
async def score(
    file: Path, /, *, column: list[str] | None = None, by: str | None = None, json: Json = False
) -> None:
    """Score forecasts made elsewhere, and compare ways of pooling them.

    Example: `autodecision backtest score forecasts.csv --by condition`

    Parameters
    ----------
    file
        A table with a row for each question, its outcome and the forecasts.
    column
        A column of probabilities; repeatable. By default, all with "prob" in their name.
    by
        The column that splits the rows into groups. By default "condition" or "group".
    """
    from autodecision.client.api import Client

    report = await Client().score_forecasts(file, columns=column or (), by=by)
    if json:
        print_json(report)
        return
    found = [
        (g, name, each) for g, columns in report.groups.items() for name, each in columns.items()
    ]
    rules = list(found[0][2].pools)
    rows = (
        [
            group,
            name,
            each.pools["median"].n,
            *(f"{each.pools[r].brier:.6f}" for r in rules),
            each.adopted,
        ]
        for group, name, each in found
    )
    say("Brier scores; lower is better. A rule is adopted only if it clearly beats the median.\n")
    print_table(["Group", "Column", "n", *rules, "Adopted"], rows)
    say()
    for group, differences in report.differences.items():
        for each in differences:
            say(f"{group}: {each}")
    if any(each.pools["median"].brier_interval is None for _, _, each in found):
        tell("With so few questions, these scores say little.")
    if report.failed:
        tell(f"{report.failed} empty forecasts were left out.")
