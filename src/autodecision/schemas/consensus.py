"""A consensus run: what is asked, what each side writes, and the record of it all."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, model_validator

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.brief import SEAL
from autodecision.schemas.documents import DOCUMENT
from autodecision.schemas.look_ups import LOOK_UP_TURN
from autodecision.schemas.replies import Paragraph, Reply, Sentence, items, length, one_of
from autodecision.schemas.repository import SNAPSHOT, SNAPSHOT_FILES
from autodecision.schemas.requests import Question, Request
from autodecision.schemas.runs import Outcome
from autodecision.schemas.steps import Nothing, Step, replies_of

MAX_TURNS = 50
ClaimStatus = Annotated[
    Literal["quoted", "assumption", "unknown"],
    # Format 1 called a quoted claim "verified".
    BeforeValidator(lambda status: "quoted" if status == "verified" else status),
]
NextAction = Literal["proceed", "targeted_revision", "reassess_approach"]
AssumptionKind = Literal[
    "performance",
    "cost",
    "demand",
    "feasibility",
    "dependency",
    "data",
    "security",
    "schedule",
    "other",
]
DECISION_MARKDOWN = "DECISION.md"
BRIEF_COPY, DIFF_COPY, CHANGED_COPY, TURN_LOG = "brief.md", "review.diff", "changed.txt", "log.md"


class Consensus(Request):
    """Two models take turns on a brief until they agree on one decision, or cannot."""

    protocol: ClassVar[str] = "consensus"

    brief: Path
    diff: str | None = None
    """A git range of `repository`, attached for review."""
    repository: Path = Path()
    no_repository: bool = False
    """Keep the repository's tracked files from the models, which otherwise can read them."""
    first: str = "1"
    """Who speaks first after the openings: 1, 2 or a provider's name."""
    max_turns: int = Field(default=10, ge=2, le=MAX_TURNS)
    out: Path | None = None
    force: bool = False
    """Replace the files that `out` already holds."""
    judge: bool = False
    judge_model: str | None = None
    claude_model: str | None = None
    codex_model: str | None = None
    changed: Question | None = None
    """What is new since a run on nearly the same brief."""


class ConsensusTerms(Record):
    first: int = 1
    max_turns: int
    judge: bool
    out: str | None
    """On the machine that started the run. Only a client writes there."""
    force: bool = False
    earlier_runs: list[str]
    earlier_failures: list[AssumptionKind]
    """The kinds of assumption that failed in earlier runs on a like brief."""
    checks_claims: bool = False
    """A run of format 1 did not."""

    def side_at(self, turn: int) -> int:
        """Turns 1 and 2 are the openings of sides 1 and 2."""
        if turn <= 2:
            return turn
        return self.first if turn % 2 else 3 - self.first


class Commit(Record):
    id: str
    subject: str


class ReviewedChange(Stored):
    """The commits between which the diff under review was taken."""

    revisions: str
    """The range as it was given."""
    base: str
    """The merge base."""
    head: str
    working_tree: bool
    """Whether the diff runs on past `head`, to the tracked files as they stood."""
    commit_count: int
    commits: list[Commit]
    """The latest of them, oldest first."""
    filtered: list[str] = []
    """Working files that the diff leaves out, since git would pass them through a filter."""


class ClaimReply(Reply):
    claim: Sentence
    quotation: Sentence
    place: Sentence
    status: ClaimStatus

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, reply: Any) -> Any:
        return {"place": ""} | reply if isinstance(reply, dict) else reply


class FailedAssumption(Reply):
    assumption: Sentence
    evidence: Sentence
    kind: AssumptionKind
    critical: bool


class SideProposal(Reply):
    decision: Annotated[Paragraph, length(3000)]
    blockers: Annotated[list[Sentence], items(0, 8)]
    improvements: Annotated[list[Sentence], items(0, 8)]
    consequences: Annotated[list[Sentence], items(1, 6)]
    failed_assumptions: Annotated[list[FailedAssumption], items(0, 4)]
    next_step: Sentence
    next_action: NextAction


class ReasonedReply(Reply):
    claims: Annotated[list[ClaimReply], items(1, 12, tight=2)]
    reasoning: Annotated[Paragraph, length(3000)] = Field(alias="argument")


class BlindOpeningReply(ReasonedReply):
    proposal: SideProposal
    open_points: Annotated[list[Sentence], items(0, 6)]
    leading_words: Sentence


