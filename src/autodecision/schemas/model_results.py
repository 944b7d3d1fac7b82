"""What the evaluation of a decision model finds."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from autodecision.schemas.amounts import SHARE, amount
from autodecision.schemas.base import File, Record, Stored, is_empty
from autodecision.schemas.decision_model import DecisionModel, Estimate, Goal, ModelInput


class Spread(Record):
    expected: float
    p10: float
    p50: float
    p90: float
    standard_error: float = 0
    """Of `expected`; 0 when exact."""
    percentile_error: float = 0
    has_mean: bool = True
    """False for a ratio whose divisor reaches zero. `expected` then holds the median."""

    def shown(self, figure: str = "expected", unit: str = "") -> str:
        """Returns one of the figures as people read it, to the digits that its error supports."""
        is_percentile = figure in ("p10", "p50", "p90")
        if (value := getattr(self, figure)) is None:
            return "–"
        if figure == "base":
            return amount(value, unit, exact=True)
        if not (self.has_mean or is_percentile):
            return "no mean"
        error = self.standard_error
        if is_percentile or figure == "tail_mean":
            error = self.percentile_error if is_percentile else max(error, self.percentile_error)
        return amount(value, unit, error, exact=not error)


class PeriodResult(Spread):
    period: int
    """From 1."""
    label: str
    p_breach: float = 0
    headroom: float | None = None


class BasePeriod(Record):
    """A measure in the base case, in one period if it is a series."""

    value: float
    period: int | None = None
    label: str = ""
    limit: float | None = None
    headroom: float | None = None

    @property
    def met(self) -> bool:
        return (self.headroom or 0) >= 0


class BaseMeasure(BasePeriod):
    """For a series it describes the period of least headroom, or without a limit the last."""

    first_breach: BasePeriod | None = None
    """Only for a series. It may be the worst period too."""
    periods: list[BasePeriod] = []


class MeasureResult(Spread):
    """For a series the figures describe `worst_period`, or without a limit the last period."""

    base: BaseMeasure | None = None
    """None where the base case is undefined, and in a result that predates it."""
    p_breach: float = 0
    """For a series, in any period."""
    met: bool = True
    """Whether `p_breach` is within the measure's tolerance."""
    limit: float | None = None
    """The value of `at_most` or `at_least`; with both, of the nearer."""
    headroom: float | None = None
    """How far `expected` is inside the limit; negative if it is beyond it."""
    worst_period: int | None = None
    """From 1: where a breach is likeliest, and among equals where the headroom is least."""
    periods: list[PeriodResult] = []
    """For a series, each period in which the measure counts."""

    @property
    def too_risky(self) -> bool:
        """Whether it keeps the limit in the base case, and fails only by its chance of a breach."""
        return not self.met and self.base is not None and self.base.met


class OptionResult(Spread):
    base: float | None = None
    """Its value in the base case. None where that is undefined, and in an older result."""
    p_best: float
    """Among the feasible options. Those that tie in a draw share it."""
    only_by_ties: bool = False
    """All of `p_best` comes from draws in which another option is as good."""
    expected_regret: float | None
    """None for an option that is not feasible, and where a mean is lacking."""
    tail_mean: float | None = None
    """The mean of the worst 5% of outcomes."""
    certainty_equivalent: float | None = None
    feasible: bool = True
    measures: dict[str, MeasureResult] = {}
    rule: str | None = None
    """How a later choice is made: "launch if the signal is over 0, otherwise stop"."""
    information_value: float | None = None
    """The gain over choosing a branch blind."""
    branches: dict[str, float] = {}
    """The chance that each branch of a later choice is taken."""


