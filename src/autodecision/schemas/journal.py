"""The journal: its events, and what is read from them."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from autodecision.schemas.amounts import amount
from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.rights import HOME_OWNER
from autodecision.schemas.scores import Interval, Score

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


class JournalMetric(Record):
    """A measure of whether a course works. It has no odds, so it is settled but never scored."""

    id: str
    statement: str
    due: date
    hypothesis_id: str


class JournalEffect(Record):
    description: str
    probability: Share | None = None


class JournalEvent(Stored):
    id: str = Field(pattern=r"^[a-z]+\.[^/\\:\x00-\x1f]{1,160}$")
    entry: str
    """The decision that it is about. A run's name alone could be used again."""
    run: str
    at: AwareDatetime
    by: str = ""
    """Who started the run, or recorded this of it."""


class Decided(JournalEvent):
    type: Literal["decision"] = "decision"
    protocol: str
    question: str
    started: AwareDatetime
    owner: str = HOME_OWNER
    local: bool = False
    """No hosted model saw it."""
    confidential: bool = False
    """No other run is told of it."""
    revises: str | None = None
    """The name of the run that it revises."""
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
    metrics: list[JournalMetric] = []


class Happened(JournalEvent):
    type: Literal["outcome"] = "outcome"
    text: str


class Dissent(Record):
    person: str
    reason: str = ""


class Chose(JournalEvent):
    """The record of the decision. `at` is when it was written down."""

    type: Literal["choice"] = "choice"
    hypothesis_id: str
    decided_by: str = ""
    decided_on: date | None = None
    why: str = ""
    dissent: list[Dissent] = []


class Resolved(JournalEvent):
    type: Literal["resolution"] = "resolution"
    subject: str
    """The id of a forecast or of an assumption."""
    result: ClaimResult
    note: str = ""


class Range(Record):
    """From the 10th to the 90th percentile."""

    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


class SeatRange(Range):
    persona: str
    model: str


class PersonRange(Range):
    person: str


class ActualValue(Record):
    """What an input of the decision model turned out to be, beside what was expected."""

    given: str
    """As it was written. The model is evaluated with this."""
    value: float | None
    """In the input's unit. None for an input that has a value for each period."""
    shown: str
    unit: str = ""
    expected: Range | None = None
    seats: list[SeatRange] = []
    people: list[PersonRange] = []

    def __str__(self) -> str:
        if self.expected is None or self.value is None:
            return self.shown
        low, high = (amount(end, self.unit) for end in (self.expected.low, self.expected.high))
        where = "inside" if self.expected.holds(self.value) else "outside"
        return f"{self.shown}, {where} its 80% range of {low} to {high}"


class Reassessment(Record):
    """What the decision model says with all the actual values known at the time."""

    best_before: str | None
    best: str | None
    any_feasible: bool = True
    broken: dict[str, list[str]] = {}
    """By option, the limits that it met before and no longer does."""


class Measured(JournalEvent):
    type: Literal["actual"] = "actual"
    input: str
    actual: ActualValue | None
    """None takes back what was said before."""
    note: str = ""
    reassessment: Reassessment


class Dismissed(JournalEvent):
    type: Literal["dismissal"] = "dismissal"
    findings: list[str]
    """Those of the alert that was seen. Any other brings it back."""


AnyEvent = Annotated[
    Decided | Happened | Chose | Resolved | Measured | Dismissed, Field(discriminator="type")
]


class Alert(Record):
    """Actual values have changed the best option, or broken a limit of the chosen one."""

    run: str
    since: datetime
    findings: list[str]
    actuals: dict[str, str]
    best: str | None
    broken_limits: list[str]

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {value}" for name, value in self.actuals.items())
        return " ".join([f"With {values}:", *self.findings])


class Claim(Record):
    """A forecast, a metric or an assumption, as it stands."""

    label: str
    """What a person types: `F1`, `M1`, `A2`."""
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
    counted_in: str | None = None
    """The other version of this decision that is listed and scored in its place."""


class MetricClaim(Claim, JournalMetric):
    pass


class JournalEntry(Record):
    """A decision with all that was recorded about it since."""

    decision: Decided
    chosen: str | None = None
    chosen_at: datetime | None = None
    record: Chose | None = None
    outcomes: list[Happened] = []
    forecasts: list[ForecastClaim] = []
    metrics: list[MetricClaim] = []
    assumptions: list[Claim] = []
    actuals: dict[str, Measured] = {}
    """The last word on each input."""
    alert: Alert | None = None
    alert_dismissed: bool = False
    family: str = ""
    """A key that it shares with the run that it revises, and with its own revisions."""
    superseded_by: str | None = None
    """The other version of this decision that stands."""
    revised: datetime | None = None
    """When the newest of its later versions was started."""

    @property
    def claims(self) -> list[Claim]:
        return [*self.forecasts, *self.metrics, *self.assumptions]

    @property
    def scored(self) -> list[ForecastClaim]:
        """A forecast presupposes its option, so it is scored only once that is the choice."""
        return [each for each in self.settled if each.hypothesis_id == self.chosen]

    @property
    def settled(self) -> list[ForecastClaim]:
        return [e for e in self.forecasts if e.result in ("yes", "no") and not e.counted_in]

    @property
    def in_inbox(self) -> bool:
        if self.alert is None or self.alert_dismissed:
            return False
        return self.revised is None or self.revised < self.alert.since

    @property
    def course_taken(self) -> str | None:
        return self.chosen and self.decision.hypotheses.get(self.chosen, "none of the options")

    @property
    def record_lines(self) -> list[tuple[str, str]]:
        """The record of the decision as labels and texts, without what it leaves unsaid."""
        if (record := self.record) is None:
            return []
        advised = self.decision.recommended
        departs = advised is not None and advised != self.chosen
        lines = [
            ("Chosen", self.course_taken or ""),
            ("The advice was", self.decision.hypotheses.get(advised or "", "") if departs else ""),
            ("Decided by", record.decided_by),
            ("Decided on", f"{record.decided_on or ''}"),
            ("Why", record.why),
            *(("Dissent", ": ".join(filter(None, [e.person, e.reason]))) for e in record.dissent),
            ("Recorded", f"{record.at:%Y-%m-%d}" + (f", by {record.by}" if record.by else "")),
        ]
        return [(label, text) for label, text in lines if text]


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


class Coverage(Record):
    """How often 80% ranges held the actual value."""

    n: int
    held: int
    below: int
    """Actual values under their range."""
    above: int
    interval: Interval
    """For the share that held, as if the ranges were independent."""


class RangeCalibration(Record):
    overall: Coverage
    personas: dict[str, Coverage]
    models: dict[str, Coverage]
    people: dict[str, Coverage] = {}
    caution: str | None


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
    awaiting_choice: dict[str, int] = {}
    """By run, the settled forecasts that cannot be scored until its choice is recorded."""
    ranges: RangeCalibration | None = None
    """None until an input with a range has an actual value."""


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
