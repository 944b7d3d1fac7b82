"""What passes between a workflow and its activities, and what the ledger keeps of each call."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.contract import Effort
from autodecision.schemas.models import ModelReply, Spend

TakesT = TypeVar("TakesT", bound=Record)
GivesT = TypeVar("GivesT", bound=Record)


class Nothing(Record):
    """The argument or result of a step that needs none."""


@dataclass(frozen=True)
class Step(Generic[TakesT, GivesT]):
    """An activity's signature: its argument, its result, and the files of the run that it uses.

    `takes` and `gives` enter the history, so they hold no document. Documents pass from step to
    step through the run's folder, as `reads` and `writes` say. Every step may also read the run's
    configuration and its own replies. In the tests, the folder refuses a step any other record or
    text. What lies outside the folder, such as the journal and other runs, is not listed.
    """

    name: str
    phase: str
    takes: type[TakesT]
    gives: type[GivesT]
    reads: tuple[File[Any] | str, ...] = ()
    """Records, the paths of texts, and `replies_of` other steps. A `{field}` matches any value."""
    writes: tuple[File[Any], ...] = ()
    """The records that it stores. Pages for people are not listed."""
    local: bool = False
    """It runs as a local activity, so it must be quick, and calls no model."""
    child: bool = False
    """It runs as the child workflow of this name, from a `StepCall` to a `StepResult`."""
    one_call: bool = False
    """It makes one call, with no sample, so a later try need not list the ledger to find others."""


def place_of(step: str, iteration: int = 0, key: str = "") -> str:
    """Returns the name that tells one step of a run from all others. The ledger is keyed by it."""
    return "-".join(str(part) for part in (step, iteration, key) if part)


class StepCall(Record):
    """What a workflow sends to run a step."""

    run: str
    iteration: int = 0
    key: str = ""
    """Tells steps of one kind apart: a council's seat, a batch's row, a search's number."""
    round: int = 1
    """1, plus one for each `retry` of the run."""
    effort: Effort = "balanced"
    allowance: Spend = Spend()
    """All that this step may spend, counting what its earlier tries did."""
    paid: Spend | None = None
    """What the step is known to have paid already, such as before a `retry`."""
    skip_optional: bool = False
    """The budget has no room for calls that the step can do without."""
    payer: str = ""
    """The place that the ledger charges, where a child workflow spends its parent's allowance."""
    argument: dict[str, Any] = {}


class StepResult(Record):
    """A step's value, or else its shortfall. Activities and child workflows both return it."""

    value: dict[str, Any] | None = None
    spent: Spend = Spend()
    written_off: Spend = Spend()
    """The part of `spent` that is for calls without a reply."""
    needs: Spend | None = None
    """The whole allowance with which the step could make its next call."""
    optional: bool = False
    """The step can finish without the call that it `needs` more for."""


class LedgerEntry(Stored):
    """One request to a model service, with its raw reply or its error."""

    step: str
    call: str
    """The step's place, and the sample where the step makes several calls."""
    attempt: int
    round: int
    model: str
    started: datetime
    seconds: float
    max_tokens: int
    cost: Spend = Spend()
    mends: bool = False
    """The request asked to improve a reply that was already usable."""
    reply: ModelReply | None = None
    fitted: str | None = None
    """The name of the schema that the reply fitted when it was stored, or "" if none.

    Format 1 did not record it.
    """
    error: str | None = None
    failure: Literal["refused", "unavailable", "broken", "unanswered"] | None = None
    """The kind of error, which format 1 did not record.

    The service `refused` the call for good, or was `unavailable` for a time. A reply that was
    `broken` off or timed out, and a call left `unanswered` by a kill or a cancel, cost their
    worst case.
    """


class SentCall(Stored):
    """The mark of a call that is about to be sent. It is removed once the outcome is stored."""

    worker: str
    id: str
    entry: LedgerEntry
    """What the ledger gets if the worker is never heard of again."""


class Endpoint(Stored):
    """Where a run's calls to one provider go, without credentials."""

    url: str


class StepNote(Stored):
    """Something that went wrong in a step and did not stop it."""

    at: datetime
    step: str
    message: str


class LogLine(Record):
    at: datetime
    level: Literal["info", "warning", "error"] = "info"
    step: str
    message: str


LEDGER_ENTRY = File("calls/{call}.{attempt}.json", LedgerEntry)
SENT_CALL = File("sent/{call}.{attempt}.json", SentCall)
ENDPOINT = File("endpoints/{provider}.json", Endpoint)
STEP_NOTE = File("notes/{step}.{digest}.json", StepNote)
WHOLE_LEDGER = (LEDGER_ENTRY, SENT_CALL)


def replies_of(step: str) -> File[LedgerEntry]:
    """Returns the ledger's entries of the step with this name, for `Step.reads`."""
    return LEDGER_ENTRY.at(call=f"{step}{{place}}", attempt="{attempt}")
