"""`brief.json`."""

from datetime import date, datetime

from pydantic import Field

from autodecision.schemas.base import File, Stored, is_empty
from autodecision.schemas.brief.parts import (
    Boundary,
    Circumstances,
    Confidence,
    CouncilSeat,
    EffectForecast,
    FoundOut,
    RankedAssumption,
    Recommendation,
    Reference,
    RunDigest,
    WeighedHypothesis,
)
from autodecision.schemas.brief.phrasebook import Phrasebook
from autodecision.schemas.evidence import Fact
from autodecision.schemas.loop.effects import PooledEffect, Proposal
from autodecision.schemas.loop.judge import Insight, JudgeScore
from autodecision.schemas.loop.scrutiny import Adversary, Critique, PeerReview
from autodecision.schemas.model_results import Evaluation, ModelResult
from autodecision.schemas.people import PeopleView
from autodecision.schemas.personas import Tilt

TOP_EFFECTS = 15


class Brief(Stored):
    run: str
    question: str
    """As it was put, with no tags."""
    language: str = ""
    phrasebook: Phrasebook = Phrasebook()
    tilt: Tilt = "balanced"
    started: datetime
    backdated: bool = False
    """Part of a backtest: `started` is the day of its question, so `seconds` means nothing."""
    example: bool = False
    """It rests on recorded replies, so its time and cost mean nothing."""
    written: datetime
    circumstances: Circumstances
    iterations: int
    """How many were pooled."""
    models: list[str]

    # Page one
    notices: list[str] = []
    """What stands above all else: the model is too small, the run was cut short."""
    decision: str
    recommendation: Recommendation
    confidence: Confidence
    deepest_disagreement: str = ""
    dominant_risk: str = ""
    find_out_first: str = ""

    # The map
    facts: list[Fact] = []
    key_figures: list[str] = []
    """What the computed facts show."""
    conflicts: list[str] = []
    """Where sources disagree and which governs, as a model reads them."""
    hypotheses: list[WeighedHypothesis]
    unexamined: list[Proposal] = []
    effects: list[PooledEffect] = []
    """All of them, the weightiest first."""
    assumptions: list[RankedAssumption] = []
    """All of them, the most sensitive first."""
    insights: list[Insight] = []
    adversary: Adversary = Adversary()
    decision_model: ModelResult | None = None
    boundaries: list[Boundary] = []

    # The council
    seats: list[CouncilSeat] = []
    review: PeerReview | None = None
    critique: Critique | None = None
    convergence: list[JudgeScore] = []
    found_out: list[FoundOut] = []
    people: PeopleView | None = Field(default=None, exclude_if=is_empty)
    """None unless colleagues were invited."""

    # Afterwards
    forecasts: list[EffectForecast] = []
    review_date: date
    quick_run: RunDigest | None = None
    evidence_notes: list[str] = []
    run_notes: list[str] = []
    """Lost steps, dropped items, and answers that no person gave."""
    remaining: list[str] = []
    references: list[Reference] = []

    @property
    def say(self) -> Phrasebook:
        return self.phrasebook

    @property
    def seconds(self) -> int:
        """From start to brief, waits for people included."""
        return max(0, round((self.written - self.started).total_seconds()))

    @property
    def is_final(self) -> bool:
        return self.circumstances.ending.reason != "in-progress"

    @property
    def leaders(self) -> list[str]:
        """Those of the pooled rankings: several in a tie."""
        ranked = (each.standing for each in self.hypotheses if each.standing)
        return [each.hypothesis_id for each in ranked if each.status == "leading"]

    @property
    def recommended(self) -> WeighedHypothesis | None:
        chosen = self.recommendation.hypothesis_id
        return next((each for each in self.hypotheses if each.hypothesis_id == chosen), None)

    @property
    def top_effects(self) -> list[PooledEffect]:
        return self.effects[:TOP_EFFECTS]

    @property
    def load_bearing(self) -> list[RankedAssumption]:
        """What the recommendation depends on."""
        by_id = {each.assumption_id: each for each in self.assumptions}
        return [by_id[each] for each in self.recommendation.depends_on]

    @property
    def evaluation(self) -> Evaluation | None:
        return self.decision_model.evaluation if self.decision_model else None

    @property
    def kill_criteria(self) -> list[Boundary]:
        """The boundaries beyond which the recommended option is no longer the best."""
        chosen = self.recommendation.hypothesis_id
        return [each for each in self.boundaries if chosen and each.loser == chosen]

    def title_of(self, hypothesis_id: str) -> str:
        titles = (each.title for each in self.hypotheses if each.hypothesis_id == hypothesis_id)
        return next(titles, hypothesis_id)

    def name_of(self, persona: str) -> str:
        names = (seat.name for seat in self.seats if seat.id == persona)
        return next(names, persona.replace("_", " "))


class Seal(Stored):
    """What the files beneath a brief held when it was written."""

    sha256: dict[str, str]


BRIEF = File("brief.json", Brief)
SEAL = File("seal.json", Seal)
BRIEF_MARKDOWN = "DECISION-BRIEF.md"
COMPARISON_MARKDOWN = "COMPARISON-VS-QUICK.md"
