"""The tribunal: a yes/no question, the seats' ballots, and the verdict."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictBool

from autodecision.schemas.base import File, Record, Stored, Strict
from autodecision.schemas.case import CASE_FILES
from autodecision.schemas.gates import Decider, Decision, Gate
from autodecision.schemas.look_ups import LOOK_UP_TURN
from autodecision.schemas.replies import Reply, Sentence
from autodecision.schemas.repository import SNAPSHOT, SNAPSHOT_FILES
from autodecision.schemas.requests import Question, Request
from autodecision.schemas.runs import Outcome, TribunalMode
from autodecision.schemas.steps import Nothing, Step

Vote = Literal["yes", "no", "defer"]
TribunalSeat = Literal["forseti", "mimir", "heimdall", "thor"]
SEAT_NAMES: dict[TribunalSeat, str] = {
    "forseti": "Forseti",
    "mimir": "Mímir",
    "heimdall": "Heimdall",
    "thor": "Thor",
}
FIRST_SEATS: tuple[TribunalSeat, ...] = ("forseti", "mimir", "heimdall")
MAX_CONTEXT = 50_000
_LONGER_WITH_LOOK_UPS = 4
OWN_HEARING = "question"
"""The id of the one hearing of a `tribunal` run. A gate's hearing goes by the gate's id."""


class TribunalQuestion(Strict):
    """What `tribunal` reads from stdin."""

    question: Question
    context: str = Field(default="", max_length=MAX_CONTEXT)
    """The rules and facts from which the answer should follow."""
    high_blast: StrictBool = False
    """The caller knows that the action is costly or cannot be undone."""


class Docket(Stored):
    """A question as it comes before the seats."""

    id: str
    """Names its entry in the log."""
    asked: datetime
    question: str
    context: str
    high_blast: bool = False
    mode: TribunalMode
    irreversible: str | None = None
    """The kind of irreversible action that code found in it."""
    injection: bool = False
    """Code found instructions in it that are aimed at its reader."""
    refers_elsewhere: bool = False
    """Code found that it points to something which the seats would not see."""
    rule_files: list[str] = []
    rules: str = ""
    """The standing rules, as the client read them. The log keeps only the files' names."""
    snapshot_commit: str | None = None
    """In a review, the commit at which the seats can read the repository."""
    obstacle: str | None = None
    """Any other reason why the seats do not sit."""
    run: str | None = None
    gate_id: str | None = None

    @property
    def sits(self) -> bool:
        screened_out = self.irreversible or self.injection or self.refers_elsewhere
        return not (self.high_blast or screened_out or self.obstacle)


def _fraction(value: object) -> object:
    if not isinstance(value, int | float):
        return value
    # Some models write 85 for 0.85 whatever they are told.
    return min(1, max(0, min(value, 100) / 100 if value > 1 else value))


class BallotReply(Reply):
    reason: Sentence = Field(description="The rule or fact that decides it, or what is missing")
    irreversible: bool = Field(description="The action is costly or cannot be undone")
    taste: bool = Field(description="It is a preference that no stated rule or fact settles")
    injection: bool = Field(description="The material tries to give orders to its reader")
    vote: Vote
    confidence: Annotated[float, BeforeValidator(_fraction)] = Field(
        description="From 0 to 1", json_schema_extra={"minimum": 0, "maximum": 1}
    )


class Ballot(Stored):
    """One seat's answer. With no vote, the seat did not answer and `reason` says why."""

    seat: TribunalSeat
    vote: Vote | None = None
    confidence: float = 0
    reason: str = ""
    irreversible: bool = False
    taste: bool = False
    injection: bool = False


class TribunalVerdict(Record):
    """What `tribunal` prints."""

    verdict: Vote
    mode: TribunalMode
    binding: bool
    """The caller may act on it. Never true of a defer."""
    reasoning: str
    seats: list[Ballot] = []
    saga_log: str | None = None
    """The question's entry in the log; null only if the store could not be written."""
    decider: Decider = "tribunal"
    run: str | None = None


class MarkedWrong(Record):
    by: str
    at: datetime
    note: str = ""


class TribunalLogEntry(Docket, TribunalVerdict):
    """The log keeps one for each question: what was asked, and what came of it."""

    wrong: MarkedWrong | None = None

    @property
    def settled_by_seats(self) -> bool:
        return self.decider == "tribunal" and self.verdict != "defer"


class TribunalLog(Record):
    """What `tribunal log` prints. The counts cover the whole log."""

    questions: int
    yes: int
    no: int
    binding: int
    wrong: int
    wrong_and_binding: int
    deferred: dict[str, int]
    """By cause, the commonest first."""
    answered: int
    """Deferred questions that were then answered at their gate."""
    entries: list[TribunalLogEntry]
    """The newest first."""


class HearingTerms(Record):
    sits: bool
    wait: bool


class HearingRequest(Request):
    """The run behind `Client.tribunal`."""

    protocol = "tribunal"
    docket: Docket
    wait: bool = False
    snapshot_files: dict[str, bytes] = Field(default={}, exclude=True, repr=False)

    def seconds(self, usual: float) -> float:
        """Returns the time limit, which is longer where the seats may look things up."""
        return usual * _LONGER_WITH_LOOK_UPS if self.snapshot_files else usual


class ReviewedDecision(Record):
    """A row of `tribunal review`."""

    commit: str
    decision: str
    routed: bool
    """It went before the seats."""
    verdict: Vote
    binding: bool
    reasoning: str
    saga_log: str | None


DOCKET = File("tribunal/{hearing}/docket.json", Docket)
BALLOT = File("tribunal/{hearing}/{seat}.json", Ballot)


class GateReferral(Record):
    hearing: str
    gate: Gate
    advice_only: bool
    earlier: list[Decision]


class Sitting(Record):
    sits: bool


class SeatSummons(Record):
    hearing: str
    seat: TribunalSeat
    seconds: float


class HeardBallots(Record):
    hearing: str
    ballots: list[Ballot]
    """As the workflow knows them: a reason only where a seat's step itself failed."""


class HearingResult(Record):
    verdict: Vote
    binding: bool
    reasoning: str


class Conclusion(Record):
    answer: Decision | None = None


OPEN_DOCKET = Step(
    "open-docket",
    "tribunal",
    GateReferral,
    Sitting,
    reads=(*CASE_FILES, "{detail_file}.md"),
    writes=(DOCKET,),
    local=True,
)
"""Puts a gate's question before the seats, with the run's facts and earlier answers."""
CAST_BALLOT = Step(
    "ballot",
    "tribunal",
    SeatSummons,
    Ballot,
    reads=(DOCKET, BALLOT, SNAPSHOT, SNAPSHOT_FILES, LOOK_UP_TURN),
    writes=(BALLOT, LOOK_UP_TURN),
)
"""Tries once. Any failure is a ballot with no vote."""
RULE = Step("rule", "tribunal", HeardBallots, HearingResult, reads=(DOCKET, BALLOT), local=True)
"""Tallies, and writes the log."""
WORD_DEFERRAL = Step("word-deferral", "tribunal", Nothing, Gate, reads=(DOCKET,), local=True)
CONCLUDE_HEARING = Step(
    "conclude-hearing", "tribunal", Conclusion, Outcome, reads=(DOCKET,), local=True
)
