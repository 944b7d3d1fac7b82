"""What a run seeks, asks and is told after an iteration, and what a steer tells it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.decision_model import ModelInput
from autodecision.schemas.gates import Decider, Question
from autodecision.schemas.opening import Queries
from autodecision.schemas.replies import Paragraph, Reply, Sentence, one_of

OpenKind = Literal["direction", "feasibility", "value", "split", "blind-spot", "attack", "unknown"]
SearchOutcome = Literal["found", "only-asker", "not-found", "repeat"]


class OpenItem(Record):
    """Something that is worth finding out."""

    kind: OpenKind
    text: str
    input: str = ""
    """The decision model's input that it is."""
    base: float | None = None
    """That input's middle value at the time."""
    hangs_on: str = ""

    @property
    def key(self) -> str:
        """Tells whether a later iteration has the same item."""
        return self.input or self.text


class Agenda(Stored):
    items: list[OpenItem]


class FindingReply(Reply):
    item: Annotated[str, one_of("item")]
    finding: Paragraph = Field(description="What the sources show, with keys and tags")
    question: Sentence = Field(description="For the asker, if they would know. Else empty")
    inputs: list[Annotated[str, one_of("input")]] = Field(
        description="The estimated inputs on which the finding is new evidence"
    )
    outcome: SearchOutcome


class FindOutReply(Reply):
    findings: list[FindingReply]


class Finding(Record):
    item: OpenItem
    outcome: SearchOutcome = "not-found"
    text: str = ""
    sources: list[str] = []
    question: str = ""
    inputs: list[str] = []
    """Those that the seats estimate again because of it."""


class Sought(Stored):
    findings: list[Finding]
    held: list[str] = []
    """Web queries that wait for a person's approval."""


class AskedQuestion(Record):
    item: OpenItem
    question: Question


class Asking(Stored):
    """What the gate puts to a person. With nothing in it, no gate opens."""

    questions: list[AskedQuestion] = []
    queries: list[str] = []


class Told(Record):
    question: str
    """Its id."""
    text: str
    tag: str
    value: ModelInput | None = None
    """What the answer sets the input to. None for words."""


class Answered(Stored):
    decider: Decider
    told: list[Told] = []
    """Questions that are not among these were answered with "I don't know", or skipped."""
    sent: list[str] = []
    """The queries that a person approved."""


class Round(Record):
    """The finding out that followed one iteration. A run that ends there only asks."""

    iteration: int
    sought: Sought | None = None
    asking: Asking | None = None
    answered: Answered | None = None

    @property
    def findings(self) -> list[Finding]:
        return self.sought.findings if self.sought else []

    @property
    def questions(self) -> list[AskedQuestion]:
        return self.asking.questions if self.asking else []

    @property
    def told(self) -> dict[str, Told]:
        return {each.question: each for each in self.answered.told} if self.answered else {}

    @property
    def to_estimate(self) -> list[str]:
        """The inputs on which there is new evidence, and for which nobody gave a value."""
        names = [name for each in self.findings for name in each.inputs]
        names += [e.item.input for e in self.questions if e.question.id in self.told]
        given = {name for name, each in self.told.items() if each.value}
        return [name for name in dict.fromkeys(names) if name and name not in given]


class Telling(Stored):
    """The fact and the direction of one steer."""

    fact: str = ""
    direction: str = ""
    by_agent: bool = False
    at: datetime


AGENDA = File("iteration-{iteration}/open.json", Agenda)
SOUGHT = File("iteration-{iteration}/sought.json", Sought)
ASKING = File("iteration-{iteration}/questions.json", Asking)
ANSWERED = File("iteration-{iteration}/answers.json", Answered)
ROUND_FILES = (SOUGHT, ASKING, ANSWERED)
HELD_BY_SEAT = File("iteration-{iteration}/held/{persona}.json", Queries)
TELLING = File("steers/{key}.json", Telling)
