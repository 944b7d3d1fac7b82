"""A decision model as people and runs write it."""

import math
import re
from collections.abc import Iterator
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

from autodecision.schemas.amounts import SHARE
from autodecision.schemas.base import Record, Strict
from autodecision.schemas.written_amounts import read_number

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

    format: int = Field(default=1, le=1)
    """A model's file has its own number. Every release refuses a field that it does not know."""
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
