"""The steps that every run has: recording its state, reading signals, starting child runs."""

from typing import Any

from pydantic import Field

from autodecision.schemas.base import Record, Strict
from autodecision.schemas.deletion import DELETED_MEMBER
from autodecision.schemas.gates import Gate
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import MEMBER_CONFIG, STATE, Outcome, ResumeState, Status
from autodecision.schemas.steps import WHOLE_LEDGER, Nothing, Step

SIGNALS = "signals"
_MEMBER_FILES = (MEMBER_CONFIG, DELETED_MEMBER)


class SignalKey(Strict):
    """Names `signals/KEY.json`. Only who may write to the store can make that file."""

    key: str = Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")


class SignalQuery(Record):
    key: str | None
    """None asks for all the run's signals."""


class StoredSignals(Record):
    run: str
    messages: dict[str, dict[str, Any]]
    """The messages by key, in the order in which they were stored."""


class StateChange(Record):
    status: Status
    spent: Spend
    course: ResumeState
    gate: Gate | None = None
    outcome: Outcome | None = None
    error: str | None = None


class ChildStart(Record):
    """How to start a run as a child workflow."""

    name: str
    protocol: str
    start: dict[str, Any]


class Grant(Record):
    allowance: Spend


class MemberOpening(Record):
    child: ChildStart | None
    """It is None for a member that needs no starting."""


class MemberEnd(Record):
    name: str
    status: Status
    spent: Spend
    """What it has spent of this parent's budget."""
    needs: Spend | None = None
    """The allowance with which it could go on, if it stopped for lack of one."""
    error: str | None = None
    no_service: bool = False
    """It failed for a reason that would fail the other members too."""


class CallKeys(Record):
    keys: list[str]


class CallCosts(Record):
    by_key: dict[str, Spend]


RECORD_STATE = Step(
    "record-state",
    "record",
    StateChange,
    Nothing,
    reads=(*WHOLE_LEDGER, *_MEMBER_FILES, "{result}.json"),
    writes=(STATE,),
    local=True,
)
"""Stores where the run stands. At the end it enters the protocol's result in the journal."""
ANNOUNCE = Step("announce", "record", Nothing, Nothing, reads=(STATE,), local=True)
"""Tells the worker's webhook of the state that was just recorded."""
READ_SIGNALS = Step(
    "read-signals",
    "record",
    SignalQuery,
    StoredSignals,
    reads=(SIGNALS + "/{key}.json",),
    local=True,
)
READ_COSTS = Step("read-costs", "record", CallKeys, CallCosts, reads=WHOLE_LEDGER, local=True)
"""Tells a child workflow what its calls have cost before it was started again."""
MEMBER = Step("member", "run", Nothing, MemberEnd, child=True)
OPEN_MEMBER = Step("open-member", "run", Grant, MemberOpening, reads=_MEMBER_FILES, local=True)
"""Copies the member's prepared files to a folder of its own, or readies that for a new start."""
CLOSE_MEMBER = Step("close-member", "run", Nothing, MemberEnd, reads=_MEMBER_FILES, local=True)
