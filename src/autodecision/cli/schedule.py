"""`schedule` and its subcommands."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from autodecision.cli.backtest import BacktestFlags
from autodecision.cli.flags import Json, command_app
from autodecision.cli.output import print_json, print_table, say, tell
from autodecision.errors import BadInput

if TYPE_CHECKING:
    from autodecision.client.api import Client
    from autodecision.schemas.schedules import Schedule

Name = Annotated[str, Parameter(help="The schedule's name.")]
schedule = command_app(
    "schedule",
    help="Run backtests and the check for due forecasts on a schedule.\n\n"
    "Example: `autodecision schedule create weekly --backtest journal --every 1w`",
)


@schedule.command
async def create(
    name: Name,
    /,
    *,
    backtest: str | None = None,
    due: bool = False,
    every: str | None = None,
    cron: str | None = None,
    model: list[str] | None = None,
    local: bool = False,
    max_cost: float | None = None,
    own: BacktestFlags = BacktestFlags(),
    json: Json = False,
) -> None:
    """Create a schedule.

    Example: `autodecision schedule create mornings --due --cron "0 8 * * *"`

    Parameters
    ----------
    backtest
        Run a backtest on this path, or on "journal".
    due
        Check for forecasts that are ready to be settled.
    every
        A period, such as 12h, 1d or 2w.
    cron
        A cron expression, in UTC.
    model
        PROVIDER:NAME; repeatable.
    local
        Use a model on this machine.
    max_cost
        The limit of each scheduled run, in dollars; 5 by default.
    """
    from autodecision.cli.launch import checked
    from autodecision.schemas.backtest import Backtest

    if due == (backtest is not None):
        raise BadInput("Give either --backtest PATH or --due.")
    if due and (model or local or max_cost is not None or own != BacktestFlags()):
        raise BadInput(
            "--due calls no model, so it takes no --model, --local, --max-cost or backtest flag."
        )
    fields = {"path": backtest, "model": model, "local": local, "max_cost": max_cost}
    request = None if due else checked(Backtest, **fields, **own.request_fields())
    _print(await _client().create_schedule(name, request, every=every, cron=cron), json)


@schedule.command(name="list")
async def list_schedules(*, json: Json = False) -> None:
    """List the schedules.

    Example: `autodecision schedule list`
    """
    schedules = await _client().schedules()
    print_json(schedules) if json else _print_table(schedules)


@schedule.command
async def pause(name: Name, /, *, json: Json = False) -> None:
    """Stop a schedule from starting its work.

    Example: `autodecision schedule pause weekly`
    """
    _print(await _client().pause_schedule(name), json)


@schedule.command
async def resume(name: Name, /, *, json: Json = False) -> None:
    """Let a paused schedule start its work again.

    Example: `autodecision schedule resume weekly`
    """
    _print(await _client().resume_schedule(name), json)


@schedule.command
async def trigger(name: Name, /, *, json: Json = False) -> None:
    """Start a schedule's work now, unless the last is still running.

    Example: `autodecision schedule trigger weekly`
    """
    _print(await _client().trigger_schedule(name), json)


@schedule.command
async def delete(name: Name, /, *, json: Json = False) -> None:
    """Delete a schedule. The runs that it made stay.

    Example: `autodecision schedule delete weekly`
    """
    await _client().delete_schedule(name)
    print_json({"deleted": name}) if json else say(f"Deleted {name}.")


def _client() -> "Client":
    from autodecision.client.api import Client

    return Client(notify=tell)


def _print(one: "Schedule", as_json: bool) -> None:
    print_json(one) if as_json else _print_table([one])


def _print_table(schedules: list["Schedule"]) -> None:
    def coming(each: "Schedule") -> str:
        return f"{each.next_firing.astimezone():%Y-%m-%d %H:%M}" if each.next_firing else "paused"

    rows = [(s.name, s.kind, s.timing, s.fired, s.skipped, coming(s)) for s in schedules]
    print_table(["Name", "Kind", "Timing", "Fired", "Skipped", "Next"], rows)
