"""The parts of a brief that no earlier phase has a schema for."""

from datetime import date
from typing import Literal

from autodecision.schemas.base import Record
from autodecision.schemas.gates import Decision
from autodecision.schemas.journal import TrackRecord
from autodecision.schemas.loop.effects import Placing
from autodecision.schemas.loop.ending import Ending
from autodecision.schemas.loop.hypotheses import Assumption, Hypothesis
from autodecision.schemas.loop.scrutiny import Level
from autodecision.schemas.models import Spend
from autodecision.schemas.runs import LostStep

Mode = Literal["full", "medium", "quick"]


class Circumstances(Record):
    """What only the workflow knows of a run."""

    mode: Mode
    ending: Ending
    spent: Spend
    """So far. The step that asks the writer adds its own calls."""
    decisions: list[Decision] = []
    lost: list[LostStep] = []


class CouncilSeat(Record):
    id: str
    name: str
    pursues: str = ""
    model: str | None = None
    """None if the seat has no part in the latest pool."""
    reasoning: str = ""
    """For its ranking of the hypotheses."""
    must_answer: str = ""
    answer: str = ""
    party: str = ""
    """Whose eyes it looked through in this case."""
    moved_by: str = ""
    """What changed its view in the last iteration, or why nothing did."""


class WeighedHypothesis(Hypothesis):
    standing: Placing | None = None
    """None until a council has ranked it."""
    attacked: bool = False
    certainties: list[str] = []
    """What a fact makes certain if it is chosen, each with that fact's tag."""


class RankedAssumption(Assumption):
    """Both levels are None for an assumption that was not tested."""

    sensitivity: Level | None = None
    fragility: Level | None = None
    boundary: str = ""
    effects: list[str] = []
    """The keys of the effects that rest on it."""
    track_record: TrackRecord | None = None


class Boundary(Record):
    """A point at which the decision changes."""

    text: str
    found_by: Literal["decision-model", "sensitivity"]
    subject: str
    """The name of the model's input, or the id of the assumption."""
    at: float | None = None
    loser: str | None = None
    winner: str | None = None
    """The hypothesis that is best beyond the boundary, in the place of `loser`."""


class Milestone(Record):
    when: str
    action: str
    depends_on: str
    decision_point: str
    kill_criteria: str


class Recommendation(Record):
    hypothesis_id: str | None
    """None when nothing can be recommended. `action` then says why."""
    by_writer: bool = False
    """Otherwise code took the leader of the pooled rankings."""
    action: str
    reasoning: str = ""
    dissent: list[str] = []
    """Where the rankings, the decision model and the writer prefer different options, and why."""
    depends_on: list[str] = []
    """Assumptions by id, the load-bearing one first."""
    monitor: list[str] = []
    pre_mortem: str = ""
    review_trigger: str = ""
    timeline: list[Milestone] = []


class Confidence(Record):
    level: Level
    cap: Level
    """The most that the run supports. The writer may go below it."""
    limits: list[str] = []
    """Why the cap is no higher, the gravest first."""
    reasoning: str = ""


class SeatForecast(Record):
    persona: str
    model: str
    probability: float


class EffectForecast(Record):
    """A statement that a date will settle. It is void unless its hypothesis is chosen."""

    id: str
    """The key of the pooled effect."""
    statement: str
    settles_on: date
    hypothesis_id: str
    probability: float
    probability_range: tuple[float, float]
    seats: list[SeatForecast]


class Reference(Record):
    """What a tag stands for. A fact's quotation is under the same tag in the brief's `facts`."""

    tag: str
    type: str
    claim: str
    source: str
    url: str | None = None


class FoundOut(Record):
    """What was sought and asked after one iteration, and what changed. One line each."""

    iteration: int
    sought: list[str]
    asked: list[str]
    changed: list[str]


class RunDigest(Record):
    """A run in a few figures, for setting a quick one beside the full loop."""

    run: str
    action: str
    confidence: Level
    hypotheses: int
    first_order_effects: int
    second_order_effects: int
    assumptions: int
    scenarios: int
    effects: list[str]
    """Descriptions, the weightiest first."""
    spent: Spend
    seconds: int
