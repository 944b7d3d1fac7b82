"""The questions that a run puts to a person, and their answers."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from autodecision.schemas.base import Record, Strict
from autodecision.schemas.decision_model import ModelInput, Reach
from autodecision.schemas.personas import MAX_PERSONAS, Persona

GateKind = Literal[
    "reword",
    "queries",
    "no-evidence",
    "elicit",
    "iteration",
    "find-out",
    "people",
    "budget",
    "confirm",
    "reframe",
    "tie",
    "save",
    "defer",
]
Decider = Literal["person", "agent", "contract", "tribunal", "timeout"]
Line = Annotated[str, Field(min_length=1, max_length=2000)]


class Text(Strict):
    text: str = Field(min_length=1, max_length=10_000)


class NewLimit(Strict):
    """The run's whole budget from now on. Without it, the gate's own suggestion holds."""

    max_cost: float | None = Field(default=None, gt=0)


class Corrections(Strict):
    """What a person changes at elicit."""

    facts: list[Line] = Field(default=[], max_length=50)
    corrected_facts: dict[str, Line] = Field(default={}, max_length=50)
    """The right claim, by the tag of the wrong one."""
    removed_facts: list[Line] = Field(default=[], max_length=200)
    removed_statements: list[Line] = Field(default=[], max_length=100)
    """By their labels, such as `conflict-1`, `constraint-2` and `assumption-1`."""
    constraints: list[Line] = Field(default=[], max_length=20)
    assumptions: list[Line] = Field(default=[], max_length=20)
    options: list[Line] = Field(default=[], max_length=5)
    meanings: dict[str, Line] = Field(default={}, max_length=20)
    """What a name in the question means. A change makes the run search again."""
    personas: list[Persona] = Field(default=[], max_length=MAX_PERSONAS)
    """Added, or put in the place of the persona with the same id."""
    removed_personas: list[Line] = Field(default=[], max_length=MAX_PERSONAS)
    recall: list[Line] = Field(default=[], max_length=20)
    """The labels of the similar decisions whose text is to enter the run."""


MOST_QUESTIONS = 3


class Question(Record):
    """Something that only the asker can know."""

    id: str
    """The name of the decision model's input, if it is about one."""
    text: str
    hangs_on: str
    """Where the choice turns, as code computed it."""
    input: ModelInput | None = None
    reach: Reach | None = None


class Answers(Strict):
    """What a person tells a run that is finding out."""

    answers: dict[str, Annotated[str, Field(max_length=2000)] | float | None] = {}
    """By a question's id or number. One that is left out or empty is "I don't know"."""
    queries: list[Line] = Field(default=[], max_length=5)
    """To send in the place of the held ones."""


DataShape = Literal["text", "limit", "corrections", "answers"]
DATA_SHAPES: dict[DataShape, type[Strict]] = {
    "text": Text,
    "limit": NewLimit,
    "corrections": Corrections,
    "answers": Answers,
}


class Option(Record):
    id: str
    label: str
    """The consequence, never a bare yes or no."""
    takes: DataShape | None = None
    sends: bool = False
    """It sends web queries, which only a person can choose."""


_GATE_IDS = {"id", "kind", "cheapest", "unattended", "yes_no", "reversible", "opened"}


class Gate(Record):
    id: str
    """It is the same whenever the run gets here, so that `retry` does not ask again."""
    kind: GateKind
    question: str
    options: list[Option]
    """The recommended option comes first."""
    cheapest: str
    """The option that a time-out takes."""
    unattended: str | None = None
    """The option that `ask: until-blocked` takes. With none, even such a run waits."""
    yes_no: tuple[str, str] | None = None
    """The options that yes and no stand for, where the tribunal may be asked."""
    reversible: bool = True
    detail_file: str | None = None
    """A Markdown file in the run's folder to show with the question."""
    personas: list[str] = []
    facts: list[str] = []
    statements: list[str] = []
    """The persona ids, fact tags and labels that corrections may name."""
    suggested_personas: list[Persona] = []
    similar: list[str] = []
    """The labels of the earlier decisions on offer. Their text stays in the journal."""
    questions: list[Question] = []
    suggested_usd: float | None = None
    """The limit that a budget gate offers."""
    advice: str | None = None
    """The tribunal's view, when it does not bind."""
    opened: datetime | None = None

    def without_text(self) -> "Gate":
        options = [option.model_copy(update={"label": ""}) for option in self.options]
        blank = {"question": "", "options": options}
        return Gate(**self.model_dump(include=_GATE_IDS) | blank)


class Answer(Record):
    """The `answer` signal."""

    gate_id: str
    option: str
    answer_id: str = ""
    data: dict[str, Any] | None = None
    by: str = "person"
    """A person's name, or "agent"."""


class Decision(Record):
    """The answer that a gate took."""

    gate_id: str
    kind: GateKind
    question: str
    option: str
    label: str
    data: dict[str, Any] = {}
    answer_id: str = ""
    decider: Decider
    by: str
    at: datetime

    def without_text(self) -> "Decision":
        return self.model_copy(update={"question": "", "label": "", "data": {}})
