"""People as seats: invitations, colleagues' answers, and what code makes of them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, Field

from autodecision.schemas.base import File, Record, Stored, Strict
from autodecision.schemas.decision_model import Estimate
from autodecision.schemas.model_results import MODEL_RESULT
from autodecision.schemas.steps import Step

MOST_PEOPLE = 20
MOST_DAYS = 30
LONGEST_NAME = 80
LONGEST_WORRY = 1000
USUAL_DEADLINE = "2d"
SIGNAL = "people"
"""Tells a workflow that its invitations have changed. It has no content: the store has that."""
GO_WITHOUT = "go-on"


def _on_one_line(text: str) -> str:
    if not (line := " ".join(text.split())) or not line.isprintable():
        raise ValueError("a name needs letters, and no control characters")
    return line


PersonName = Annotated[str, Field(max_length=LONGEST_NAME), AfterValidator(_on_one_line)]


class Invite(Strict):
    """Whom to ask, and until when the run waits for them."""

    people: list[PersonName] = Field(min_length=1, max_length=MOST_PEOPLE)
    deadline: str | datetime = USUAL_DEADLINE
    """A span such as `90m`, `4h` or `2d`, a date, or a time. Without a zone it is local."""


class Invitation(Stored):
    id: str
    """The hash of its link's token."""
    person: str
    by: str
    created: AwareDatetime
    deadline: AwareDatetime
    withdrawn: AwareDatetime | None = None


class InvitationLink(Record):
    person: str
    url: str


class Invited(Record):
    """New invitations. Their links are not stored, so they cannot be shown again."""

    run: str
    links: list[InvitationLink]
    deadline: datetime
    awaited: bool = True
    """False if it is too late for this run. The answers are then kept for a revision."""
    notes: list[str] = []


class GivenRange(Record):
    """A person's figures for an input. For an event, all three are its chance."""

    about: str
    unit: str
    is_event: bool = False
    estimate: Estimate


class Contribution(Stored):
    """One person's answer."""

    invitation: str
    person: str
    at: AwareDatetime
    ranges: dict[str, GivenRange] = {}
    ranking: list[str] = []
    """The options' titles, the best first. A revision may give the options other ids."""
    worry: str = ""


class Sitting(Stored):
    """The answers that a run took at one point. It is written once."""

    invited: dict[str, str] = {}
    """Names by invitation. The run does not wait for any of these again."""
    answers: list[Contribution] = []


Standing = Literal["awaited", "answered", "counted", "late", "no answer", "withdrawn"]


class ShownRange(Record):
    label: str
    own: str
    models: str = ""


class Participant(Record):
    """An invitation as its owner sees it."""

    person: str
    standing: Standing
    """An `answered` one waits for a run that is still going, and a `late` one for a revision."""
    by: str
    deadline: datetime
    withdrawn: bool = False
    answer: Contribution | None = None
    ranges: list[ShownRange] = []
    ranking: list[str] = []
    """These two are the answer's, as people read them."""


class AskedInput(Record):
    name: str
    label: str
    unit: str
    is_event: bool


class AskedOption(Record):
    key: str
    """Unlike the option's id, it tells nothing of the planner's order."""
    title: str
    """A model's description is not shown, since it may argue for the option or hold estimates."""


class Receipt(Record):
    """An answer as code read it. Once it is stored, the models' view stands beside it."""

    ranges: list[ShownRange]
    ranking: list[str]
    worry: str
    standing: Standing | None = None
    recommended: str | None = None


class Questionnaire(Record):
    """All that a link gives. Only `receipt`, which needs an answer, has anything estimated."""

    person: str
    by: str
    question: str
    deadline: datetime
    ready: bool = False
    """The options and inputs exist."""
    stopped: bool = False
    """The run failed or was cancelled."""
    late: bool = False
    """The run has ended, or has passed the deadline."""
    evidence: dict[str, list[str]] = {}
    """Quotations, by the title of their source."""
    options: list[AskedOption] = []
    inputs: list[AskedInput] = []
    receipt: Receipt | None = None


class TypedRange(Strict):
    """Figures as a person writes them. An event takes only `middle`, its chance."""

    low: str = ""
    middle: str = ""
    high: str = ""


class PersonsAnswer(Strict):
    ranges: dict[str, TypedRange] = {}
    """By the inputs' names."""
    ranking: list[str] = []
    """The options' keys, the best first. It may stop early."""
    worry: str = ""


class Colleague(Record):
    person: str
    ranking: list[str]
    """The options' ids."""
    worry: str


class ComparedRange(Record):
    input: str
    label: str
    unit: str
    is_event: bool
    person: str
    own: Estimate
    models: Estimate
    pooled: Estimate
    differs: bool


class ComparedOption(Record):
    """Its places by a Borda count. None is where nobody of that side ranked."""

    option: str
    models: int | None
    people: int | None
    together: int | None
    first_choice_of: list[str]


class PeopleView(Record):
    """Colleagues beside the models."""

    colleagues: list[Colleague]
    silent: list[str] = []
    ranges: list[ComparedRange] = []
    """Those that differ most come first."""
    options: list[ComparedOption] = []
    best_by_models: str | None = None
    best_by_people: str | None = None
    """The decision model's best option on one side's ranges alone."""
    left_out: list[tuple[str, str]] = []
    """A person and an input, for each range that is not in the pool."""

    @property
    def favourites(self) -> list[str]:
        return [each.option for each in self.options if each.people == 1]


class Moment(Record):
    now: datetime


class Awaited(Record):
    invitations: list[str] = []
    """The ids of all that the run has."""
    people: list[str] = []
    """Those whom it still waits for."""
    first_deadline: datetime | None = None
    last_deadline: datetime | None = None


class Heard(Record):
    answers: int


INVITATIONS = "invitations"
"""This folder of a run goes on changing after the run's end, so it is not sealed."""
INVITATION = File(INVITATIONS + "/{id}.json", Invitation)
CONTRIBUTION = File(INVITATIONS + "/answers/{id}.json", Contribution)
INPUTS_SETTLED = File(INVITATIONS + "/marks/inputs-settled.json", Stored)
"""The decision model has been reviewed, which may redefine inputs, so people can be asked."""
SITTINGS = "people"
SITTING = File(SITTINGS + "/after-{iteration}.json", Sitting)
"""It counts from the next iteration on. That of 0 comes before the first evaluation."""
CARRIED = File(SITTINGS + "/carried.json", Sitting)
"""What a revision took from the run that it revises."""
SITTING_FILES = (SITTING, CARRIED)

_READS = (INVITATION, CONTRIBUTION, *SITTING_FILES, MODEL_RESULT)
LOOK_FOR_PEOPLE = Step(
    "look-for-people", "people", Moment, Awaited, reads=_READS, writes=(INPUTS_SETTLED,), local=True
)
HEAR_PEOPLE = Step(
    "hear-people", "people", Awaited, Heard, reads=_READS, writes=(SITTING,), local=True
)
