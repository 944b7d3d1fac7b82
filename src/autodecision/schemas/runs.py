"""A run: what it froze at its start, and where it stands."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored, Strict, is_empty
from autodecision.schemas.contract import Contract
from autodecision.schemas.documents import Attachment
from autodecision.schemas.gates import Decision, Gate
from autodecision.schemas.models import Model, Spend
from autodecision.schemas.people import Invited
from autodecision.schemas.personas import Persona, Template, Tilt
from autodecision.schemas.rights import HOME_OWNER

WORKFLOW_VERSION = 2
"""One more with each release whose workflows cannot replay the histories of the one before."""
STATUS_ATTRIBUTE_NAME = "AutodecisionStatus"
EXAMPLE_NOTICE = (
    "This is an example: a fictional case, with recorded replies that were model-written and"
    " relayed. It measures no model's accuracy."
)

Status = Literal["running", "waiting", "done", "unresolved", "failed", "cancelled"]
TribunalMode = Literal["off", "advisory", "binding"]
Role = Literal["extractor", "planner", "reviewer", "adversary", "writer", "judge", "tribunal"]


class Thresholds(Strict):
    """What the judge measures against."""

    move: float = Field(default=0.1, ge=0, le=1)
    effects_delta: int = Field(default=2, ge=0)
    effective_delta: int = Field(default=50, ge=0)
    stability: float = Field(default=0.8, ge=0, le=1)
    trending: float = Field(default=0.7, ge=0, le=1)
    contradictions: int = Field(default=1, ge=0)
    ranking_flips: int = Field(default=1, ge=0)


class ModelAssignment(Record):
    """Which model plays which part."""

    models: list[Model]
    """Seats take these in turn; the first also plays every role that is not named."""
    roles: dict[Role, Model] = {}
    seats: dict[str, Model] = {}

    def role(self, role: Role) -> Model:
        return self.roles.get(role, self.models[0])

    def seat(self, seat: str, position: int) -> Model:
        return self.seats.get(seat, self.models[position % len(self.models)])

    @property
    def everyone(self) -> list[Model]:
        assigned = [*self.models, *self.roles.values(), *self.seats.values()]
        return list({model.id: model for model in assigned}.values())


class Policy(Record):
    """What every workflow branches on. It enters the history, so it holds no address or key."""

    contract: Contract = Contract()
    limit: Spend
    tribunal: TribunalMode = "off"
    tribunal_seconds: float = 30
    gate_timeout_seconds: float | None = None
    retry_seconds: float = 1
    announce: bool = False
    """Whether gates and the end go to the worker's webhook."""
    background: bool = False
    """The run is part of a backtest. It yields to people's runs, and stays out of the journal."""
    shares_budget: bool = False
    """The run is a member of another, which grants its money and asks people for more."""


class LostStep(Record):
    """A step that failed and that the run went on without."""

    place: str
    seat: str
    """The step's key, which for a council's step is the seat."""
    reason: str


class ResumeState(Record):
    """What happened to a run that its stored replies do not tell. `retry` starts from it."""

    round: int = 1
    """1, plus one for each `retry`."""
    decisions: list[Decision] = []
    lost: list[LostStep] = []
    contract: Contract | None = None
    limit: Spend | None = None
    paid: dict[str, Spend] = {}
    """What each step has cost so far, read from the ledger when a workflow starts again."""
    open_gate: Gate | None = None
    """Where the run was waiting, when a workflow starts again."""
    needs: Spend | None = None
    """The allowance that a member needs from its parent, if it stopped for lack of it."""
    signals: list[str] = []
    """The keys of the stored signals that it has taken."""
    workflow_version: int = 1


