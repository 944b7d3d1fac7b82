"""A batch: one run for each row of a file, under one budget."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.loop.requests import IterationCount
from autodecision.schemas.models import Spend
from autodecision.schemas.personas import Tilt
from autodecision.schemas.requests import Request
from autodecision.schemas.runs import Outcome, Status
from autodecision.schemas.steps import Nothing, Step

MAX_ROWS = 1000
MAX_AT_ONCE = 32
RowStatus = Status | Literal["not started", "needs a person"]
BATCH_PAGE = "BATCH.md"


class Batch(Request):
    """A row's own cells win over `quick`, `template`, `tilt` and `iterations`."""

    protocol = "batch"

    file: Path
    at_once: int = Field(default=4, ge=1, le=MAX_AT_ONCE)
    quick: bool = False
    template: str | None = None
    tilt: Tilt | None = None
    iterations: IterationCount | None = None
    wait_at_gates: bool = False
    """A row that needs a person waits in the inbox, and is not set aside."""


class BatchTerms(Record):
    runs: int
    """How many rows are still to do. Their seats are the numbers from 1 up."""
    at_once: int
    calls_each: int
    """Roughly, for the question that `ask: every-step` puts before each run."""
    first: int = 1
    """The seat at which this history begins."""


class BatchRow(Record):
    line: int
    question: str
    run: str
    skipped: bool
    """It was done before this batch began."""
    status: RowStatus = "not started"
    spent: Spend = Spend()
    """From this batch's budget."""
    result: str = ""
    """The recommendation, the error, or the question for a person."""
    lost: list[str] = []
    """The seats and steps that the run went on without."""


class BatchTable(Stored):
    rows: list[BatchRow]


BATCH_TABLE = File("batch.json", BatchTable)


class BatchTally(Record):
    outcome: Outcome
    shortfall: str | None
    """Unless every run is done: how many are not, and why the first is not."""


AWAIT_SERVICES = Step("await-services", "run", Nothing, Nothing)
TALLY_BATCH = Step(
    "tally-batch",
    "run",
    Nothing,
    BatchTally,
    reads=(BATCH_TABLE,),
    writes=(BATCH_TABLE,),
    local=True,
)