class Switch(Record):
    """Where the best option changes, or where an option starts or ceases to meet a limit."""

    at: float
    below: str | None
    """The best option just below `at`, if any is feasible there."""
    above: str | None
    error: float = 0
    """The standard error of `at`."""
    base_at: float | None = None
    """The same switch with all other inputs at their base, where some of those are uncertain.
    None also if the base case has no such switch."""
    kind: Literal["best", "feasibility"] = "best"
    option: str | None = None
    """This and the fields after it belong to the kind `feasibility`."""
    measure: str | None = None
    met: Literal["below", "above"] | None = None
    """The side of `at` on which the option meets the measure's limit."""
    feasible: bool | None = None
    """Whether the option meets its other limits there too."""

    @model_serializer(mode="wrap")
    def _without_other_kind(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields: dict[str, Any] = dump(self)
        if self.base_at is None:
            fields.pop("base_at", None)
        if self.kind == "best":
            own = ("at", "base_at", "below", "above", *(["error"] if self.error else []))
            return {key: fields[key] for key in own if key in fields}
        return fields

    @property
    def risks_move_it(self) -> bool:
        """Whether `at` is more than a tenth away from `base_at`, so that a reader needs both."""
        return self.base_at is not None and abs(self.at - self.base_at) > abs(self.base_at) / 10

    @property
    def changes_best(self) -> bool:
        # Two options' limits may be crossed at one point, and only one of them be the cause.
        return self.below != self.above and self.option in (None, self.below, self.above)


class InputResult(Record):
    evppi: float
    swing: float
    """The length of the tornado's bar, from `expected_at_low` to `expected_at_high`."""
    switches: list[Switch]
    base: float
    """What the switches are compared with: the median, a bernoulli input's probability, or for a
    `by_period` input 1, since all its values are scaled together."""
    mean: float | None = None
    """Of an uncertain quantity. Expected values rest on it, and not on the median."""
    direct_switches: list[Switch] = []
    """Where a near tie leads only between two other options: the switch between those two."""
    low: float
    """The 10th percentile; for a bernoulli or discrete input, its lowest value."""
    high: float
    expected_at_low: float
    """The best option's expected value with this input held at `low`."""
    expected_at_high: float
    lead_at_low: float = 0
    """How far the best option is then ahead of its closest rival; negative if it is behind."""
    lead_at_high: float = 0
    plausible: tuple[float, float]
    """The values within the input's reach. A switch outside them is of little concern."""

    @property
    def plausible_switches(self) -> list[Switch]:
        """Those from one best option to another, nearest to `base` first."""
        return [each for each in self._near() if each.below and each.above and each.changes_best]

    @property
    def limit_switches(self) -> list[Switch]:
        """The plausible switches of the kind `feasibility`, nearest to `base` first."""
        return [each for each in self._near() if each.kind == "feasibility"]

    def is_within_reach(self, switch: Switch) -> bool:
        """Says if a known value would change by no more than a factor of two, or is a guess."""
        return self.low < self.high or not self.base or 0.5 <= switch.at / self.base <= 2

    def _near(self) -> list[Switch]:
        least, most = self.plausible
        near = [switch for switch in self.switches if least <= switch.at <= most]
        return sorted(near, key=lambda switch: abs(switch.at - self.base))


class Evaluation(Record):
    name: str
    unit: str
    goal: Goal
    method: Literal["exact", "sampled"]
    draws: int | None
    seed: int | None
    best: str | None
    """None if no option is feasible, or if a feasible one has no mean."""
    tied: list[str]
    """Other feasible options within the error of their paired difference from the best."""
    close: list[str] = []
    """Those, beyond `tied`, that trail the best by too little for the estimates to tell."""
    nearest: str | None = None
    """If no option is feasible, the one that comes nearest."""
    limit_cost: float | None = 0
    """How far the best option falls short of the best without limits. None if there is no best."""
    evpi: float
    options: dict[str, OptionResult]
    inputs: dict[str, InputResult]
    """Empty in a what-if."""
    labels: dict[str, str]
    notes: list[str]

    @property
    def leading(self) -> list[str]:
        """The best option, and those that the figures cannot tell from it."""
        return [self.best, *self.tied, *self.close] if self.best else []

    def chance_of_leading(self, option: str) -> float:
        """Returns `p_best`, with that of the near ties among which it is split."""
        rivals = self.leading if option in self.leading else [option]
        return sum(self.options[each].p_best for each in rivals)

    def shown(self, value: float) -> str:
        """Returns a difference, such as `evpi`, to the digits that its error supports."""
        # Such a figure's own spread is seldom more than a few times its size.
        return amount(value, self.unit, abs(value) / math.sqrt(self.draws) if self.draws else 0)

    def shown_chance(self, chance: float) -> str:
        """Returns `p_best` or `p_breach` to the digits that its error supports."""
        error = math.sqrt(max(0, chance * (1 - chance)) / self.draws) if self.draws else 0
        return amount(chance, SHARE, error)

    def ways_to_meet(self, option: str, measure: str) -> list[tuple[str, Switch]]:
        """Returns each input's nearest switch at which a broken limit is met.

        Those that allow the option come first, and then the smaller changes.
        """
        ways = []
        for name, found in self.inputs.items():
            for switch in found.limit_switches:
                towards = "above" if switch.at >= found.base else "below"
                if (switch.option, switch.measure, switch.met) == (option, measure, towards):
                    change = abs(switch.at - found.base) / (abs(found.base) or 1)
                    ways.append((not switch.feasible, change, name, switch))
                    break
        return [(name, switch) for *_, name, switch in sorted(ways)]

    @property
    def find_out_first(self) -> str | None:
        """The input whose perfect knowledge is worth most, if any is worth something."""
        worth: Mapping[str, float] = {name: each.evppi for name, each in self.inputs.items()}
        return max(worth, key=worth.__getitem__) if any(worth.values()) else None


class HardConstraint(Record):
    text: str
    source: str = ""
    measures: list[str] = []
    """Those whose limits test it."""


class ConstraintVerdict(Record):
    """Whether one option keeps one hard constraint. Code has printed each figure of its texts."""

    option: str
    constraint: str
    """In words, with the tags of its sources."""
    source: str = ""
    """The tag of the fact that imposes it, if one does."""
    verdict: Literal["holds", "breaks", "unclear"]
    basis: Literal["computed", "judged"]
    """A judged verdict is a model's reading, and must be shown as one."""
    too_risky: bool = False
    """It keeps the limit in the base case, so that it breaks only on the estimated ranges."""
    measure: str | None = None
    """The measure whose limit gave a computed verdict."""
    reason: str = ""
    to_allow: str = ""
    """If it breaks: what it would take to allow the option."""


class ReviewFinding(Record):
    """A fault that a second analyst found in the formulas, as the two models wrote of it."""

    place: str
    problem: str
    outcome: Literal["mended", "disputed", "open"] = "open"
    answer: str = ""
    """What the drafter changed, or why it changed nothing."""


class Blend(Record):
    """Colleagues' ranges for an input, and the input as it stood without them."""

    before: ModelInput
    people: dict[str, Estimate]


class ModelResult(Stored):
    """A run's decision model with its evaluation, or the reason that it has none."""

    status: Literal["evaluated", "declined", "failed"]
    reason: str = ""
    """Unless evaluated: why the run uses the qualitative sensitivity alone."""
    model: DecisionModel | None = None
    evaluation: Evaluation | None = None
    estimates: dict[str, dict[str, Estimate]] = {}
    """By input, then by seat: what went into the pool."""
    people: dict[str, Blend] = Field(default={}, exclude_if=is_empty)
    """By input: what colleagues added to the pool."""
    unvalued: list[str] = []
    """Hypotheses that have no formula, such as those that a person's own model lacks."""
    notes: list[str] = []
    """What was dropped or mended on the way."""
    constraints: list[HardConstraint] = []
    """The case's, each limit once. A model's other limits have verdicts too."""
    verdicts: list[ConstraintVerdict] = []
    """Of each hard constraint for each option, even where there is no model."""
    ruled_out: list[str] = []
    """The options that break a hard constraint. None of them may be recommended."""
    reviewed: bool = False
    """A second analyst checked the formulas against the sources."""
    findings: list[ReviewFinding] = []
    unmended: list[str] = []
    """Faults that remain in the draft, one sentence each. Page one must say that there are some."""
    only_asker_knows: list[str] = []
    """Inputs whose range is a guess at what the person who asked could simply tell."""
    superseded: dict[str, str] = Field(default={}, exclude_if=is_empty)
    """The computed facts that the model corrects, by tag, each with what it gets wrong."""
    own_model: bool = False
    """The model is a person's own file."""


MODEL_RESULT = File("decision-model/result.json", ModelResult)
MODEL_YAML = "model.yaml"
