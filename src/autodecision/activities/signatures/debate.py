"""The steps of a debate. A party's reply stays in the ledger, where later steps read it."""

from autodecision.schemas.base import Record
from autodecision.schemas.debate import DebateCourse, DecisionKind
from autodecision.schemas.gates import Decision
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing, Step


class Reframing(Record):
    topic: str | None = None
    suggested: bool = False
    """A model worded the topic, and may have drawn on the documents."""


class FramedDebate(Record):
    angles: dict[str, str]
    """For each party's research. They hold no word from a document."""
    reservation: str = ""
    turned_back: bool = False
    """The topic was taken for a factual question or a single option."""
    names_a_choice: bool = True
    better_topic: str = ""


class Answered(Record):
    decisions: list[Decision]


class DebateStanding(Record):
    outcome: Outcome
    courses: dict[DebateCourse, str] = {}
    """Their names, the moderator's choice first. Empty if there is no binding result."""
    kind: DecisionKind = "technical"


FRAME_DEBATE = Step("frame-debate", "frame", Reframing, FramedDebate)
ARGUE = Step("argue", "argue", Nothing, Nothing)
REBUT = Step("rebut", "rebut", Nothing, Nothing)
BIND = Step("bind", "decide", Nothing, Nothing)
WRITE_DEBATE = Step("write-debate", "decide", Answered, DebateStanding, local=True)
