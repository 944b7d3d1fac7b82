"""A debate: what is asked, what each party writes, and the record of it all."""

from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, model_validator

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.brief import SEAL
from autodecision.schemas.case import LOOK_UP_READS, LOOK_UP_WRITES
from autodecision.schemas.documents import DOCUMENT
from autodecision.schemas.evidence import Fact
from autodecision.schemas.gates import Decision
from autodecision.schemas.opening import OpeningTerms
from autodecision.schemas.replies import Label, Paragraph, Reply, Sentence, items, length, one_of
from autodecision.schemas.repository import SNAPSHOT, SNAPSHOT_FILES
from autodecision.schemas.requests import Question, Request
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing, Step, replies_of

Party = Literal["a", "b", "moderator"]
DebateCourse = Literal["a", "b", "hybrid"]
DecisionKind = Literal["business", "product", "architecture", "technical"]
TopicKind = Literal["choice", "factual", "single_option"]
FramingFlaw = Literal["none", "overlap", "leading", "same_outcome"]
ADVOCATES: tuple[Party, Party] = ("a", "b")
PARTIES: dict[Party, str] = {"a": "Advocate A", "b": "Advocate B", "moderator": "Moderator"}
COURSES: dict[DebateCourse, str] = {"a": "Position A", "b": "Position B", "hybrid": "The hybrid"}
SAVED_IN: dict[DecisionKind, str] = {
    "business": "biz.md",
    "product": "PRODUCT.md",
    "architecture": "ARCHITECTURE.md",
    "technical": "a new decision record (ADR)",
}
SAVE, OVERRIDE, LEAVE_TIED = "save", "override", "leave"
"""Options of the gates that follow the result."""
CitedTags = Annotated[list[Annotated[str, one_of("fact")]], items(0, 8, tight=2)]
Argued = Annotated[Paragraph, length(4000)]
DEBATE_MARKDOWN = "DEBATE.md"
FRAMING_PAGE, ROUND_ONE_PAGE = "framing.md", "round-1.md"
_USUAL_DAYS, _MOST_DAYS = 90, 3650
Days = Annotated[
    int,
    AfterValidator(lambda days: min(max(days, 1), _MOST_DAYS)),
    Field(json_schema_extra={"x-range": [1, _MOST_DAYS, 30, 99]}),
]


class Debate(Request):
    """Two advocates and a moderator argue two rounds to a binding result."""

    protocol: ClassVar[str] = "debate"

    topic: Question
    project: Path | None = None
    """A folder whose README, architecture and product docs and recent commits are read."""
    no_repository: bool = False
    """Keep the project's other tracked files from the models, which otherwise can read them."""
    private: bool = False


class DebateTerms(Record):
    opening: OpeningTerms
    save_folder: str
    """On the machine that started the run. Only a client writes there."""


class Position(Reply):
    title: Label
    summary: Sentence


class FramingReply(Reply):
    topic_kind: TopicKind
    a: Position
    b: Position
    constraints: Annotated[list[Sentence], items(0, 8)]
    criteria: Annotated[list[Label], items(3, 6, tight=2)]
    flaw: FramingFlaw
    better_topic: Sentence


class CriterionView(Reply):
    criterion: Annotated[str, one_of("criterion")]
    reason: Sentence
    favours: Literal["a", "b", "neither"]


class RemediedRisk(Reply):
    risk: Sentence
    remedy: Sentence
    severity: Literal["HIGH", "MEDIUM", "LOW"]


class AdvocacyReply(Reply):
    argument: Argued
    sources: CitedTags
    plan: Annotated[list[Sentence], items(3, 7, tight=1)]
    costs: Paragraph
    timeline: Paragraph
    risks: Annotated[list[RemediedRisk], items(2, 5, tight=1)]
    views: Annotated[list[CriterionView], items(3, 6, tight=2)]


class CaseAgainst(Reply):
    argument: Paragraph
    sources: CitedTags
    hard_questions: Annotated[list[Sentence], items(5, 5, tight=1)]
    risks: Annotated[list[Sentence], items(5, 5, tight=1)]


class ModerationReply(Reply):
    against_a: CaseAgainst
    against_b: CaseAgainst
    hybrid: Paragraph
    views: Annotated[list[CriterionView], items(3, 6, tight=2)]
    first_pick_reason: Sentence
    first_pick: DebateCourse


class RebuttalReply(Reply):
    concessions: Annotated[list[Sentence], items(1, 5)]
    defence: Argued
    restated: Paragraph
    backs: DebateCourse
    could_accept: Annotated[list[DebateCourse], items(0, 2)]


