"""Checks the names in a model's formulas, and tells which formulas are series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autodecision.analysis.decision_model.formula import (
    MODEL_FUNCTIONS,
    Operation,
    did_you_mean,
    parse,
)
from autodecision.errors import BadInput
from autodecision.schemas.decision_model import Choice, DecisionModel, Measure, branches

MAX_OPERATIONS = 20_000
MAX_OVER_ALL_PERIODS = 100_000
PERIOD = "t"


@dataclass(frozen=True)
class Whole:
    """Stands for a series' value in every period, as so many arguments."""

    name: str


@dataclass(frozen=True)
class Previous:
    """A series' value one period earlier. It takes one value, which holds before period 1."""

    name: str


Step = float | str | Operation | Whole | Previous
Path = tuple[str, ...]
"""An option's name, then those of the branches of its later choices."""


class Expression(NamedTuple):
    place: str
    steps: list[Step]
    is_series: bool


class MeasureExpressions(NamedTuple):
    values: dict[Path, Expression]
    at_most: Expression | None
    at_least: Expression | None
    when: Expression | None

    @property
    def is_series(self) -> bool:
        parts = [*self.values.values(), self.at_most, self.at_least]
        return self.when is not None or any(each.is_series for each in parts if each)


class Expressions:
    """A model's formulas, in which every function of a whole series is given that series' name.

    So `sum(rent + labor)` adds a series to `named`, under a name that starts with `#`.
    """

    def __init__(self, model: DecisionModel) -> None:
        """Raises `BadInput`, which names the place."""
        self._model = model
        self._periods = model.periods or 1
        self._written = self._unrolled = 0
        self._names = dict.fromkeys(model.inputs, "an input")
        for section, kind in (("derived", "a derived value"), ("series", "a series")):
            for name in getattr(model, section):
                if name in self._names:
                    raise BadInput(f"{section}.{name}: {self._names[name]} has the same name.")
                self._names[name] = kind
        self.series = {*model.series, *(n for n, each in model.inputs.items() if each.by_period)}
        self.counts_periods = bool(model.periods) and PERIOD not in self._names
        if self.counts_periods:
            self.series.add(PERIOD)
        self._count("inputs", 0, len(self.series) * self._periods)
        self.named: dict[str, Expression] = {}
        for name, text in model.derived.items():
            self.named[name] = self._number(text, f"derived.{name}", ", or move it to `series`")
        for name, text in model.series.items():
            self.named[name] = self._read(text, f"series.{name}")._replace(is_series=True)
        self.options = {
            (name, *path): self._number(text, ".choose.".join((f"options.{name}", *path)))
            for name, option in model.options.items()
            for path, text in branches(option)
        }
        for name, option in model.options.items():
            self._check_knowing(option, f"options.{name}")
        self.measures = {name: self._measure(name, each) for name, each in model.measures.items()}

    def _check_knowing(self, option: str | Choice, place: str) -> None:
        if isinstance(option, str):
            return
        for name in option.knowing:
            self._require_known(name, f"{place}.knowing")
            if name in self.series:
                raise BadInput(
                    f"{place}.knowing: {name} is a series. Derive the number that is known, such as"
                    f" sum({name} if t <= 6 else 0)."
                )
        for name, branch in option.choose.items():
            self._check_knowing(branch, f"{place}.choose.{name}")

    def _measure(self, name: str, measure: Measure) -> MeasureExpressions:
        place, values = f"measures.{name}", dict[Path, Expression]()
        for option, given in measure.by_option.items():
            if option not in self._model.options:
                hint = did_you_mean(option, self._model.options)
                raise BadInput(f"{place}.by_option: there is no option {option!r}.{hint}")
            here = f"{place}.by_option.{option}"
            if isinstance(given, str):
                values[option,] = self._read(given, here)
                continue
            paths = {path[-1]: path for path in self.options if path[0] == option and path[1:]}
            if not paths:
                raise BadInput(f"{here}: this option has no later choice, so give one formula.")
            if set(given) != set(paths):
                raise BadInput(
                    f"{here}: give a formula for each of {', '.join(paths)}, or just one."
                )
            for path in self.options:
                if path[0] == option:
                    values[path] = self._read(given[path[-1]], f"{here}.{path[-1]}")
        if measure.when is not None and not self._model.periods:
            raise BadInput(f"{place}.when: the model needs `periods`, their number.")
        parts = {"at_most": measure.at_most, "at_least": measure.at_least, "when": measure.when}
        read = MeasureExpressions(
            values,
            *(None if v is None else self._read(str(v), f"{place}.{k}") for k, v in parts.items()),
        )
        self._count(place, 0, len(values) * self._periods if read.is_series else 0)
        return read

    def _number(self, formula: str, place: str, remedy: str = "") -> Expression:
        if (expression := self._read(formula, place)).is_series:
            raise BadInput(
                f"{place}: this has a value in each period, where one number is needed. Use sum,"
                f" npv, min, max or last{remedy}."
            )
        return expression

    def _read(self, formula: str, place: str) -> Expression:
        stack: list[Expression] = []
        postfix = parse(formula, place, MODEL_FUNCTIONS)
        for each in postfix:
            if isinstance(each, Operation):
                stack[-each.arity :] = [self._apply(each, stack[-each.arity :], place)]
                continue
            if isinstance(each, str):
                self._require_known(each, place)
            stack.append(Expression(place, [each], each in self.series))
        expression, written = stack[0], _operations(postfix)
        left = _operations(expression.steps)
        self._count(place, written, left * self._periods if expression.is_series else left)
        return expression

    def _apply(self, operation: Operation, given: list[Expression], place: str) -> Expression:
        symbol, first = operation.symbol, given[0]
        of_a_series = symbol in ("last", "prev") or operation == Operation("sum", 1)
        if of_a_series and not self._model.periods:
            raise BadInput(f"{place}: {symbol} takes a series, so the model needs `periods`.")
        if symbol == "prev":
            return Expression(place, [*given[1].steps, Previous(self._name_of(first))], True)
        if of_a_series or (symbol in ("min", "max") and len(given) == 1 and first.is_series):
            given = [self._whole(first)]
        elif symbol == "npv":
            given = self._flows(given, place)
        steps = given[0].steps
        for each in given[1:]:
            steps += each.steps
        steps.append(operation)
        return Expression(place, steps, any(each.is_series for each in given))

    def _flows(self, given: list[Expression], place: str) -> list[Expression]:
        if given[0].is_series or given[1].is_series:
            raise BadInput(
                f"{place}: npv takes one rate, what is paid now, and then a series, as in"
                " npv(rate, 0, rent)."
            )
        if sum(each.is_series for each in given) > 1:
            raise BadInput(f"{place}: npv takes one series. Add them, as in npv(rate, 0, a + b).")
        return [self._whole(each) if each.is_series else each for each in given]

    def _whole(self, expression: Expression) -> Expression:
        self._count(expression.place, 0, self._periods)
        return Expression(expression.place, [Whole(self._name_of(expression))], False)

    def _name_of(self, expression: Expression) -> str:
        first, *rest = expression.steps
        if not rest and isinstance(first, str) and first in self.series:
            return first
        self._count(expression.place, 0, (_operations(expression.steps) + 1) * self._periods)
        name = f"#{len(self.named)}"
        self.named[name] = expression._replace(is_series=True)
        self.series.add(name)
        return name

    def _require_known(self, name: str, place: str) -> None:
        if name not in self._names and name not in self.series:
            hint = " It counts the periods once the model has `periods`." if name == PERIOD else ""
            hint = hint or did_you_mean(name, self._names)
            raise BadInput(f"{place}: unknown name {name!r}.{hint}")

    def _count(self, place: str, written: int, unrolled: int) -> None:
        self._written += written
        self._unrolled += unrolled
        if self._written > MAX_OPERATIONS:
            raise BadInput(f"{place}: a model has at most {MAX_OPERATIONS:,} operations in all.")
        if self._unrolled > MAX_OVER_ALL_PERIODS:
            raise BadInput(
                f"{place}: a model has at most {MAX_OVER_ALL_PERIODS:,} operations over all its"
                " periods. Use fewer, longer periods."
            )


def _operations(steps: Sequence[Step]) -> int:
    return sum(each.arity - 1 or 1 for each in steps if isinstance(each, Operation))
