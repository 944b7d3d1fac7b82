"""A decision model as people and runs write it, and what its evaluation finds."""

import math
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    SerializerFunctionWrapHandler,
    Tag,
    model_serializer,
    model_validator,
)

from autodecision.schemas.amounts import SHARE, amount
from autodecision.schemas.base import FORMAT, File, Record, Stored, Strict, is_empty

MAX_MODEL_BYTES = 2**20
MAX_INPUTS = 200
MAX_FORMULA_CHARACTERS = 2000
MAX_DRAWS = 2_000_000
MAX_PERIODS = 600
MAX_BRANCHES = 200
KINDS = (
    "value",
    "bernoulli",
    "discrete",
    "uniform",
    "triangular",
    "normal",
    "lognormal",
    "estimate",
    "by_period",
)
RESERVED_WORDS = frozenset({"and", "or", "not", "if", "else", "true", "false", "True", "False"})

Goal = Literal["maximize", "minimize"]

_NAME = re.compile(r"[^\W\d]\w{0,79}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3}){2,}(\.\d+)?")


def read_number(value: object) -> float:
    """A number as people write it: `1e6`, `1_000`, `1,000,000`, `5%`."""
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError("a number is needed")
    text = str(value).strip().replace("−", "-")
    text = text.replace(",", "") if _GROUPED.fullmatch(text) else text
    try:
        number = float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(text)
    except (ValueError, ArithmeticError):
        raise ValueError(f"{text[:40]!r} is not a number; write it like 1200.5 or 5%") from None
    if not math.isfinite(number):
        raise ValueError(f"{text[:40]!r} is not a finite number")
    return number


def _check_name(name: str) -> str:
    if name in RESERVED_WORDS:
        raise ValueError("this word has a meaning in formulas; choose another name")
    if not _NAME.fullmatch(name):
        raise ValueError("a name is up to 80 letters, digits and '_', and starts with a letter")
    return name


def _number_as_text(value: object) -> object:
    return str(value) if isinstance(value, int | float) else value


def _number_or_name(value: object) -> float | str:
    is_name = isinstance(value, str) and _NAME.fullmatch(value.strip())
    return str(value).strip() if is_name else read_number(value)


def _has_percent_sign(given: object) -> bool:
    if isinstance(given, dict):
        return any(map(_has_percent_sign, given.values()))
    if isinstance(given, list):
        return any(map(_has_percent_sign, given))
    return isinstance(given, str) and given.rstrip().endswith("%")


def _shape(value: object) -> str:
    return "[mapping]" if isinstance(value, dict | Choice) else "[formula]"


Number = Annotated[float, BeforeValidator(read_number)]
Chance = Annotated[Number, Field(ge=0, le=1)]
Name = Annotated[str, AfterValidator(_check_name)]
Formula = Annotated[str, Field(max_length=MAX_FORMULA_CHARACTERS), BeforeValidator(_number_as_text)]
NumberOrName = Annotated[float | str, BeforeValidator(_number_or_name)]


def _require_order(**values: float | None) -> None:
    given = {name: value for name, value in values.items() if value is not None}
    if list(given.values()) != sorted(given.values()):
        raise ValueError(f"{' <= '.join(given)} must hold")


class Discrete(Strict):
    values: list[Number] = Field(min_length=1, max_length=1000)
    probabilities: list[Chance]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.values) != len(self.probabilities):
            raise ValueError("there must be as many probabilities as values")
        if abs((total := math.fsum(self.probabilities)) - 1) > 1.000001e-6:
            raise ValueError(f"the probabilities sum to {total:.7g}, not to 1")
        return self


class Uniform(Strict):
    low: Number
    high: Number

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_order(low=self.low, high=self.high)
        return self


class Triangular(Strict):
    low: Number
    mode: Number
    high: Number

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_order(low=self.low, mode=self.mode, high=self.high)
        return self


class Normal(Strict):
    mean: Number
    sd: Number = Field(ge=0)


