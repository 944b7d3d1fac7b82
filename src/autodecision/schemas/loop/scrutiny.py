"""What the reviewer, the adversary and the sensitivity analysis make of a council's work."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from autodecision.schemas.base import File, Record, Stored, is_empty
from autodecision.schemas.loop.effects import SeatRanking

Level = Literal["HIGH", "MEDIUM", "LOW"]


class Assessment(Record):
    persona: str
    strength: str
    flaw: str


class PeerReview(Stored):
    letters: dict[str, str]
    """The persona behind each letter. The reviewer saw the letters alone."""
    ballot: SeatRanking
    ranking: list[str]
    """Personas, the strongest analysis first. Empty when the ballot is spoiled."""
    assessments: list[Assessment] = []


class Opposition(Record):
    """Two effects, by key, that cannot both come about."""

    first: str
    second: str


class Critique(Stored):
    flaws: list[str] = []
    blind_spots: list[str] = []
    key_disagreement: str = ""
    oppositions: list[Opposition] = []
    """As nominated. The judge checks which of them are contradictions."""
    same_effects: list[list[str]] = []
    """Groups of keys, as nominated. Pooling checks them."""
    certain_effects: dict[str, str] = {}
    """For an effect's key, the tag of the fact that is said to settle it."""
    iteration: int | None = None
    """The iteration whose analyses were reviewed."""
    dropped: int = 0


class ComputedAttack(Record):
    """What the decision model gives with some inputs set as in a scenario."""

    expected: dict[str, float]
    """By hypothesis."""
    best: str | None
    breaches: list[str] = []
    """The measures whose limits the attacked hypothesis then breaks."""


class Scenario(Record):
    scenario_id: str
    hypothesis_id: str
    title: str
    description: str
    early_sign: str
    probability: float
    severity: Level
    settings: dict[str, float] = {}
    """The values that inputs of the decision model take in it."""
    computed: ComputedAttack | None = None
    not_computed: str = ""
    """Why the settings could not be evaluated."""


class Adversary(Stored):
    attacked: list[str] = []
    """The hypotheses against which there is at least one scenario."""
    worst_cases: list[Scenario] = []
    black_swans: list[Scenario] = []
    irrational_actors: list[Scenario] = []
    dropped: int = 0

    @property
    def scenarios(self) -> list[Scenario]:
        return [*self.worst_cases, *self.black_swans, *self.irrational_actors]

    @classmethod
    def combining(cls, attacks: Sequence["Adversary"]) -> "Adversary":
        """A later attack on a hypothesis takes the place of an earlier one."""
        latest = {target: attack for attack in attacks for target in attack.attacked}

        def current(kind: str) -> list[Scenario]:
            return [
                scenario
                for attack in attacks
                for scenario in getattr(attack, kind)
                if latest[scenario.hypothesis_id] is attack
            ]

        return cls(
            attacked=list(latest),
            worst_cases=current("worst_cases"),
            black_swans=current("black_swans"),
            irrational_actors=current("irrational_actors"),
            dropped=sum(attack.dropped for attack in attacks),
        )


class EffectShift(Record):
    effect: str
    """Its key."""
    probability: float
    probability_if_false: float


class AssumptionTest(Record):
    """What follows if an assumption fails."""

    assumption_id: str
    sensitivity: Level
    """Classed by code, from the leader and the shifts."""
    fragility: Level
    """How easily it could fail, as the model judges."""
    boundary: str
    """The point at which it breaks."""
    leader_if_false: str | None
    flips_leader: bool
    shifts: list[EffectShift] = []
    supported_by: list[str] | None = None
    """The tags of the facts that the tester finds to support it. None if it was not asked."""


class Sensitivity(Stored):
    assumptions: list[AssumptionTest] = []
    """The most sensitive first."""
    passed_over: list[str] = Field(default=[], exclude_if=is_empty)
    """The hypotheses that did not count as the leader, since they were ruled out."""
    dropped: int = 0


PEER_REVIEW = File("iteration-{iteration}/peer-review.json", PeerReview)
CRITIQUE = File("iteration-{iteration}/critique.json", Critique)
ADVERSARY = File("iteration-{iteration}/adversary.json", Adversary)
SENSITIVITY = File("iteration-{iteration}/sensitivity.json", Sensitivity)
