"""The ways in which a protocol's outline is left before its end."""

from temporalio.exceptions import ApplicationError

from autodecision.schemas.lifecycle import SHARE_SPENT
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
    """A member has used up its share of its parent's budget. The parent starts it again."""

    CAUSE = "Needs"

    def __init__(self, needs: Spend) -> None:
        super().__init__(SHARE_SPENT)
        # Only an ApplicationError carries a value out of a workflow.
        self.__cause__ = ApplicationError("The allowance that it needs", needs, type=self.CAUSE)