class TurnReply(ReasonedReply):
    move: Literal["propose", "accept", "impasse"]
    accepts: Annotated[str, one_of("proposal")]
    proposal: SideProposal | None
    open_points: Annotated[list[Sentence], items(0, 6)]


class JudgedReply(ReasonedReply):
    proposal: SideProposal


class HindsightReply(Reply):
    build: Paragraph
    keep: Annotated[list[Sentence], items(0, 5)]
    drop: Annotated[list[Sentence], items(0, 5)]
    first_test: Sentence


class CheckedClaim(Record):
    claim: str
    status: ClaimStatus
    quotation: str = ""
    source: str = ""
    """Where the quotation was found. For code, that is its file, line and commit."""
    removed: bool = False
    """It stands in a line that the change removes."""
    flaw: str | None = None
    """Why a claim that was offered as quoted counts as an assumption."""


class ConsensusTurn(Stored):
    number: int
    side: int
    """1 or 2; 0 is the judge."""
    model: str
    move: Literal["propose", "accept", "impasse", "void"]
    """A void move accepted something other than the other's latest, or proposed nothing."""
    proposal_number: int | None
    """Of the proposal that was made or accepted."""
    proposal: SideProposal | None
    reasoning: str
    claims: list[CheckedClaim]
    open_points: list[str] = []
    leading_words: str = ""
    """Words of the brief that this side found to favour an answer."""
    abridged: list[str] = []
    """The material that did not fit this model whole."""


class ConsensusResult(Stored):
    run: str
    question: str
    verdict: Literal["agreed", "judged", "unresolved"]
    ending: str
    """How the turns ended, in a sentence."""
    decision: SideProposal | None
    next_action: NextAction | None
    claims: list[CheckedClaim]
    final_positions: list[ConsensusTurn]
    open_points: list[str]
    failed_assumptions: list[FailedAssumption]
    """Those that both sides, or the judge, accept."""
    hindsight_reason: str | None
    hindsight: HindsightReply | None
    turns: list[ConsensusTurn]
    judgement: ConsensusTurn | None
    changed: str | None
    earlier_runs: list[str]
    caveats: list[str]
    reviewed_change: ReviewedChange | None = None
    check_notes: list[str] = []
    repository: list[str] = []
    """What the sides could read of it, and then what was left out."""


CONSENSUS_TURN = File("turns/{number:02}.json", ConsensusTurn)
JUDGEMENT = File("turns/judge.json", ConsensusTurn)
CONSENSUS_RESULT = File("consensus.json", ConsensusResult)
REVIEWED_CHANGE = File("change.json", ReviewedChange)


class Moved(Record):
    accepted: bool
    impasse: bool


class ConsensusStanding(Record):
    outcome: Outcome
    wants_hindsight: bool


_SIDE_READS = (
    DOCUMENT,
    CONSENSUS_TURN,
    DIFF_COPY,
    REVIEWED_CHANGE,
    SNAPSHOT,
    SNAPSHOT_FILES,
    LOOK_UP_TURN,
)
TAKE_TURN = Step(
    "turn", "turns", Nothing, Moved, reads=_SIDE_READS, writes=(CONSENSUS_TURN, LOOK_UP_TURN)
)
JUDGE_TURNS = Step(
    "judge-turns", "judge", Nothing, Nothing, reads=_SIDE_READS, writes=(JUDGEMENT, LOOK_UP_TURN)
)
HINDSIGHT = Step("hindsight", "hindsight", Nothing, Nothing, reads=(CONSENSUS_RESULT, BRIEF_COPY))
_RESULT_READS = (
    CONSENSUS_TURN,
    JUDGEMENT,
    replies_of(HINDSIGHT.name),
    BRIEF_COPY,
    DIFF_COPY,
    CHANGED_COPY,
    REVIEWED_CHANGE,
    SNAPSHOT,
)
CHECK_CLAIMS = Step("check-claims", "check", Nothing, Nothing, reads=_RESULT_READS)
"""Has the claims behind the result compared with the words that they quote."""
WRITE_DECISION = Step(
    "write-decision",
    "decide",
    Nothing,
    ConsensusStanding,
    reads=(*_RESULT_READS, replies_of(CHECK_CLAIMS.name)),
    writes=(CONSENSUS_RESULT, SEAL),
    local=True,
)