class Lognormal(Strict):
    p10: Number = Field(gt=0)
    p90: Number

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_order(p10=self.p10, p90=self.p90)
        return self


class Estimate(Strict):
    p10: Number
    p50: Number
    p90: Number
    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_order(min=self.min, p10=self.p10, p50=self.p50, p90=self.p90, max=self.max)
        return self


class ModelInput(Strict):
    """Exactly one of `KINDS`. `about` is a label, and `source` a fact's tag or a figure's key."""

    value: Number | None = None
    bernoulli: Chance | None = None
    discrete: Discrete | None = None
    uniform: Uniform | None = None
    triangular: Triangular | None = None
    normal: Normal | None = None
    lognormal: Lognormal | None = None
    estimate: Estimate | None = None
    by_period: list[Number] | None = Field(default=None, min_length=1, max_length=MAX_PERIODS)
    then: NumberOrName | None = None
    """For the periods after a short `by_period`: a number, `last`, or `repeat`."""
    plain: Number | None = None
    """An uncertain input's value in the base case, if that is not its middle."""
    unit: str = ""
    about: str = ""
    source: str = ""

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: object) -> object:
        # `5%` is read as 0.05, which the unit `%` would show as 0.05%.
        is_percent = isinstance(given, dict) and given.get("unit") == "%"
        if isinstance(given, dict) and is_percent and _has_percent_sign([*map(given.get, KINDS)]):
            return given | {"unit": SHARE}
        return {"value": given} if isinstance(given, int | float | str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError(f"an input has exactly one of {', '.join(KINDS)}")
        if self.then is not None and self.by_period is None:
            raise ValueError("`then` goes with `by_period`")
        if isinstance(self.then, str) and self.then not in ("last", "repeat"):
            raise ValueError("`then` is a number, `last` or `repeat`")
        if self.plain is not None and self.is_known:
            raise ValueError("`plain` goes with an uncertain input")
        if self.bernoulli is not None and self.plain not in (None, 0, 1):
            raise ValueError("an event's `plain` is 0 or 1")
        return self

    @model_serializer(mode="wrap")
    def _without_other_kinds(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value is not None}

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def is_known(self) -> bool:
        return self.value is not None or self.by_period is not None

    def over(self, periods: int) -> list[float]:
        """Returns a `by_period` input's value in each period."""
        given = self.by_period or []
        if self.then == "repeat":
            return [given[period % len(given)] for period in range(periods)]
        rest = self.then if isinstance(self.then, float) else given[-1]
        return given + [rest] * (periods - len(given))


class Reach(Record):
    """What a value for an input is checked against."""

    least: float | None
    most: float | None
    size: float
    """Of the largest of its stated values."""


class Choice(Strict):
    """A choice made later, once the inputs or derived values in `knowing` are known."""

    knowing: list[Name] = Field(max_length=20)
    choose: "dict[str, FormulaOrChoice]" = Field(min_length=2, max_length=20)


FormulaOrChoice = Annotated[
    Annotated[Formula, Tag("[formula]")] | Annotated[Choice, Tag("[mapping]")],
    Discriminator(_shape),
]
FormulaOrByBranch = Annotated[
    Annotated[Formula, Tag("[formula]")] | Annotated[dict[str, Formula], Tag("[mapping]")],
    Discriminator(_shape),
]


def branches(
    option: str | Choice, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yields an option's formulas, each with the names of the branches that lead to it."""
    if isinstance(option, str):
        yield path, option
    else:
        for name, branch in option.choose.items():
            yield from branches(branch, (*path, name))


class Measure(Strict):
    """A figure beside the options' values. Without a limit it is only reported."""

    about: str = ""
    unit: str = ""
    source: str = ""
    by_option: dict[str, FormulaOrByBranch] = Field(min_length=1)
    """An option may be left out. One with a later choice may have a formula for each branch."""
    at_most: NumberOrName | None = None
    at_least: NumberOrName | None = None
    tolerance: Number = Field(default=0.05, ge=0, lt=1)
    """The chance of a breach that is accepted."""
    when: Formula | None = None
    """The periods in which it counts, as a condition on `t`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if isinstance(self.at_least, float) and isinstance(self.at_most, float):
            _require_order(at_least=self.at_least, at_most=self.at_most)
        return self

    @property
    def has_limit(self) -> bool:
        return self.at_most is not None or self.at_least is not None


class DecisionModel(Strict):
    """In a run's model, the options are hypotheses' ids, and `labels` has their titles."""

    format: int = Field(default=FORMAT, le=FORMAT)
    name: str = ""
    unit: str = ""
    goal: Goal = "maximize"
    risk_tolerance: Number | None = Field(default=None, gt=0)
    periods: int | None = Field(default=None, ge=1, le=MAX_PERIODS)
    period_labels: list[Annotated[str, BeforeValidator(_number_as_text)]] = []
    inputs: dict[Name, ModelInput] = Field(default={}, max_length=MAX_INPUTS)
    derived: dict[Name, Formula] = Field(default={}, max_length=2000)
    series: dict[Name, Formula] = Field(default={}, max_length=500)
    options: dict[str, FormulaOrChoice] = Field(min_length=1, max_length=50)
    measures: dict[Name, Measure] = Field(default={}, max_length=50)
    ruled_out: dict[str, str] = {}
    """Options that break a constraint which no measure tests, each with the reason."""
    labels: dict[str, str] = {}
    descriptions: dict[str, str] = {}
    """What the derived values and the series are, by name."""
    draws: int = Field(default=100_000, ge=100, le=MAX_DRAWS)
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        lists = {f"inputs.{name}": each for name, each in self.inputs.items() if each.by_period}
        if self.periods is None and (timed := [*lists, *(f"series.{n}" for n in self.series)]):
            raise ValueError(f"{timed[0]}: the model needs `periods`, their number")
        periods = self.periods or 0
        for place, each in lists.items():
            if (count := len(each.by_period or [])) > periods:
                raise ValueError(f"{place}.by_period: {count} numbers for {periods} periods")
            if count < periods and each.then is None:
                raise ValueError(
                    f"{place}.by_period: {count} numbers for {periods} periods; give one for each,"
                    " or say what follows with `then`: a number, `last` or `repeat`"
                )
        if (count := len(self.period_labels)) not in (0, periods):
            raise ValueError(f"period_labels: {count} labels for {periods} periods")
        if unknown := [each for each in self.ruled_out if each not in self.options]:
            raise ValueError(f"ruled_out.{unknown[0]}: there is no such option")
        if sum(1 for each in self.options.values() for _ in branches(each)) > MAX_BRANCHES:
            raise ValueError(f"options: a model has at most {MAX_BRANCHES} branches in all")
        return self

    def is_limit(self, name: str, measure: str | None) -> bool:
        """Says if this input is that measure's own limit."""
        each = self.measures.get(measure or "")
        return each is not None and name in (each.at_most, each.at_least)

    def option_label(self, option: str) -> str:
        return self.labels.get(option) or option

    def input_unit(self, name: str) -> str:
        """That of the input's `base` and switches.

        For an event they are probabilities, and for a `by_period` input multiples of its values.
        """
        each = self.inputs[name]
        return SHARE if each.bernoulli is not None or each.by_period else each.unit

    def input_label(self, name: str) -> str:
        return self.inputs[name].about or name.replace("_", " ")

    def measure_label(self, name: str) -> str:
        return self.measures[name].about or name.replace("_", " ")

    def period_label(self, period: int) -> str:
        """Periods count from 1."""
        return self.period_labels[period - 1] if self.period_labels else f"period {period}"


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
    """Those that the case lists. A model's other limits have verdicts too."""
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
    own_model: bool = False
    """The model is a person's own file."""


MODEL_RESULT = File("decision-model/result.json", ModelResult)
MODEL_YAML = "model.yaml"
