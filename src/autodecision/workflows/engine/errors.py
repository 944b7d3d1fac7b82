"""The exceptions that end a protocol's workflow early."""

from autodecision.schemas.models import Spend


class StepFailed(Exception):
    """A step failed for good, and with it the run."""

    def __init__(self, message: str, spent: Spend | None = None) -> None:
        super().__init__(message)
        self.spent = spent
        """What the step had paid by then, where that is known."""


class NoReply(StepFailed):
    """One model gave nothing usable. A council can go on without it."""


class NoService(StepFailed):
    """A model service refuses the account or stays down, so other runs would fail the same way."""


class Stopped(Exception):
    """A person chose "stop" at a gate. The run counts as cancelled, and `retry` asks again."""


class CutShort(Stopped):
    """No more is to be spent, and a person asked for the best result so far."""


class OutOfAllowance(Stopped):
    """A child workflow has used up its allowance. Its parent grants more and starts it again."""

    def __init__(self, needs: Spend) -> None:
        super().__init__("Its share of the budget is spent.")
        self.needs = needs
        """The allowance that it needs in all to make its next call."""


class NotHeeded(Exception):
    """A run cannot take a steer's fact or direction. The message says why."""
