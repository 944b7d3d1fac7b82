"""The journal: its events, and what is read from them."""

from datetime import date
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.scores import Score

ClaimResult = Literal["yes", "no", "void", "open"]
"""Of an assumption, "yes" says that it held. "open" takes back what was said before."""
NONE_OF_THEM = "none"
"""The choice of a course that the run did not weigh."""
Share = Annotated[float, Field(ge=0, le=1)]


class SeatOdds(Record):
    persona: str
    model: str
    probability: Share


class JournalForecast(Record):
    id: str
    statement: str
    settles_on: date
    hypothesis_id: str
    probability: Share
    seats: list[SeatOdds] = []


class JournalAssumption(Record):
    id: str
    statement: str


class JournalEffect(Record):
    description: str
    probability: Share | None = None


class JournalEvent(Stored):
    id: str = Field(pattern=r"^[a-z]+\.[^/\\:\x00-\x1f]{1,160}$")
    entry: str
    """The decision that it is about. A run's name alone could be used again."""
    run: str
    at: AwareDatetime


class Decided(JournalEvent):
    type: Literal["decision"] = "decision"
    protocol: str
    question: str
    started: AwareDatetime
    local: bool = False
    """No hosted model saw it."""
    confidential: bool = False
    """No other run is told of it."""
    recommendation: str = ""
    recommended: str | None = None
    confidence: str | None = None
    hypotheses: dict[str, str] = {}
    """Titles by id."""
    top_effects: list[JournalEffect] = []
    assumptions: list[JournalAssumption] = []
    boundaries: list[str] = []
    review_date: date | None = None
    forecasts: list[JournalForecast] = []


class Happened(JournalEvent):
    type: Literal["outcome"] = "outcome"
    text: str


class Chose(JournalEvent):
    type: Literal["choice"] = "choice"
    hypothesis_id: str


class Resolved(JournalEvent):
    type: Literal["resolution"] = "resolution"
    subject: str
    """The id of a forecast or of an assumption."""
    result: ClaimResult
    note: str = ""


AnyEvent = Annotated[Decided | Happened | Chose | Resolved, Field(discriminator="type")]


class Claim(Record):
    """A forecast or an assumption, as it stands."""

    label: str
    """What a person types: `F1`, `A2`."""
    id: str
    statement: str
    result: ClaimResult = "open"
    resolved_on: date | None = None
    note: str = ""

    @property
    def standing(self) -> str:
        words = {"yes": "held", "no": "failed"} if self.label.startswith("A") else {}
        return words.get(self.result, self.result)


class ForecastClaim(Claim, JournalForecast):
    pass


class JournalEntry(Record):
    """A decision with all that was recorded about it since."""

    decision: Decided
    chosen: str | None = None
    outcomes: list[Happened] = []
    forecasts: list[ForecastClaim] = []
    assumptions: list[Claim] = []

    @property
    def claims(self) -> list[Claim]:
        return [*self.forecasts, *self.assumptions]

    @property
    def scored(self) -> list[ForecastClaim]:
        return [each for each in self.forecasts if each.result in ("yes", "no")]

    @property
    def course_taken(self) -> str | None:
        return self.chosen and self.decision.hypotheses.get(self.chosen, "none of the options")


class DueItem(Record):
    run: str
    entry: str
    label: str | None = None
    """Null for the review of the decision as a whole."""
    statement: str
    presupposes: str | None = None
    due: date
    confidential: bool = False
    local: bool = False

    def for_outsiders(self) -> "DueItem":
        hidden = {"statement": "(confidential)", "presupposes": None}
        return self.model_copy(update=hidden) if self.confidential or self.local else self

    @property
    def command(self) -> str:
        if self.label:
            return f"autodecision resolve {self.run} {self.label} yes|no|void"
        return f'autodecision review {self.run} --outcome "…"'


class AssumptionRecord(Record):
    statement: str
    used: int
    held: int
    failed: int
    runs: list[str]

    def __str__(self) -> str:
        decisions = "1 decision" if self.used == 1 else f"{self.used} decisions"
        return f"used in {decisions}, held in {self.held}, failed in {self.failed}"


class TrackRecord(Record):
    """How an assumption fared in earlier decisions. It holds none of their text."""

    used: int
    held: int
    failed: int


class TrackRecords(Stored):
    by_assumption: dict[str, TrackRecord]


class SimilarDecisions(Stored):
    """What elicit offers. A run's name tells its question, so each is known only by a hash."""

    by_label: dict[str, str]


class Calibration(Record):
    decisions: int
    """How many have a scored forecast."""
    open: int
    void: int
    overall: Score
    personas: dict[str, Score]
    models: dict[str, Score]
    caution: str | None
    """Says that the outcomes are too few, while they are."""


class Transfer(Record):
    """What an export wrote, or what an import added."""

    path: str
    runs: int
    events: int
    files: int
    skipped: list[str] = []
    """Runs that were left out, since other runs have their names."""


TRACK_RECORDS = File("track-records.json", TrackRecords)
SIMILAR = File("grounding/similar.json", SimilarDecisions)
