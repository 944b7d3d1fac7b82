from autodecision.schemas.base import Record
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing, Step


class BatchTally(Record):
    outcome: Outcome
    shortfall: str | None
    """Unless every run is done: how many are not, and why the first is not."""


AWAIT_SERVICES = Step("await-services", "run", Nothing, Nothing)
TALLY_BATCH = Step("tally-batch", "run", Nothing, BatchTally, local=True)