class RunConfig(Stored):
    """All that a run froze at its start."""

    name: str
    protocol: str
    """Also the name of its workflow."""
    question: str
    created: datetime
    seed: int
    fingerprint: str
    """It is equal for equal requests: the same name then attaches instead of being refused."""
    version: str
    prompts_hash: str
    casting: ModelAssignment
    policy: Policy
    attempts: int = 5
    call_timeout_seconds: float = 600
    outage_seconds: float = 1800
    search: str = "none"
    attachments: list[Attachment] = []
    personas: list[Persona] = []
    template: Template | None = None
    tilt: Tilt = "balanced"
    thresholds: Thresholds = Thresholds()
    parent: str | None = None
    """The run that this one revises or belongs to."""
    parent_round: int = 1
    """The round of its parent in which a member was last started."""
    is_side: bool = False
    """One side of its parent's decision, and no decision of its own."""
    confidential: bool = False
    """Its text stays out of its name, other runs, webhooks and web search."""
    recall: bool = False
    """A person let the text of similar earlier decisions into it, unseen."""
    by_agent: bool = False
    """An agent started it, so what the request states is not a person's word."""
    owner: str = HOME_OWNER
    """The account that has the run, and that its cost counts against."""
    started_by: str = ""
    example: bool = False
    """It is a recorded example or builds on one. It is labelled so, and enters no journal."""
    terms: dict[str, Any] = {}
    """The protocol's own arguments, as its workflow takes them."""

    def start(self, state: ResumeState) -> dict[str, Any]:
        """Returns the workflow's argument: a `RunStart`, whichever protocol's terms it holds."""
        return {"name": self.name, "policy": self.policy, "terms": self.terms, "course": state}


class Outcome(Record):
    """How a protocol ended."""

    status: Literal["done", "unresolved"] = "done"
    document: str | None = None
    """The main file in the run's folder."""
    summary: list[str] = []
    """The result in a few short lines."""


class RunState(Stored):
    """Where a run stands, as its workflow last wrote it to `state.json`."""

    name: str
    protocol: str
    question: str
    status: Status
    created: datetime
    updated: datetime
    spent: Spend = Spend()
    gate: Gate | None = None
    error: str | None = None
    document: str | None = None
    summary: list[str] = []
    parent: str | None = None
    owner: str = HOME_OWNER
    course: ResumeState = ResumeState()

    @classmethod
    def beginning(cls, config: RunConfig) -> "RunState":
        """Returns the state of a run that has just been started."""
        return cls(
            name=config.name,
            protocol=config.protocol,
            question=config.question,
            parent=config.parent,
            owner=config.owner,
            status="running",
            created=config.created,
            updated=config.created,
            course=ResumeState(workflow_version=WORKFLOW_VERSION),
        )

    def again(self, now: datetime) -> "RunState":
        """Returns the state of this run as it is started once more, by `retry` or its parent."""
        course = self.course.model_copy(update={"round": self.course.round + 1, "needs": None})
        changes = {"status": "running", "error": None, "gate": None, "updated": now}
        return self.model_copy(update=changes | {"course": course})

    @property
    def resume_state(self) -> ResumeState:
        """The state with which a new workflow gets back to where this run stands."""
        return self.course.model_copy(update={"open_gate": self.gate})

    @property
    def finished(self) -> bool:
        return self.status not in ("running", "waiting")

    @property
    def awaits_allowance(self) -> bool:
        """Says if this member stopped only so that its parent would grant it more."""
        if self.course.workflow_version == 1:  # Format 1 recorded nothing but the message.
            return self.error == "Its share of the budget is spent."
        return self.course.needs is not None


class Run(RunState):
    """A run as the client reports it."""

    folder: str
    cost_usd: float | None
    ui_url: str | None = None
    invited: Invited | None = Field(default=None, exclude_if=is_empty)
    """Only from a `start` with `invite`."""


class StepProgress(Record):
    phase: str
    label: str
    iteration: int = 0
    state: Literal["running", "done", "failed"]
    started: datetime
    ended: datetime | None = None


class Progress(Record):
    """The `progress` query."""

    steps: list[StepProgress]
    spent: Spend
    limit: Spend
    contract: Contract
    gate: Gate | None


TermsT = TypeVar("TermsT", bound=Record)


class RunStart(Record, Generic[TermsT]):
    """A workflow's argument."""

    name: str
    policy: Policy
    terms: TermsT
    course: ResumeState = ResumeState()


CONFIG = File("config.json", RunConfig)
STATE = File("state.json", RunState)
MEMBER_CONFIG = File("members/{key}/config.json", RunConfig)
"""The configuration that a parent has prepared for a member, which need not have begun."""
