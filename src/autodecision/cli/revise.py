"""`revise`: a finished run again, with something changed."""

from typing import Annotated, Any

from cyclopts import Parameter

from autodecision.cli.flags import RunFlags, read_pins
from autodecision.cli.launch import launch
from autodecision.cli.loop import OwnModel, Tilt
from autodecision.cli.people import Deadline, Invitees, invite_for
from autodecision.schemas.revise import Revise


async def revise(
    run: str,
    change: str | None = None,
    /,
    *,
    kind: str | None = None,
    pins: Annotated[list[str] | None, Parameter(name="--set", negative=())] = None,
    decision_model: OwnModel = None,
    numbers_only: Annotated[bool, Parameter(negative=())] = False,
    late_answers: Annotated[bool, Parameter(negative=())] = False,
    tilt: Tilt = None,
    invite: Invitees = None,
    deadline: Deadline = None,
    flags: RunFlags = RunFlags(),
) -> int:
    """Start a new run from a finished one, paying only for what the change touches.

    Example: autodecision revise should-we-cut "Assume that the rival matches our price"

    Parameters
    ----------
    run
        A finished run. It stays as it is.
    change
        What is different now.
    kind
        What the change is: assumption, option or data. By default it is inferred.
    pins
        Set an input of the run's decision model, as NAME=VALUE or NAME=LOW..HIGH. Repeatable.
    numbers_only
        Only write the paper again, on the numbers of --set or --decision-model. No council sits.
    late_answers
        Take in the colleagues' answers that came too late for the run.
    """
    fields: dict[str, Any] = {"run": run, "change": change, "change_kind": kind, "tilt": tilt}
    fields |= {"decision_model": decision_model, "numbers_only": numbers_only}
    fields["late_answers"] = late_answers
    return await launch(
        Revise, flags, invite_for(invite, deadline), pins=read_pins(pins or []), **fields
    )
