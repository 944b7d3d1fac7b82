"""`challenge`: the case against one action."""

from autodecision.cli.flags import RunFlags
from autodecision.cli.launch import launch
from autodecision.cli.loop import Private
from autodecision.schemas.challenge import Challenge


async def challenge(
    action: str, /, *, private: Private = False, flags: RunFlags = RunFlags()
) -> int:
    """Find out how an action fails, what the early signs are, and when to stop.

    Example: autodecision challenge "Move all customers to annual billing" --context churn.csv

    Parameters
    ----------
    action
        What you mean to do.
    """
    return await launch(Challenge, flags, action=action, private=private)
