"""What each seat foresees, and what the council foresees once code has pooled it."""

from collections.abc import Collection
from math import inf
from typing import Literal

from autodecision.schemas.base import File, Record, Stored
from autodecision.schemas.loop.hypotheses import Assumption, EffectOrder
from autodecision.schemas.loop.hypotheses import Timeframe as Timeframe

Direction = Literal["good", "bad"]
EffectSize = Literal["small", "medium", "large"]
Tier = Literal["high-confidence", "specialist", "exploratory"]
HypothesisStatus = Literal["leading", "supported", "weakened", "eliminated"]


class Renaming(Record):
    """A seat coined an id for something that had one, and its text gave it away."""

    kind: Literal["effect", "assumption"]
    persona: str
    coined: str
    known: str


class SeatRanking(Record):
    """A ranking, best first. One that repeats or invents a choice is spoiled and counts nothing."""

    given: list[str]
    spoiled: bool

    @property
    def order(self) -> list[str]:
        return [] if self.spoiled else self.given


class Proposal(Record):
    """A course of action that seats missed among the hypotheses."""

    title: str
    description: str
    personas: list[str]


class SeatEffect(Record):
    effect_id: str
    description: str
    order: EffectOrder
    probability: float
    """For a second-order effect, the seat's chance of the cause times `given_cause`."""
    given_cause: float | None = None
    timeframe: Timeframe
    direction: Direction
    size: EffectSize
    assumptions: list[str]
    in_field: bool
    """The persona holds it to lie within its own field."""
    children: list["SeatEffect"] = []


class SeatAnalysis(Stored):
    persona: str
    model: str
    effects: dict[str, list[SeatEffect]]
    """First-order effects, by hypothesis."""
    ranking: SeatRanking
    reasoning: str = ""
    answer: str = ""
    """To the question that the persona must answer."""
    votes: dict[str, float] = {}
    """On the statements put to a vote, by key. That of a consequence is given its cause."""
    doubted_assumptions: list[str] = []
    moved_by: str = ""
    """What changed its view since the iteration before, or why nothing did."""
    facts_seen: list[str] | None = None
    """The tags that it knew, so that the next iteration can tell it which are new."""
    new_assumptions: list[Assumption] = []
    proposals: list[Proposal] = []
    renamings: list[Renaming] = []
    dropped: int = 0
    """How many parts of the reply could not be used."""


class OtherWording(Record):
    """An effect that the reviewer found to be the same as another, with the votes that it had."""

    effect_id: str
    description: str
    timeframe: Timeframe
    votes: dict[str, float]


class Certainty(Record):
    """What a fact, such as a term of a contract, settles. It is not voted on or forecast."""

    hypothesis_id: str
    effect_id: str
    description: str
    source: str
    """The fact's tag."""

    @property
    def key(self) -> str:
        return f"{self.hypothesis_id}.{self.effect_id}"


class PooledEffect(Record):
    hypothesis_id: str
    effect_id: str
    description: str
    order: EffectOrder
    probability: float
    """The median of `votes`, from 0 to 1."""
    probability_range: tuple[float, float]
    council_agreement: int
    """How many seats named it, each blind to the others. Later votes do not add to it."""
    votes: dict[str, float]
    """The probability that each persona gave. For a consequence, code has multiplied it."""
    timeframe: Timeframe
    direction: Direction
    size: EffectSize
    assumptions: list[str]
    children: list[str] = []
    """The ids of the effects that follow from it, under the same hypothesis."""
    offered: bool
    """Seats took it from a list, such as the planner's. Otherwise they raised it by themselves."""
    tier: Tier
    named_by: list[str] = []
    """The personas that `council_agreement` counts."""
    since: int = 1
    """The iteration in which they named it."""
    carried: bool = False
    """It was not put to a vote in this iteration, so the earlier votes stand."""
    cause: str | None = None
    given_cause: dict[str, float] = {}
    """Each persona's chance of a consequence if its cause comes about."""
    main_assumptions: list[str] = []
    """Those that more than half of its voters cite."""
    other_wordings: list[OtherWording] = []

    @property
    def key(self) -> str:
        """What tells it from the same effect under another hypothesis."""
        return f"{self.hypothesis_id}.{self.effect_id}"

    @property
    def spread(self) -> float:
        return round(self.probability_range[1] - self.probability_range[0], 9)

    @property
    def weight(self) -> float:
        """Agreement × probability, by which effects are ranked."""
        return round(self.council_agreement * self.probability, 9)


class Placing(Record):
    hypothesis_id: str
    rank: int
    """Equal for those that tie."""
    points: int
    """One for each rival that a seat ranked it above."""
    status: HypothesisStatus
    tied: bool
    first_choice_of: list[str]


class Pool(Stored):
    iteration: int
    seats: list[str]
    """The personas that answered."""
    lost_seats: list[str] = []
    effects: list[PooledEffect]
    """Of both orders, the weightiest first."""
    assumptions: list[Assumption]
    """Those of the slate, and those that seats added."""
    standings: list[Placing]
    """The best first."""
    spoiled_rankings: list[str] = []
    """The personas whose ranking did not count."""
    proposals: list[Proposal] = []
    renamings: list[Renaming] = []
    certainties: list[Certainty] = []
    dropped: int = 0

    @property
    def by_key(self) -> dict[str, PooledEffect]:
        """The effects, also under the keys of their other wordings."""
        others = {
            f"{effect.hypothesis_id}.{each.effect_id}": effect
            for effect in self.effects
            for each in effect.other_wordings
        }
        return others | {effect.key: effect for effect in self.effects}

    @property
    def leaders(self) -> list[str]:
        """Several in a tie, and all of them when no ranking counted."""
        return [each.hypothesis_id for each in self.standings if each.status == "leading"]

    def leaders_without(self, ruled_out: Collection[str]) -> list[str]:
        """Returns the best ranked of the hypotheses that are allowed, or of all if none is."""
        allowed = [each for each in self.standings if each.hypothesis_id not in ruled_out]
        best = [each.hypothesis_id for each in allowed if each.rank == allowed[0].rank]
        return best or self.leaders

    def passed_over(self, ruled_out: Collection[str]) -> list[str]:
        """Returns those that lose the lead, or a share in it, by being ruled out."""
        ranks = {each.hypothesis_id: each.rank for each in self.standings}
        best = min((rank for each, rank in ranks.items() if each not in ruled_out), default=inf)
        return [each for each, rank in ranks.items() if each in ruled_out and rank <= best]

    @property
    def contenders(self) -> list[str]:
        """The leaders and the runners-up."""
        return [each.hypothesis_id for each in self.standings if each.rank <= 2]

    @property
    def standing(self) -> list[str]:
        """The hypotheses that are not eliminated, the best first."""
        return [each.hypothesis_id for each in self.standings if each.status != "eliminated"]

    @property
    def majority(self) -> int:
        """Of the whole council, so that losing a seat never makes agreement easier."""
        return (len(self.seats) + len(self.lost_seats)) // 2 + 1


SEAT_ANALYSIS = File("iteration-{iteration}/council/{persona}.json", SeatAnalysis)
EFFECTS = File("iteration-{iteration}/effects-chains.json", Pool)
