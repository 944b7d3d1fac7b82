from autodecision.schemas.base import Record
from autodecision.schemas.gates import Gate
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import Course, Outcome, Status
from autodecision.schemas.signals import SignalQuery, StoredSignals
from autodecision.schemas.steps import Nothing, Step


class StateChange(Record):
    status: Status
    spent: Spend
    course: Course
    gate: Gate | None = None
    outcome: Outcome | None = None
    error: str | None = None


RECORD_STATE = Step("record-state", "record", StateChange, Nothing, local=True)
READ_SIGNALS = Step("read-signals", "record", SignalQuery, StoredSignals, local=True)
