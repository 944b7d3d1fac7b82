"""The competing courses of action, and the vocabulary in which a council discusses them."""

from typing import Literal

from autodecision.schemas.base import File, Record, Stored

EffectOrder = Literal[1, 2]
Timeframe = Literal["0-3 months", "3-12 months", "1-3 years", "over 3 years"]
HypothesisOrigin = Literal["planner", "doing-nothing", "pinned", "proposed"]


class Assumption(Record):
    assumption_id: str
    text: str
    sources: list[str] = []
    """The tags of the facts that support it, without brackets."""


class KnownEffect(Record):
    """An effect that seats may take up. It comes with no probability."""

    effect_id: str
    description: str
    order: EffectOrder = 1
    offered: bool = True
    """The planner expected it. Otherwise a seat raised it in an earlier iteration."""
    timeframe: Timeframe | None = None
    """The horizon of every vote on it."""
    cause: str | None = None
    """The id of the effect that a second-order one follows from."""
    to_vote: bool = False
    """Every seat is asked for its chance."""


class Hypothesis(Record):
    hypothesis_id: str
    """`H1`, `H2` and so on, in the order of the slate."""
    title: str
    description: str = ""
    origin: HypothesisOrigin = "planner"
    proposed_by: list[str] = []
    since: int = 1
    """The iteration that it joined."""
    new: bool = False
    """A seat proposed it in the iteration before this one."""
    assumptions: list[str] = []
    expected_effects: list[KnownEffect] = []


class Slate(Stored):
    """All that an iteration's seats are given beyond the case."""

    iteration: int = 1
    hypotheses: list[Hypothesis]
    assumptions: list[Assumption] = []
    summary: str = ""
    """Where the iteration before ended."""
    dropped: int = 0
    """How many parts of the planner's reply could not be used."""

    @property
    def by_id(self) -> dict[str, Hypothesis]:
        return {each.hypothesis_id: each for each in self.hypotheses}


HYPOTHESES = File("iteration-{iteration}/hypotheses.json", Slate)
NEXT_HYPOTHESES = File("iteration-{iteration}/next-hypotheses.json", Slate)
"""What an iteration leaves for the one after it, whether or not that one runs."""