class ResolvedTension(Reply):
    resolution: Sentence
    criterion: Annotated[str, one_of("tension")]


class BindingReply(Reply):
    resolutions: Annotated[list[ResolvedTension], items(0, 6, tight=2)]
    course: DebateCourse
    decision: Paragraph
    timeline: Annotated[list[Sentence], items(2, 6, tight=1)]
    metrics: Annotated[list[Sentence], items(3, 3, tight=3)]
    metric_days: Annotated[list[Days], items(3, 3, tight=3)]
    consequences: Annotated[list[Sentence], items(2, 5, tight=1)]
    biggest_risk: RemediedRisk
    pitch: Paragraph
    kind: DecisionKind

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, reply: Any) -> Any:
        return {"metric_days": [], "consequences": []} | reply if isinstance(reply, dict) else reply


class DebateFraming(Stored):
    topic: str
    a: Position
    b: Position
    constraints: list[str]
    criteria: list[str]
    reservation: str = ""
    """What the framing model held against the topic."""

    def position(self, party: Party) -> Position:
        return self.a if party == "a" else self.b

    def name_of(self, course: DebateCourse) -> str:
        title = "" if course == "hybrid" else f": {self.position(course).title}"
        return COURSES[course] + title


class ComparedCriterion(Record):
    criterion: str
    views: dict[Party, CriterionView]


class PersonsRuling(Record):
    """A broken tie or an override."""

    kind: Literal["tie-break", "override"]
    course: DebateCourse | None
    """None where the person wrote a course of their own."""
    text: str
    by: str
    at: datetime


class DebateResult(Stored):
    """All that was said. A part is missing if the debate was wrapped up before it."""

    run: str
    created: datetime
    framing: DebateFraming
    models: dict[Party, str]
    cases: dict[Party, AdvocacyReply]
    moderation: ModerationReply | None
    agreements: list[ComparedCriterion]
    tensions: list[ComparedCriterion]
    rebuttals: dict[Party, RebuttalReply]
    binding: BindingReply | None
    dissenters: list[Party]
    """The advocates who neither back the moderator's course nor could accept it."""
    rulings: list[PersonsRuling]
    """The last one stands."""
    facts: list[Fact]
    shortfalls: list[str]
    caveats: list[str]
    question_tag: str = ""
    """What the figures of the topic are cited by."""
    check_notes: list[str] = []

    @property
    def is_settled(self) -> bool:
        return bool(self.rulings) or (self.binding is not None and not self.dissenters)

    @property
    def is_set_aside(self) -> bool:
        """A person chose another course than the moderator's."""
        return bool(
            self.binding and self.rulings and self.rulings[-1].course != self.binding.course
        )

    @property
    def dated_metrics(self) -> list[tuple[str, date]]:
        """The moderator's metrics, each with the day on which it is to be checked."""
        if self.binding is None:
            return []
        days = [*self.binding.metric_days, *[_USUAL_DAYS] * len(self.binding.metrics)]
        pairs = zip(self.binding.metrics, days, strict=False)
        return [(text, self.created.date() + timedelta(days=n)) for text, n in pairs if text]


DEBATE_FRAMING = File("framing.json", DebateFraming)
DEBATE_RESULT = File("debate.json", DebateResult)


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


FRAME_DEBATE = Step(
    "frame-debate", "frame", Reframing, FramedDebate, reads=(DOCUMENT,), writes=(DEBATE_FRAMING,)
)
ARGUE = Step(
    "argue",
    "argue",
    Nothing,
    Nothing,
    reads=(DEBATE_FRAMING, SNAPSHOT, SNAPSHOT_FILES, *LOOK_UP_READS),
    writes=LOOK_UP_WRITES,
)
REBUT = Step(
    "rebut",
    "rebut",
    Nothing,
    Nothing,
    reads=(*ARGUE.reads, replies_of(ARGUE.name)),
    writes=LOOK_UP_WRITES,
)
SHOW_ROUND_ONE = Step("show-round-1", "argue", Nothing, Nothing, reads=REBUT.reads, local=True)
BIND = Step(
    "bind",
    "decide",
    Nothing,
    Nothing,
    reads=(*REBUT.reads, replies_of(REBUT.name)),
    writes=LOOK_UP_WRITES,
)
"""Asks the moderator for the result, then has the debate's citing sentences checked."""
WRITE_DEBATE = Step(
    "write-debate",
    "decide",
    Answered,
    DebateStanding,
    reads=(*BIND.reads, replies_of(BIND.name)),
    writes=(DEBATE_RESULT, SEAL),
    local=True,
)
