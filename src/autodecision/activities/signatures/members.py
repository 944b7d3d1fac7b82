from typing import Any

from autodecision.schemas.base import Record
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import Status
from autodecision.schemas.steps import Nothing, Step

SHARE_SPENT = "Its share of the budget is spent."


class ChildStart(Record):
    """How to start a run as a child workflow."""

    name: str
    protocol: str
    start: dict[str, Any]


class Grant(Record):
    allowance: Spend


class MemberOpening(Record):
    child: ChildStart | None
    """None for a member that needs no starting."""


class MemberEnd(Record):
    name: str
    status: Status
    spent: Spend
    """From this parent's budget."""
    error: str | None = None
    no_service: bool = False
    """It failed for a reason that would fail the other members too."""


MEMBER = Step("member", "run", Nothing, MemberEnd, child=True)
OPEN_MEMBER = Step("open-member", "run", Grant, MemberOpening, local=True)
CLOSE_MEMBER = Step("close-member", "run", Nothing, MemberEnd, local=True)
